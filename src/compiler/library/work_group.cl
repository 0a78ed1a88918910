// The work_group_* functions, from barriers and local memory, so that they also hold for the executor's virtual groups.
// All calls have the same scratch memory, so most end in a barrier. A result covers COUNT work-items. See templates.hpp.
#if defined(COMMON)

#define ADD(a, b) ((a) + (b))

enum { __rp_group_scratch_half = SCRATCH_BYTES / 2 };
local uchar* __rp_group_scratch(void) { return __rp_static_local(SCRATCH_BYTES); }

#elif defined(VOTE)

// VOTE is the result if any work-item's predicate has that truth value.
int NAME(int predicate) {
  local int* result = (local int*)__rp_group_scratch();
  if (get_local_linear_id() == 0) *result = !VOTE;
  barrier(CLK_LOCAL_MEM_FENCE);
  if ((predicate != 0) == VOTE) *result = VOTE;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int value = *result;
  barrier(CLK_LOCAL_MEM_FENCE);
  return value;
}

#elif defined(DIMENSIONS)

#if DIMENSIONS == 1
T NAME(T value, size_t x) {
  const size_t y = 0, z = 0;
#elif DIMENSIONS == 2
T NAME(T value, size_t x, size_t y) {
  const size_t z = 0;
#else
T NAME(T value, size_t x, size_t y, size_t z) {
#endif
  local T* shared = (local T*)__rp_group_scratch();
  if (get_local_linear_id() == (z * get_local_size(1) + y) * get_local_size(0) + x) *shared = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const T result = *shared;
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

#elif defined(SERIAL)

// A CPU runs a group's work-items in turn, and its driver takes long to compile each barrier. The results have their
// own half of the scratch memory, so the next call may start while they are read.
T NAME(T value) {
  local T* values = (local T*)__rp_group_scratch();
  local T* sums = (local T*)(__rp_group_scratch() + __rp_group_scratch_half);
  const uint own = get_local_linear_id();
  const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  values[own] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own == 0) {
    T sum = sums[0] = values[0];
    for (uint i = 1; i < size; ++i) sums[i] = sum = OPERATION(sum, values[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint count = COUNT;
  const T result = sums[max(count, 1U) - 1];
  return count > 0 ? result : IDENTITY;
}

#else

// A two-level scan: segments of about the square root of the group's size, then their totals. The segment length is odd,
// which avoids bank conflicts.
T NAME(T value) {
  local T* values = (local T*)__rp_group_scratch();
  const uint own = get_local_linear_id();
  const uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
  const uint segment = 1U << (32 - clz(size)) / 2 | 1;
  values[own] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own * segment < size) {
    const uint end = min((own + 1) * segment, size);
    T sum = values[own * segment];
    for (uint i = own * segment + 1; i < end; ++i) values[i] = sum = OPERATION(sum, values[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (own == 0 && segment < size) {
    T sum = values[segment - 1];
    for (uint i = 2 * segment - 1; i < size; i += segment) values[i] = sum = OPERATION(sum, values[i]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint count = COUNT;
  const uint whole = count / segment * segment;
  T result = IDENTITY;
  if (count > 0) result = values[count - 1];
  if (whole > 0 && whole < count) result = OPERATION(values[whole - 1], result);
  barrier(CLK_LOCAL_MEM_FENCE);
  return result;
}

#endif
