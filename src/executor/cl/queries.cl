// The get_kernel_* functions.

__RP_FUNCTION uint __rp_get_kernel_work_group_size(const private __rp_context* c, uint entry) {
  return __RP_USUAL_GROUP;
}
__RP_FUNCTION uint __rp_get_kernel_preferred_work_group_size_multiple(const private __rp_context* c, uint entry) {
  return min(32U, __RP_USUAL_GROUP);
}

__RP_FUNCTION uint __rp_group_size_for(uint entry, __rp_ndrange range) {
  __rp_extent extent = {{range.items[0], range.items[1], range.items[2]},
                        {range.group[0], range.group[1], range.group[2]}};
  if (!extent.items[0] || !extent.items[1] || !extent.items[2]) return 1;
  if (!extent.group[0]) __rp_choose_groups(&extent, entry);
  return max(extent.group[0] * extent.group[1] * extent.group[2], 1U);
}

// A driver's sub-groups have one size, or grow with the work-group up to a limit.
__RP_FUNCTION uint __rp_get_kernel_max_sub_group_size_for_ndrange(const private __rp_context* c, uint entry,
                                                                  __rp_ndrange range) {
  const global ushort* sizes = __rp_entry_states(&c->machine)[entry].subGroups;
  return min(max(__rp_group_size_for(entry, range), (uint)sizes[0]), (uint)sizes[1]);
}
__RP_FUNCTION uint __rp_get_kernel_sub_group_count_for_ndrange(const private __rp_context* c, uint entry,
                                                               __rp_ndrange range) {
  return __rp_divide_up(__rp_group_size_for(entry, range),
                        __rp_get_kernel_max_sub_group_size_for_ndrange(c, entry, range));
}
