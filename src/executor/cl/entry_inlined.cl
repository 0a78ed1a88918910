// Runs one work-group's block of a launch that has no record. It follows entry.cl. Each of the `members` has
// consecutive work-groups or work-items of the launch, as LoopShape::blockOf says too.

#ifndef __RP_RANGES_ARE_CONSTANT
#define __RP_RANGES_ARE_CONSTANT 1
#endif

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_block)(const private __rp_machine* m, const private ulong* words,
                                                 uint dimensions, __rp_extent extent, uint localBytes, uint rank,
                                                 uint members) {
  union {
    __RP_ARGUMENTS arguments;
    ulong words[(sizeof(__RP_ARGUMENTS) + 7) / 8];
  } given;
#pragma unroll
  for (uint i = 0; i < sizeof(given.words) / 8; ++i) given.words[i] = words[i];
  __rp_context c;
  __rp_init_context_on(&c, m);
  c.dimensions = dimensions;
  // A copy of the whole, which is a constant, would take the context out of the registers.
#pragma unroll
  for (uint d = 0; d < 3; ++d) {
    c.extent.items[d] = extent.items[d], c.extent.group[d] = extent.group[d], c.extent.offset[d] = extent.offset[d];
  }
#if __RP_ENTRY_IN_TEAMS
  const uint size = extent.group[0] * extent.group[1] * extent.group[2], groups = __rp_count_groups(&extent);
  const uint each = __rp_divide_up(groups, members), first = rank * each;
  __rp_team_loop loop = __rp_begin_team_loop(&c, 1, size, localBytes, min(first + each, groups) * size);
  if (__RP_RANGES_ARE_CONSTANT && members == 1) {
    __rp_fold_team_loop(&c, &loop);
  } else {
    loop.group = add_sat(loop.group, first);
  }
  while (__rp_enter_team_group(&c, &loop)) {
    __RP_OF_ENTRY(__rp_call_group)(&c, &given.arguments);
    if (!__rp_next_team_group(&c, &loop)) break;
  }
#elif !__RP_ENTRY_IN_GROUPS
  const uint items = extent.items[0] * extent.items[1] * extent.items[2];
  const uint each = __rp_divide_up(items, members * __RP_WARP) * __RP_WARP, first = rank * each;
  const __rp_share share = {first + m->lane, min(first + each, items), __RP_LANES};
  if (!__RP_RANGES_ARE_CONSTANT || items > __RP_LANES) {
    __RP_OF_ENTRY(__rp_call_items)(&c, &given.arguments, 0, share);
  } else if (share.first < share.end) {
    __rp_set_item(&c, share.first);
    __RP_CALL(&c, &given.arguments);
  }
#endif
}
