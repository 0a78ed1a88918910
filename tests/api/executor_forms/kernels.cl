// Parents whose children take every path through the executor. executor_forms.cpp has the same steps on the host.

#define ENQUEUE(range, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, range, __VA_ARGS__)

// Each launch reads what other work-items of the one before wrote.
void mix(global const uint* from, global uint* to, uint items) {
  const uint i = get_global_id(0);
  to[i] = from[i] * 3 + from[(i + items / 2 + 1) % items];
}

void reverse(global const uint* from, global uint* to, local uint* cells) {
  cells[get_local_id(0)] = from[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  to[get_global_id(0)] = cells[get_local_size(0) - 1 - get_local_id(0)] + get_group_id(0);
}

// Every `period`th launch reverses groups.
kernel void chain(global uint* a, global uint* b, uint items, uint group, uint launches, uint period) {
  clk_event_t last;
  for (uint n = 0; n < launches; ++n) {
    global uint *from = n % 2 ? b : a, *to = n % 2 ? a : b;
    clk_event_t next;
    if (n % period == period - 1) {
      ENQUEUE(ndrange_1D(items, group), n != 0, n ? &last : NULL, &next,
              ^(local void* cells) { reverse(from, to, (local uint*)cells); }, group * 4);
    } else {
      ENQUEUE(ndrange_1D(items), n != 0, n ? &last : NULL, &next, ^{ mix(from, to, items); });
    }
    if (n) release_event(last);
    last = next;
  }
  release_event(last);
}

// Each work-item enqueues `count` children, of 1 to 3 work-items.
kernel void fan(global uint* hits, uint count) {
  for (uint n = 0; n < count; ++n) {
    global uint* hit = hits + get_global_id(0) * count + n;
    ENQUEUE(ndrange_1D(1 + n % 3), ^{ atomic_inc(hit); });
  }
}

// Each of `count` children fills one plane, in a loop.
kernel void planes(global uint* out, uint across, uint down, uint count, uint iterations) {
  const size_t offset[2] = {5, 0}, items[2] = {across, down}, group[2] = {1, 1};
  for (uint n = 0; n < count; ++n) {
    ENQUEUE(ndrange_2D(offset, items, group), ^{
      const uint at = (n * down + get_global_id(1)) * across + get_global_id(0) - 5;
      uint value = at;
      for (uint i = 0; i < iterations; ++i) value = value * value + i;
      out[at] = value;
    });
  }
}
