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
  __rp_init_context_on(&c, m);
  c.dimensions = dimensions;
  c.extent = extent;
#if __RP_ENTRY_IN_TEAMS
  const uint size = extent.group[0] * extent.group[1] * extent.group[2];
  __rp_team_loop loop = __rp_begin_team_loop(&c, 1, size, localBytes, __rp_count_groups(&extent) * size);
  __rp_fold_team_loop(&c, &loop);
  while (__rp_enter_team_group(&c, &loop)) {
    __RP_OF_ENTRY(__rp_call_group)(&c, &given.arguments);
    if (!__rp_next_team_group(&c, &loop)) break;
  }
#elif !__RP_ENTRY_IN_GROUPS
  const __rp_share share = __rp_share_items(m, 1, extent.items[0] * extent.items[1] * extent.items[2]);
  if (share.end > __RP_LANES) {
    __RP_OF_ENTRY(__rp_call_items)(&c, &given.arguments, 0, share);
  } else if (share.first < share.end) {
    __rp_set_item(&c, share.first);
    __RP_CALL(&c, &given.arguments);
  }
#endif
  __rp_group_barrier();
}
