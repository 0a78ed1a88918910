// What a child receives from its parent. Each parent changes its variables after the enqueue.
#include "nest.h"

typedef struct {
  char tag;
  double weight;
  short3 cells[2];
  union { int whole; uchar bytes[4]; } word;
  global int* target;
} Mixed;
struct __attribute__((packed)) Packed { char first; int second; };
struct Fixed { const int value; int other; };
constant int kPrimes[] = {2, 3, 5, 7};

kernel void scalars(global int* out) {
  bool flag = true;
  char tiny = -3;
  ushort small = 65000;
  long wide = -(1L << 40);
  float real = 1.5f;
  size_t size = 77;
  volatile int changing = 9;
  const float quarter = 0.25f;
  CHILD(out[0] = flag, out[1] = tiny, out[2] = small, out[3] = wide >> 36, out[4] = real * 4, out[5] = size,
        out[6] = changing, out[7] = 1 / quarter);
  flag = tiny = small = wide = real = size = changing = 0;
}

kernel void vectors(global int* out) {
  char3 three = (char3)(1, 2, 3);
  float4 four = (float4)(4, 5, 6, 7);
  long16 sixteen = (long16)(8);
  sixteen.sf = 9;
  CHILD(out[0] = three.z, out[1] = dot(four.xy, four.zw), out[2] = sixteen.s0 + sixteen.sf);
  three = 0, four = 0, sixteen = 0;
}

kernel void structs(global int* out) {
  Mixed mixed = {'a', 2.5, {(short3)(1), (short3)(2, 3, 4)}, {0x01020304}, out + 4};
  struct Packed packed = {5, 600};
  struct Fixed fixed = {7, 8};
  CHILD(out[0] = mixed.tag, out[1] = mixed.weight * 2, out[2] = mixed.cells[1].z, out[3] = mixed.word.bytes[2],
        *mixed.target = packed.first + packed.second, out[5] = fixed.value * fixed.other);
  mixed.tag = packed.second = fixed.other = 0;
}

kernel void localTypes(global int* out) {
  const int kCount = 3;
  typedef short Cell;
  enum Colour { kRed = 4, kGreen };
  typedef struct { Cell cells[kCount]; enum Colour colour; } Row;
  struct { int x, y; } point = {6, 7};
  constant int kOwn[] = {8, 9};
  Row row = {{1, 2, 3}, kGreen};
  long unused[5];
  CHILD(Row other = row; Cell spare[kCount]; out[0] = other.cells[kCount - 1] + sizeof(spare);
        out[1] = 10 * other.colour + kRed; out[2] = point.x * point.y; out[3] = kOwn[row.cells[0]];
        out[4] = sizeof(unused));
  row.colour = point.x = 0;
}

kernel void pointers(global int* out, global int* svm) {
  global int* middle = out + 2;
  ulong number = (ulong)(out + 1);
  global int* nothing = 0;
  constant int* prime = kPrimes + 2;
  CHILD(middle[-2] = 1, *(global int*)number = 2, *middle = nothing == 0, out[3] = *prime, out[4] = svm[0], svm[1] = 6);
}

int pick(constant int* table, int i) { return table[i]; }
kernel void constantArgument(global int* out, constant int* table) {
  constant int* rest = table + 1;
  CHILD(out[0] = pick(rest, 1); CHILD(out[1] = pick(kPrimes, 3) * table[0]));
}

kernel void runtimeObjects(global int* out, queue_t given) {
  struct { queue_t queue; ndrange_t range; } plan = {given, ndrange_1D(3)};
  ndrange_t two = ndrange_1D(2);
  kernel_enqueue_flags_t flags = AFTER;
  clk_event_t gate = create_user_event();
  retain_event(gate);
  enqueue_kernel(given, flags, ONE, 1, &gate, NULL, ^{ out[1] = out[0] + 1; });
  enqueue_kernel(given, flags, ONE, ^{
    out[0] = 40 + is_valid_event(gate);
    set_user_event_status(gate, CL_COMPLETE);
    release_event(gate);
    enqueue_kernel(given, flags, two, ^{ atomic_inc(out + 2); });
    enqueue_kernel(plan.queue, flags, plan.range, ^{ atomic_inc(out + 3); });
  });
  release_event(gate);
}
