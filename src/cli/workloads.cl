// Every launch leaves its mark in `words`. A part of this file is built for each kind of workload.
#ifndef NESTED

kernel void scale(global uint* words) { words[get_global_id(0)] *= 3u; }
kernel void add(global uint* words, uint round) { words[get_global_id(0)] += round; }

#else

kernel void rounds(global uint* words, uint count) {
  queue_t queue = get_default_queue();
  ndrange_t range = ndrange_1D(WIDTH);
  clk_event_t added, scaled;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 0, NULL, &scaled, ^{ words[get_global_id(0)] *= 3u; });
  for (uint round = 0; round < count; ++round) {
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 1, &scaled, &added, ^{ words[get_global_id(0)] += round; });
    release_event(scaled);
    if (round + 1 < count) {
      enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, range, 1, &added, &scaled, ^{ words[get_global_id(0)] *= 3u; });
    }
    release_event(added);
  }
}

kernel void chain(global uint* words, uint count, uint round) {
  words[0] = words[0] * 3u + round;
  if (round + 1 == count) return;
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                 ^{ chain(words, count, round + 1); });
}

kernel void fan(global uint* words) {
  uint item = get_global_id(0);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{ words[item] += 1; });
}

#endif
