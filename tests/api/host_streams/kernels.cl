// Built twice, with different values of FACTOR. Each kernel reads one buffer and writes another.
#define WORDS 256

typedef struct {
  uint shift;
  float scale;
  ulong salt;
} Blend;

kernel void stir(global const uint* restrict from, global uint* restrict to, uint salt) {
  size_t i = get_global_id(0);
  to[i] += from[(i * 5 + salt) % WORDS] * FACTOR + get_global_size(0);
}

kernel void blend(constant uint* from, global uint* to, Blend how) {
  size_t i = (get_global_id(2) * 4 + get_global_id(1)) * 16 + get_global_id(0);
  float part = (float)(from[WORDS - 1 - i] & 0xffff) * how.scale + 0.1f;
  to[i] ^= as_uint(part) + (uint)(how.salt >> how.shift) + get_work_dim() * FACTOR + get_global_offset(1);
}

kernel void reduce(global const uint* from, global uint* to, ulong salt, local uint* partial) {
  local uint first;
  uint lane = get_local_id(0);
  partial[lane] = from[get_global_id(0)] * FACTOR;
  if (lane == 0) first = (uint)(salt >> 20);
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) partial[lane] += partial[lane + reach];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  to[get_global_id(0)] += partial[0] + first + get_num_groups(0);
}

kernel void place(global const uint* from, global uint* to, uchar salt) {
  to[get_global_id(0)] += from[get_group_id(0)] + get_local_size(0) * salt;
}
