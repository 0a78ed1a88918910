// A pipe is a ring of packets in a buffer that src/runtime/pipe.cpp creates. See templates.hpp.
#if defined(COMMON)

// Positions count packets since the pipe was created, and wrap round.
typedef struct {
  int available;  // Packets or free slots that this end may still reserve.
  uint reserved, committed;
  uint published;  // The other end has been told of all before this.
} __rp_pipe_end;

typedef struct {
  uint packetBytes, maxPackets, slotMask, unused;
  __rp_pipe_end ends[2];  // The readers', then the writers'.
} __rp_pipe_header;

#define HEADER_BYTES 128
#define HEADER ((volatile global __rp_pipe_header*)ring)

// A subtraction never has to be repeated when thousands of work-items contend, but may take too much and give it back.
// Only small ones are safe from overflow.
bool __rp_pipe_take(volatile global int* available, int count) {
  for (;;) {
    const int seen = *available;
    if (seen >= 0 && seen < count) return false;
    if (seen >= 0 && count > 256) {
      if (atomic_cmpxchg(available, seen, seen - count) == seen) return true;
    } else if (seen >= 0) {
      if (atomic_sub(available, count) >= count) return true;
      atomic_add(available, count);
    }
  }
}

// A reservation is its count in the high half and its first position in the low half, or 0.
ulong __rp_pipe_reserve(uint side, global uint* ring, uint count) {
  volatile global __rp_pipe_end* end = &HEADER->ends[side];
  if (count == 0 || count > HEADER->maxPackets || !__rp_pipe_take(&end->available, count)) return 0;
  const uint first = atomic_add(&end->reserved, count);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  return (ulong)count << 32 | first;
}

// Reservations end in any order, so the other end learns of them whenever none is open.
void __rp_pipe_commit(uint side, global uint* ring, ulong reservation) {
  volatile global __rp_pipe_end* end = &HEADER->ends[side];
  const uint count = reservation >> 32;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  const uint committed = atomic_add(&end->committed, count) + count;
  if (committed != atomic_or(&end->reserved, 0)) return;
  for (uint seen = end->published; (int)(committed - seen) > 0;) {
    const uint found = atomic_cmpxchg(&end->published, seen, committed);
    if (found == seen) atomic_add(&HEADER->ends[1 - side].available, committed - seen);
    seen = found == seen ? committed : found;
  }
}

#elif defined(PACKET)

#define FITS (sizeof(PACKET) <= HEADER->packetBytes)
#define SLOT(position) ((global PACKET*)((global uchar*)ring + HEADER_BYTES))[(position) & HEADER->slotMask]
#undef TRANSFER
#if SIDE == 0
#define TRANSFER(position) *(SPACE PACKET*)packet = SLOT(position)
#else
#define TRANSFER(position) SLOT(position) = *(SPACE const PACKET*)packet
#endif

#if RESERVED
int NAME(global uint* ring, ulong reservation, uint index, SPACE const void* packet) {
  if (index >= reservation >> 32 || !FITS) return -1;
  TRANSFER((uint)reservation + index);
  return 0;
}
#else
int NAME(global uint* ring, SPACE const void* packet) {
  const ulong reservation = FITS ? __rp_pipe_reserve(SIDE, ring, 1) : 0;
  if (reservation == 0) return -1;
  TRANSFER((uint)reservation);
  __rp_pipe_commit(SIDE, ring, reservation);
  return 0;
}
#endif

#elif defined(RESERVE)

ulong NAME(global uint* ring, uint count) { 
  const ulong own = LEADS ? __rp_pipe_reserve(SIDE, ring, count) : 0;
  return SHARED;
}

#elif defined(COMMIT)

void NAME(global uint* ring, ulong reservation) {
  BARRIER;
  if (LEADS) __rp_pipe_commit(SIDE, ring, reservation);
  BARRIER;  // Without it, one CPU driver miscompiles a commit that stands under a condition.
}

#elif defined(NUM_PACKETS)

uint NAME(global uint* ring) { return max(HEADER->ends[0].available, 0); }

#elif defined(MAX_PACKETS)

uint NAME(global uint* ring) { return HEADER->maxPackets; }

#endif
