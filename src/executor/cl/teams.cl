// A team is the part of the executor's work-group that runs one work-group of a launch. It has its own barrier and its
// own share of local memory. On a CPU it is the executor's only lane.

// Divides the executor's group into teams, gives the context its team's local memory, and shares out work-groups.
// The share's end is left to the caller. Returns the work-item's lane in its team through `lane`.
__RP_FUNCTION __rp_share __rp_share_groups(private __rp_context* c, uint members, uint size, uint localBytes,
                                           private uint* lane) {
  const private __rp_machine* m = &c->machine;
  uint teams = 1;
  c->team = 0;
  *lane = m->lane;
#if __RP_TEAMS
  // Teams start at multiples of a power of two, since every lane would pay for a division.
  const uint shift = 32 - clz(max(size, (uint)__RP_WARP) - 1);
  teams = min(__RP_LANES >> shift, size > __RP_WARP ? __RP_TEAMS : __RP_LANES);
  while (teams * localBytes > __RP_POOL_BYTES) --teams;
  c->team = m->lane >> shift;
  *lane = m->lane - (c->team << shift);
  c->inTeam = true;
  c->teamSize = size;
#endif
  c->localMemory = m->pool + c->team * localBytes;
  const __rp_share share = {c->team < teams && *lane < size ? c->team * members + m->rank : UINT_MAX, 0,
                            teams * members};
  return share;
}

__RP_FUNCTION void __rp_sync_team(const private __rp_context* c) {
#if !__RP_SERIAL
  __rp_barrier(c, CLK_LOCAL_MEM_FENCE);
#endif
}

// A lane's loop over the work-groups of one launch, which all have one size.
typedef struct {
  uint group, stride, lane;
  uint size, items;
  bool onePass;    // No team has a second work-group.
  bool everyLane;  // Each lane has exactly one work-item.
} __rp_team_loop;

__RP_FUNCTION __rp_team_loop __rp_begin_team_loop(private __rp_context* c, uint members, uint size, uint localBytes,
                                                  uint items) {
  uint lane;
  const __rp_share share = __rp_share_groups(c, members, size, localBytes, &lane);
  const __rp_team_loop loop = {share.first, share.stride, lane, size, items, false, false};
  return loop;
}

// For a constant range on one of the executor's groups. Some compilers do not see that one pass needs no loop.
__RP_FUNCTION void __rp_fold_team_loop(const private __rp_context* c, private __rp_team_loop* loop) {
  loop->onePass = loop->items <= loop->stride * loop->size;
  loop->everyLane = loop->items == loop->stride * loop->size && loop->items == __RP_LANES;
  if (loop->everyLane) loop->group = c->team;
}

// Sets the context's ids. Returns false if the lane has no work-item.
__RP_FUNCTION bool __rp_enter_team_group(private __rp_context* c, const private __rp_team_loop* loop) {
  const bool runs = loop->everyLane || (ulong)loop->group * loop->size < loop->items;
  __rp_set_group(c, runs ? loop->group : 0);
  __rp_set_local_id(c, loop->lane);
  if (loop->everyLane && c->dimensions == 1) c->item[0] = c->machine.lane;
  return runs;
}

__RP_FUNCTION bool __rp_next_team_group(const private __rp_context* c, private __rp_team_loop* loop) {
  if (loop->onePass || ((ulong)loop->group + loop->stride) * loop->size >= loop->items) return false;
  // The next work-group has the same local memory.
  __rp_sync_team(c);
  loop->group += loop->stride;
  return true;
}
