// The device-side built-in functions, and the places where an enqueue may stand.
#include "nest.h"

#define APPEND(digit) (*out = *out * 10 + digit)

kernel void markers(global int* out) {
  clk_event_t gate = create_user_event(), done[3], marker;
  for (int i = 0; i < 3; ++i) enqueue_kernel(QUEUE, 0, ONE, 1, &gate, done + i, ^{ out[1 + i] = i + 1; });
  out[4] = enqueue_marker(QUEUE, 3, done, &marker);
  enqueue_kernel(QUEUE, 0, ONE, 1, &marker, 0, ^{ *out = out[1] + out[2] + out[3]; });
  set_user_event_status(gate, CL_COMPLETE);
  for (int i = 0; i < 3; ++i) release_event(done[i]);
  release_event(marker);
  release_event(gate);
}

kernel void eventsCoverDescendants(global int* out) {
  clk_event_t first;
  enqueue_kernel(QUEUE, AFTER, ONE, 0, NULL, &first, ^{ APPEND(1); CHILD(APPEND(2); CHILD(APPEND(3))); });
  retain_event(first);
  release_event(first);
  enqueue_kernel(QUEUE, AFTER, ONE, 1, &first, NULL, ^{ APPEND(4); });
  out[1] = is_valid_event(first);
  release_event(first);
}

kernel void failedUserEvent(global int* out) {
  clk_event_t gate = create_user_event();
  enqueue_kernel(QUEUE, AFTER, ONE, 1, &gate, NULL, ^{ *out = 1; });
  set_user_event_status(gate, -1);
  release_event(gate);
}

kernel void profile(global int* out, global ulong* times, queue_t profiled) {
  clk_event_t timed;
  enqueue_kernel(profiled, AFTER, ONE, 0, NULL, &timed, ^{
    for (volatile int i = 0; i < 1000000; ++i) {}
    CHILD(for (volatile int i = 0; i < 1000000; ++i) {} *out = 1);
  });
  capture_event_profiling_info(timed, CLK_PROFILING_COMMAND_EXEC_TIME, times);
  release_event(timed);
}

kernel void queries(global int* out) {
  void (^count)(local void*) = ^(local void* unused) {
    if (get_global_id(0) == 0) out[2] = get_local_size(0);
  };
  const uint largest = get_kernel_work_group_size(count);
  out[0] = largest;
  out[1] = get_kernel_preferred_work_group_size_multiple(^{ out[0] = 0; });
  enqueue_kernel(QUEUE, AFTER, ndrange_1D(2 * largest, largest), count, 4U);
}

kernel void severalQueues(global int* out, queue_t first, queue_t second) {
  clk_event_t done;
  enqueue_kernel(first, AFTER, ONE, 0, NULL, &done, ^{ APPEND(1); });
  enqueue_kernel(second, AFTER, ONE, 1, &done, NULL, ^{ APPEND(2); });
  release_event(done);
}

#ifndef NATIVE
kernel void whichIsDefault(global int* out, queue_t first, queue_t second) {
  out[0] = get_default_queue() == first;
  out[1] = get_default_queue() == second;
}
#endif

kernel void shape(global int* out) {
  const size_t offset[] = {10, 20, 30}, items[] = {5, 4, 3}, group[] = {2, 4, 2};
  enqueue_kernel(QUEUE, AFTER, ndrange_3D(offset, items, group), ^{
    atomic_inc(out);
    if (get_global_linear_id() != 59) return;
    out[1] = get_work_dim();
    for (int d = 0; d < 3; ++d) {
      out[2 + d] = ((get_global_id(d) * 10 + get_enqueued_local_size(d)) * 10 + get_local_size(d)) * 10 + get_num_groups(d);
    }
    out[5] = get_local_linear_id();
  });
}

kernel void odd(global int* out, int n);
kernel void even(global int* out, int n) {
  APPEND(2);
  if (n > 1) CHILD(odd(out, n - 1));
}
kernel void odd(global int* out, int n) {
  APPEND(1);
  if (n > 1) CHILD(even(out, n - 1));
}

kernel void reverse(global int* out, local int* added) {
  local int cells[4], count;
  const size_t id = get_local_id(0);
  cells[id] = get_global_id(0);
  added[id] = 100 * get_group_id(0);
  if (id == 0) count = get_local_size(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] += cells[count - 1 - id] + added[(id + 1) % count];
}
kernel void localArrays(global int* out) {
  enqueue_kernel(QUEUE, AFTER, ndrange_1D(7, 4), ^(local void* first, local void* second) {
    ((local int*)first)[get_local_id(0)] = 1000;
    reverse(out, (local int*)second);
    out[get_global_id(0)] += ((local int*)first)[0];
  }, 16U, 16U);
}

kernel void ownLocals(global int* out) {
  const int kSize = 4;
  enqueue_kernel(QUEUE, AFTER, ndrange_1D(kSize, kSize), ^{
    local char flag;
    local long16 cells[kSize];
    cells[get_local_id(0)] = get_local_id(0) + 1;
    flag = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll kSize
    for (int i = 0; i < kSize; ++i) out[get_local_id(0)] += flag * cells[i].sf;
  });
}

kernel void talk(global int* out) {
  printf("parent %d\n", 1);
  const float2 pair = (float2)(2, 3);
  // NVIDIA's printf drops the text before a vector.
  CHILD(printf("child "); printf("%.1v2hlf", pair); printf("\n"); CHILD(printf("%s\n", "grandchild")));
}

#define BLOCK(statement) ^{ statement; }
#define TWICE(call) call; call
#define SPAWN enqueue_kernel
kernel void macros(global int* out) {
  TWICE(SPAWN(QUEUE, 0, ONE, BLOCK(atomic_inc(out))));
#ifdef NEVER
  enqueue_kernel(QUEUE, 0, ONE, ^{ out[1] = -1;
#else
  enqueue_kernel(QUEUE,
#if __OPENCL_C_VERSION__ >= 200
                 CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP,
#endif
                 ONE, ^{ out[1] = as_int(0x1p-147f);
#endif
  });
  out[2] = CHILD(out[3] = 5) == CLK_SUCCESS ? 4 : -4;
}
