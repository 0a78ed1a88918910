// Runs a whole launch of one entry in an inlined loop, where its range is a constant. It follows entry.cl.

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_whole)(const private __rp_machine* m, const private ulong* words,
                                                 uint dimensions, __rp_extent extent, uint localBytes) {
  union {
    __RP_ARGUMENTS arguments;
    ulong words[(sizeof(__RP_ARGUMENTS) + 7) / 8];
  } given;
#pragma unroll
  for (uint i = 0; i < sizeof(given.words) / 8; ++i) given.words[i] = words[i];
  __rp_context c;
  __rp_open_on(&c, m);
  c.dimensions = dimensions;
  c.extent = extent;
  // Some compilers do not see by themselves that one pass needs no loop.
#if __RP_ENTRY_IN_TEAMS
  const uint size = extent.group[0] * extent.group[1] * extent.group[2], groups = __rp_count_groups(&extent);
  uint lane;
  const __rp_share share = __rp_share_groups(&c, 1, size, localBytes, &lane);
  const bool oneForEachLane = groups == share.stride && groups * size == __RP_LANES;
  for (uint group = oneForEachLane ? c.team : share.first; oneForEachLane || group < groups; group += share.stride) {
    __rp_seat_group(&c, group);
    __rp_seat_lane(&c, lane);
    if (oneForEachLane && dimensions == 1) c.item[0] = m->lane;
    __RP_OF_ENTRY(__rp_call_group)(&c, &given.arguments);
    if (groups <= share.stride || group + share.stride >= groups) break;
    __rp_meet_team(&c);
  }
#elif !__RP_ENTRY_IN_GROUPS
  const __rp_share share = __rp_share_items(m, 1, extent.items[0] * extent.items[1] * extent.items[2]);
  if (share.end > __RP_LANES) {
    __RP_OF_ENTRY(__rp_call_items)(&c, &given.arguments, 0, share);
  } else if (share.first < share.end) {
    __rp_seat_item(&c, share.first);
    __RP_CALL(&c, &given.arguments);
  }
#endif
  __rp_meet();
}
