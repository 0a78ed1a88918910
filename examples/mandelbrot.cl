// The Mariani-Silver algorithm: a square whose border has one escape time is filled with it, and any other is split
// in 16. The arithmetic is fixed-point, with 26 bits of fraction, so that the host can check every pixel.
#define GROUP 64
#define SPLIT 4
#define SMALLEST 32
#define LIMIT 256
#define ONE (1 << 26)

uint escapeTime(uint column, uint row, uint width) {
  int step = 3 * ONE / width, cx = column * step - 9 * (ONE / 4), cy = row * step - 3 * (ONE / 2);
  int x = 0, y = 0;
  for (uint time = 0; time < LIMIT; ++time) {
    long xx = (long)x * x >> 26, yy = (long)y * y >> 26;
    if (xx + yy > 4 * ONE) return time;
    y = ((long)x * y >> 25) + cy;
    x = xx - yy + cx;
  }
  return LIMIT;
}

kernel void split(global uint* times, uint width, uint left, uint top, uint side);

// One work-group looks at the border of one square, and decides what to launch for it.
void examine(global uint* times, uint width, uint left, uint top, uint side, local uint* differs) {
  uint corner = escapeTime(left, top, width);
  if (get_local_id(0) == 0) *differs = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = get_local_id(0); i < 4 * side; i += GROUP) {
    uint along = i / 4, across = i & 1 ? side - 1 : 0;
    uint time = i & 2 ? escapeTime(left + along, top + across, width) : escapeTime(left + across, top + along, width);
    if (time != corner) atomic_or(differs, 1);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;

  size_t origin[2] = {left, top}, size[2] = {side, side}, group[2] = {8, 8};
  ndrange_t square = ndrange_2D(origin, size, group);
  if (!*differs) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, square,
                   ^{ times[get_global_id(1) * width + get_global_id(0)] = corner; });
  } else if (side <= SMALLEST) {
    enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, square, ^{
      times[get_global_id(1) * width + get_global_id(0)] = escapeTime(get_global_id(0), get_global_id(1), width);
    });
  } else {
    split(times, width, left, top, side);
  }
}

kernel void split(global uint* times, uint width, uint left, uint top, uint side) {
  uint part = side / SPLIT;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(SPLIT * SPLIT * GROUP, GROUP),
                 ^(local void* differs) {
                   uint column = get_group_id(0) % SPLIT, row = get_group_id(0) / SPLIT;
                   examine(times, width, left + column * part, top + row * part, part, (local uint*)differs);
                 },
                 4u);
}
