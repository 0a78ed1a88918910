// The probe of behaviour.cpp. It follows no address that it has not first found to be safe.

typedef struct {
  ulong hostAddress;  // Of this struct.
  ulong otherAddress;
  uint iterations, checksum;
  uint flat, stable;
} Findings;

kernel void first(global Findings* findings, global uint* other) {
  volatile local uint shared;
  volatile private uint own = 3;
  shared = 5;
  findings->otherAddress = (size_t)other;
  // A device with separate address spaces numbers its local memory, if not its private memory too, from near 0.
  const ulong sharedAt = (size_t)&shared, ownAt = (size_t)&own;
  if (findings->hostAddress == (size_t)findings && sharedAt >> 32 && ownAt >> 32) {
    findings->flat = *(volatile global uint*)(size_t)sharedAt == 5 && *(volatile global uint*)(size_t)ownAt == 3;
  }

  const uint wanted = findings->iterations;
  uint done = 0, checksum = 1;
  // The checksum keeps the compiler from removing or unrolling the loop.
  for (; checksum != 0 && done != wanted; ++done) checksum *= checksum + 2;
  findings->iterations = done;
  findings->checksum = checksum;
}

// The buffers come in the other order, since some drivers number them by their position.
kernel void second(global uint* other, global Findings* findings) {
  if (findings->otherAddress != (size_t)other) return;
  findings->stable = *(global uint*)(size_t)findings->otherAddress == *other;
}
