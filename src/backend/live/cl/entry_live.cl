// Runs this work-group's share of one record's launch. It follows executor/cl/entry.cl.

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_record)(const private __rp_machine* m, const local uint4* record,
                                                  uint dimensions, uint members) {
  union {
    __RP_ARGUMENTS arguments;
    uint4 words[(sizeof(__RP_ARGUMENTS) + 15) / 16];
  } given;
#pragma unroll
  for (uint i = 0; i < sizeof(given.words) / 16; ++i) given.words[i] = record[__RP_WORD_PAYLOAD / 4 + i];
  const uint4 items = record[__RP_WORD_ITEMS / 4], group = record[__RP_WORD_GROUP / 4];
  __rp_context c;
  __rp_init_context_on(&c, m);
#if __RP_ENTRY_IN_TEAMS
  const uint4 offset = record[__RP_WORD_OFFSET / 4];
  const __rp_extent extent = {{items.x, items.y, items.z}, {group.x, group.y, group.z}, {offset.x, offset.y, offset.z}};
  c.dimensions = dimensions;
  c.extent = extent;
  __rp_team_loop loop = __rp_begin_team_loop(&c, members, group.x * group.y * group.z, group.w, items.w);
  do {
    if (__rp_enter_team_group(&c, &loop)) __RP_OF_ENTRY(__rp_call_group)(&c, &given.arguments);
  } while (__rp_next_team_group(&c, &loop));
#elif !__RP_ENTRY_IN_GROUPS
  const __rp_share share = __rp_share_items(m, members, items.w);
  if (share.first >= share.end) return;
  const uint4 offset = record[__RP_WORD_OFFSET / 4];
  const __rp_extent extent = {{items.x, items.y, items.z}, {group.x, group.y, group.z}, {offset.x, offset.y, offset.z}};
  c.dimensions = dimensions;
  c.extent = extent;
  __RP_OF_ENTRY(__rp_call_items)(&c, &given.arguments, 0, share);
#endif
}
