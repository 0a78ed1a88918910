// Kernels that the executor runs in another form than the driver does. Each takes (in, out), with a word for each
// work-item; `parent` runs one of them as a child.

uint flatId(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }
uint lane(void) { return get_local_id(1) * get_local_size(0) + get_local_id(0); }
uint lanes(void) { return get_local_size(0) * get_local_size(1); }

uint fromNeighbour(uint value, uint step, local uint* cells) {
  cells[lane()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint other = cells[(lane() + step) % lanes()];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (other & 1) return other + step;
  return other;
}

// A counter that the group shares, a value of each work-item's own, and a name that hides another.
void scan(global const uint* in, global uint* out, local uint* cells) {
  const uint i = lane();
  uint sum = in[flatId()], rounds = 0;
  for (uint reach = 1, twice = 2; reach < lanes(); reach = twice, twice *= 2) {
    cells[i] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = i >= reach ? cells[i - reach] : 0;
    {
      uint sum = before * 3;
      barrier(CLK_LOCAL_MEM_FENCE);
      before = sum;
    }
    sum += before;
    ++rounds;
  }
  out[flatId()] = sum + rounds;
}

// Barriers in a function whose results stand in expressions.
void calls(global const uint* in, global uint* out, local uint* cells) {
  uint value = fromNeighbour(in[flatId()], 1, cells) * 5 + get_group_id(0);
  if (fromNeighbour(value, 2, cells) & 2) value += 7;
  out[flatId()] = value ^ fromNeighbour(value + 1, 3, cells);
}

typedef struct {
  uchar small;
  ulong large;
} Pair;

// Every kind of variable lives across a barrier, and one is the group's at first and then a work-item's own.
void types(global const uint* in, global uint* out, local uint* cells) {
  uint own[3] = {in[flatId()], 2, 3}, mixed = get_group_id(0);
  Pair pair = {own[0], (ulong)own[0] << 33};
  uint3 vector = (uint3)(own[0], lane(), 9);
  bool odd = own[0] & 1;
  global const uint* place = in + (own[0] & 7);
  own[own[0] % 3] += 11;
  cells[lane()] = own[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (odd) mixed += cells[0];
  ++place;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[flatId()] = own[0] + own[1] * 3 + own[2] * 5 + pair.small + (uint)(pair.large >> 33) + vector.x * vector.y +
                  vector.z + odd + mixed + *place;
}

// Whole groups leave early, or go round a loop as often as their local memory says.
void exits(global const uint* in, global uint* out, local uint* cells) {
  uint value = in[flatId()];
  if (get_group_id(0) == 1) return;
  do {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane() == 0) cells[0] = value & 3;
    value = (value >> 2) + (lane() != 0);
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (cells[0] != 0);
  out[flatId()] = value;
}

// A pointer to a private variable crosses the barrier, so this one needs the driver's own work-groups.
void pointer(global const uint* in, global uint* out, local uint* cells) {
  uint a = in[flatId()], b = 1;
  private uint* chosen = a & 1 ? &a : &b;
  cells[lane()] = a;
  barrier(CLK_LOCAL_MEM_FENCE);
  *chosen += cells[0];
  out[flatId()] = a * 3 + b;
}

// Most work-items are idle between most barriers, and one variable is the group's until some of them change it.
void idle(global const uint* in, global uint* out, local uint* cells) {
  const int x = get_local_id(0);
  const uint row = lane() - x;
  uint own = in[flatId()], marked = 7;
  cells[lane()] = own;
#pragma unroll 2
  for (int size = get_local_size(0), rest = (size + 1) / 2; size > 1; size = rest, rest = (size + 1) / 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x < size - rest) cells[lane()] = own += cells[lane() + rest];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x <= 2) marked += cells[row];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < -1 || x == 3) own ^= 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  if ((uchar)(x * 64) < 64) own += 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (x < -1U) own *= 3;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[flatId()] = own + marked;
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (x) return;
  out[flatId()] += cells[row];
}

void eitherStore(global const uint* in, global uint* out) {
  const uint i = flatId();
  if (in[i] % 5 == 0) return;
  if (in[i] & 1)
    out[i] -= in[i] >> 3;
  else
    *(global float*)(out + i) = in[i] & 0xffff;
}

#define COOPERATIVE(name)                                                \
  kernel void name##_kernel(global const uint* in, global uint* out) {   \
    local uint cells[256];                                               \
    name(in, out, cells);                                                \
  }
COOPERATIVE(scan)
COOPERATIVE(calls)
COOPERATIVE(types)
COOPERATIVE(exits)
COOPERATIVE(pointer)
COOPERATIVE(idle)
kernel void store_kernel(global const uint* in, global uint* out) { eitherStore(in, out); }

#define CHILD(number, name) \
  if (which == number) enqueue_kernel(get_default_queue(), 0, range, ^{ name##_kernel(in, out); })

kernel void parent(global const uint* in, global uint* out, uint which, uint4 shape) {
  const size_t items[2] = {shape.x, shape.y}, group[2] = {shape.z, shape.w};
  const ndrange_t range = shape.y == 1 ? ndrange_1D(items[0], group[0]) : ndrange_2D(items, group);
  CHILD(0, scan);
  CHILD(1, calls);
  CHILD(2, types);
  CHILD(3, exits);
  CHILD(4, pointer);
  CHILD(5, store);
  CHILD(6, idle);
}
