// The kernel of an inlined loop, which has no record to read. It is one work-group, or if it spreads, several that
// each keep the same block of every launch. LoopShape::definitions has the macros, and inlined_loop.cpp fills in the
// control buffer.

// The control buffer is made of cache lines.
enum {
  __RP_CONTROL_LINE_WORDS = 32,
  __RP_OUTCOME_LINE = 0,  // The iterations, above a bit for the flag; then the ticks that they took.
  __RP_JOINING_LINE,      // How many groups have started, and whether that was all of them in time.
  __RP_LATE_LINE,         // The iteration after which the time has run out.
  __RP_BARRIER_LINE,
  // For each group: how many launches it has ended; then its neighbours' number and ranks, on a line of their own.
  __RP_GROUP_LINES,
};
// In place of the number of a group's neighbours.
#define __RP_ALL_ARE_NEIGHBOURS (~0U)

typedef struct {
  global uint* control;
  const local uint* neighbours;
  uint lane, rank, members;
  uint launches, arrivals;
} __rp_peers;

__RP_FUNCTION global uint* __rp_control_line(const private __rp_peers* peers, uint line) {
  return peers->control + line * __RP_CONTROL_LINE_WORDS;
}

#if __RP_SPREADS
__RP_FUNCTION void __rp_await_count(volatile global uint* counter, uint target) {
  // An acquire is slower than a plain load, so only the last look is one.
  while ((int)(*counter - target) < 0) __RP_SPIN();
  __rp_load_acquire(counter);
}

enum { __RP_UNDECIDED, __RP_ALL_JOINED, __RP_SOME_MISSING };

// No group may wait for one that the device has not started. The first to see them all, or to give up, decides.
__RP_FUNCTION bool __rp_join_peers(const private __rp_peers* peers) {
  global uint* const joined = __rp_control_line(peers, __RP_JOINING_LINE);
  __rp_increment_release(joined);
  const ulong began = __rp_ticks();
  uint own = __RP_UNDECIDED;
  while (own == __RP_UNDECIDED) {
    if (__rp_nanoseconds(__rp_ticks() - began) > __RP_SLICE_NANOSECONDS) own = __RP_SOME_MISSING;
    if (__rp_load_acquire(joined) == peers->members) own = __RP_ALL_JOINED;
  }
  const uint earlier = atomic_cmpxchg(joined + 1, __RP_UNDECIDED, own);
  return (earlier == __RP_UNDECIDED ? own : earlier) == __RP_ALL_JOINED;
}
#endif

// A group waits for its neighbours: those whose blocks share memory with its own, in any two launches of the loop.
__RP_FUNCTION void __rp_end_launch(private __rp_peers* peers, bool waitsForAll) {
  __rp_group_barrier();
#if __RP_SPREADS
  const uint count = peers->neighbours[0];
  if (waitsForAll || count == __RP_ALL_ARE_NEIGHBOURS) {
    peers->arrivals += peers->members;
    if (peers->lane == 0) {
      __rp_increment_release(__rp_control_line(peers, __RP_BARRIER_LINE));
      __rp_await_count(__rp_control_line(peers, __RP_BARRIER_LINE), peers->arrivals);
    }
  } else {
    ++peers->launches;
    if (peers->lane == 0) __rp_store_release(__rp_control_line(peers, __RP_GROUP_LINES + 2 * peers->rank), peers->launches);
    // Another warp polls, since a release keeps its own waiting.
#pragma unroll 1
    for (uint k = (peers->lane + __RP_LANES - __RP_WARP) % __RP_LANES; k < count; k += __RP_LANES) {
      __rp_await_count(__rp_control_line(peers, __RP_GROUP_LINES + 2 * peers->neighbours[1 + k]), peers->launches);
    }
  }
  __rp_group_barrier();
#endif
}

#if __RP_HAS_FLAG
// The next launch may write the flag, so all read it first. With a flag, all groups are neighbours.
__RP_FUNCTION bool __rp_flag_is_set(private __rp_peers* peers, const global uchar* flag) {
  const bool set = *(const global uint*)flag != 0;
  __rp_end_launch(peers, true);
  return set;
}
#define __RP_FLAG_IS_SET __rp_flag_is_set(&peers, __RP_FLAG_BUFFER + flagOffset)
#else
#define __RP_FLAG_IS_SET false
#endif

// Looks at the clock after each `stride` iterations.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_repeat(global uint* control, ulong first,
                                                                                ulong most, uint stride,
                                                                                ulong flagOffset __RP_LOOP_PARAMETERS) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint neighbours[__RP_CONTROL_LINE_WORDS];
  local uint late;
  if (!control) return;
  __RP_DECLARE_LANE(lane);
  __rp_machine m = {0};
  // The remainder tells the compiler that every lane takes part in a full launch.
  m.lane = lane % __RP_LANES;
  m.lanes = __RP_LANES;
  m.pool = pool;
  __rp_peers peers = {control, neighbours, m.lane, __RP_SPREADS ? get_group_id(0) : 0, __RP_SPREADS ? get_num_groups(0) : 1};
  const bool leads = m.lane == 0 && peers.rank == 0;
#if __RP_SPREADS
  for (uint i = m.lane; i < __RP_CONTROL_LINE_WORDS; i += __RP_LANES) {
    neighbours[i] = __rp_control_line(&peers, __RP_GROUP_LINES + 2 * peers.rank + 1)[i];
  }
  if (m.lane == 0) late = !__rp_join_peers(&peers);
  __rp_group_barrier();
  if (late) most = 0;
#endif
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
    const bool isLate = leads && __rp_nanoseconds(__rp_ticks() - began) > __RP_SLICE_NANOSECONDS;
#if __RP_SPREADS
    // The leader may be a stride ahead before another group looks, so it names the iteration.
    volatile global uint* const lastIteration = __rp_control_line(&peers, __RP_LATE_LINE);
    if (isLate) *lastIteration = done;
    __rp_end_launch(&peers, true);
    if (stopped || *lastIteration == done) break;
#else
    if (leads) late = isLate;
    __rp_group_barrier();
    if (stopped || late) break;
#endif
  }
  if (!leads) return;
  global ulong* const outcome = (global ulong*)__rp_control_line(&peers, __RP_OUTCOME_LINE);
  outcome[0] = done << 1 | stopped;
  outcome[1] = __rp_ticks() - began;
}
