// Copies and fills as kernels, so that a loop that has them can be fused.
kernel void copy_words(global uint* to, ulong first, ulong from_first, global const uint* from) {
  to[first + get_global_id(0)] = from[from_first + get_global_id(0)];
}

kernel void fill_words(global uint* to, ulong first, ulong pattern) {
  const uint2 words = as_uint2(pattern);
  to[first + get_global_id(0)] = get_global_id(0) % 2 == 0 ? words.x : words.y;
}
