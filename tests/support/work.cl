// Launch patterns that strain the memory budget, and enqueues that must fail. Tests find lines by their trailing mark.

kernel void descend(global uint* state, uint level, uint depth) {
  state[0] = state[0] * 31u + level;
  if (level + 1 == depth) return;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                 ^{ descend(state, level + 1, depth); });
}

int mark(global uint* hits, uint k) {
  return enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ hits[k] += 1; });  // @mark
}

kernel void burst(global uint* hits, uint children) {
  for (uint k = 0; k < children; ++k) mark(hits, k);
}

kernel void wide(global uint* hits) { mark(hits, get_global_id(0)); }

kernel void insistent(global uint* hits) {
  while (mark(hits, get_global_id(0)) != CLK_SUCCESS) {
  }
}

// Each generation leaves `links` events unreleased.
kernel void leak(global uint* state, uint links, uint generations) {
  queue_t queue = get_default_queue();
  clk_event_t last, next;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 0, NULL, &last, ^{ state[0] += 1; });
  for (uint i = 0; i < links; ++i) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &last, &next, ^{ state[0] = state[0] * 3u + i; });
    last = next;
  }
  if (generations == 1) return;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &last, NULL,
                 ^{ leak(state, links, generations - 1); });
}

kernel void twice(uint retries) {
  queue_t queue = get_default_queue();
  int status;
  do {
    status = enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ twice(retries); });  // @twice
  } while (retries && status != CLK_SUCCESS);
}

kernel void shaped(global int* result, ulong items, ulong group) {
  ndrange_t range = ndrange_1D(items, group);
  result[0] = enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, ^{ result[1] = 1; });  // @shaped
}

kernel void endless(global uint* state) {
  state[0] += 1;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ endless(state); });
}

kernel void stuck(global uint* state) {
  clk_event_t gate = create_user_event();
  ndrange_t one = ndrange_1D(1);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, one, 1, &gate, NULL, ^{ state[0] = 1; });  // @stuck
}
