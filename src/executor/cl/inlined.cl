// The kernel of an inlined loop: one work-group, and no record to read. LoopShape::definitions has the macros.

#if __RP_HAS_FLAG
// The next launch may write the flag, so all read it first.
__RP_FUNCTION bool __rp_flag_is_set(const global uchar* flag) {
  const bool set = *(const global uint*)flag != 0;
  __rp_group_barrier();
  return set;
}
#define __RP_FLAG_IS_SET __rp_flag_is_set(__RP_FLAG_BUFFER + flagOffset)
#else
#define __RP_FLAG_IS_SET false
#endif

// Looks at the clock after each `stride` iterations. The outcome is their number, above a bit for the flag.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_repeat(global ulong* outcome, ulong first,
                                                                                ulong most, uint stride,
                                                                                ulong flagOffset __RP_LOOP_PARAMETERS) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint late;
  if (!outcome) return;
  __RP_DECLARE_LANE(lane);
  __rp_machine m = {0};
  // The remainder tells the compiler that every lane takes part in a full launch.
  m.lane = lane % __RP_LANES;
  m.lanes = __RP_LANES;
  m.pool = pool;
  const uint unknownZero = stride % 2;
  const ulong began = __rp_ticks();
  ulong done = 0;
  bool stopped = false;
  while (done != most) {
    uint left = min((ulong)stride, most - done);
    done += left;
#pragma unroll 1
    for (;;) {
      __RP_BODY(first + done - left)
      stopped = __RP_FLAG_IS_SET;
      if ((--left == 0) | stopped) break;
#if __RP_SWAPS
      __RP_SWAPPED_BODY(first + done - left)
      stopped = __RP_FLAG_IS_SET;
      if ((--left == 0) | stopped) break;
#endif
    }
    done -= left;
    if (m.lane == 0) late = __rp_nanoseconds(__rp_ticks() - began) > __RP_SLICE_NANOSECONDS;
    __rp_group_barrier();
    if (stopped || late) break;
  }
  if (m.lane == 0) *outcome = done << 1 | stopped;
}
