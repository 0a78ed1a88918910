// Quicksort in which each range partitions itself and then starts its two halves, all from the device.
// Keys move between `keys` and `spare`, and end up in `keys`.
#define GROUP 256
#define PER_ITEM 8
#define TILE (GROUP * PER_ITEM)

// A bitonic sort of up to TILE keys by one work-group.
void sortTile(global const uint* from, global uint* to, uint count, local uint* tile) {
  uint size = 1u << (32 - clz(count - 1));
  for (uint i = get_local_id(0); i < size; i += GROUP) tile[i] = i < count ? from[i] : UINT_MAX;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint run = 2, stride = 1; run <= size;) {
    for (uint pair = get_local_id(0); pair < size / 2; pair += GROUP) {
      uint low = 2 * pair - (pair & (stride - 1));
      uint a = tile[low], b = tile[low + stride];
      bool rising = (low & run) == 0;
      tile[low] = rising ? min(a, b) : max(a, b);
      tile[low + stride] = rising ? max(a, b) : min(a, b);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    stride /= 2;
    if (stride == 0) stride = run, run *= 2;
  }
  for (uint i = get_local_id(0); i < count; i += GROUP) to[i] = tile[i];
}

// Smaller keys go to the front and larger ones to the back. Keys equal to the pivot are only left out, which is what
// keeps repeated keys cheap. Each group gathers its tile in local memory and claims its room with two atomics.
void partition(global const uint* from, global uint* to, uint count, uint pivot, global uint* totals, local uint* tile) {
  local uint* counts = tile + TILE;
  uint lane = get_local_id(0), own[PER_ITEM], less = 0, more = 0;
  if (lane < 2) counts[lane] = 0;
  for (uint k = 0; k < PER_ITEM; ++k) {
    uint i = get_group_id(0) * TILE + k * GROUP + lane;
    own[k] = i < count ? from[i] : pivot;
    less += own[k] < pivot;
    more += own[k] > pivot;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint front = atomic_add(counts, less), back = atomic_add(counts + 1, more);
  for (uint k = 0; k < PER_ITEM; ++k) {
    if (own[k] < pivot) tile[front++] = own[k];
    if (own[k] > pivot) tile[TILE - ++back] = own[k];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane < 2) counts[2 + lane] = atomic_add(totals + lane, counts[lane]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint i = lane; i < counts[0]; i += GROUP) to[counts[2] + i] = tile[i];
  for (uint i = lane; i < counts[1]; i += GROUP) to[count - 1 - counts[3] - i] = tile[TILE - 1 - i];
}

uint median(uint a, uint b, uint c) { return max(min(a, b), min(max(a, b), c)); }

// Nine keys from scattered places, so that no order of the input is a bad one.
uint choosePivot(global const uint* from, uint count) {
  uint samples[9], state = count;
  for (uint i = 0; i < 9; ++i) {
    state = state * 747796405u + 2891336453u;
    samples[i] = from[mul_hi(state, count)];
  }
  return median(median(samples[0], samples[1], samples[2]), median(samples[3], samples[4], samples[5]),
                median(samples[6], samples[7], samples[8]));
}

kernel void sort(global uint* keys, global uint* spare, global uint* allTotals, uint first, uint count, uint inSpare) {
  queue_t queue = get_default_queue();
  global uint* from = (inSpare ? spare : keys) + first;
  global uint* to = (inSpare ? keys : spare) + first;
  if (count == 0) return;
  if (count <= TILE) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(GROUP, GROUP),
                   ^(local void* tile) { sortTile(from, keys + first, count, (local uint*)tile); }, TILE * 4u);
    return;
  }

  // Ranges that are being split at one time start more than a tile apart.
  global uint* totals = allTotals + first / TILE * 2;
  totals[0] = totals[1] = 0;
  uint pivot = choosePivot(from, count);
  clk_event_t split;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D((count + TILE - 1) / TILE * GROUP, GROUP), 0, NULL,
                 &split, ^(local void* tile) { partition(from, to, count, pivot, totals, (local uint*)tile); },
                 (TILE + 4) * 4u);
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), 1, &split, NULL, ^{
    uint less = totals[0], more = totals[1], equal = count - less - more;
    global uint* middle = keys + first + less;
    if (equal == 1) {
      *middle = pivot;
    } else {
      enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(equal), ^{ middle[get_global_id(0)] = pivot; });
    }
    sort(keys, spare, allTotals, first, less, !inSpare);
    sort(keys, spare, allTotals, first + count - more, more, !inSpare);
  });
  release_event(split);
}
