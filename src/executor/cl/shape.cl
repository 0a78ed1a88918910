// A launch's ND-range: how a record holds it, and how it divides into work-groups.

__RP_FUNCTION uint __rp_divide_up(uint count, uint size) { return (count - 1) / size + 1; }

__RP_FUNCTION __rp_extent __rp_extent_of(const global __rp_record* record, __rp_head head) {
  if (head.kind & __RP_SHAPED) return record->extent;
  const __rp_extent plain = {{head.items, 1, 1}, {__rp_group_size(head), 1, 1}, {0, 0, 0}};
  return plain;
}

__RP_FUNCTION ulong __rp_count_items(const global __rp_record* record, __rp_head head) {
  if (head.items != UINT_MAX) return head.items;
  const __rp_extent extent = __rp_extent_of(record, head);
  return (ulong)extent.items[0] * extent.items[1] * extent.items[2];
}

__RP_FUNCTION ulong __rp_count_groups(const private __rp_extent* extent) {
  return (ulong)__rp_divide_up(extent->items[0], extent->group[0]) *
         __rp_divide_up(extent->items[1], extent->group[1]) * __rp_divide_up(extent->items[2], extent->group[2]);
}

// The size of the last group in the far corner, which is smaller than the rest if the groups are not uniform.
__RP_FUNCTION uint __rp_smallest_group(const private __rp_extent* extent) {
  return ((extent->items[0] - 1) % extent->group[0] + 1) * ((extent->items[1] - 1) % extent->group[1] + 1) *
         ((extent->items[2] - 1) % extent->group[2] + 1);
}

// Whether a group of this size can be a team: a part of the executor's own group, with a barrier of its own, or
// on a CPU one loop for each region between barriers.
__RP_FUNCTION bool __rp_fits_team(uint size, uint localBytes) {
  if (size > __RP_LARGEST_TEAM || localBytes > __RP_POOL_BYTES) return false;
  return __RP_SERIAL || (__RP_TEAMS ? size <= __RP_WARP || size % __RP_WARP == 0 : size == __RP_LANES);
}

// Uniform, as programs that name no local size tend to assume, and a power of two if a useful one divides.
__RP_FUNCTION uint __rp_choose_group(uint items, uint most) {
  const uint power = min(items & -items, 1U << (31 - clz(most)));
  if (power >= 32) return power;
  uint size = min(items, most);
  while (items % size) --size;
  return size;
}

// Takes a group of exactly `size` work-items, a power of two, if one divides the range.
__RP_FUNCTION bool __rp_try_group_size(private __rp_extent* extent, uint size) {
  const uint x = extent->group[0] = min(extent->items[0] & -extent->items[0], size);
  const uint y = extent->group[1] = min(extent->items[1] & -extent->items[1], size / x);
  const uint z = extent->group[2] = min(extent->items[2] & -extent->items[2], size / (x * y));
  return x * y * z == size;
}

__RP_FUNCTION void __rp_choose_groups(private __rp_extent* extent, uint entry) {
  // Where the driver compiles an entry's own kernel again for each group size, three sizes serve every range.
  if (__RP_FEW_GROUP_SIZES && (__rp_traits[entry] & __RP_ISOLATED)) {
    if (__RP_USUAL_GROUP >= 256 && __rp_try_group_size(extent, 256)) return;
    if (__RP_USUAL_GROUP >= 16 && __rp_try_group_size(extent, 16)) return;
    extent->group[0] = extent->group[1] = extent->group[2] = 1;
    return;
  }
  extent->group[0] = __rp_choose_group(extent->items[0], __RP_USUAL_GROUP);
  extent->group[1] = __rp_choose_group(extent->items[1], __RP_USUAL_GROUP / extent->group[0]);
  extent->group[2] = __rp_choose_group(extent->items[2], __RP_USUAL_GROUP / (extent->group[0] * extent->group[1]));
}

// Fills in the extent if it is needed, and returns the head without a successor. A group of 0 is chosen here.
__RP_FUNCTION __rp_head __rp_describe(global __rp_record* record, uint entry, uint dimensions, __rp_extent extent,
                                      uint localBytes) {
  const uint traits = __rp_traits[entry] & __RP_ALL_TRAITS;
  if (!(traits & (__RP_COOPERATIVE | __RP_ISOLATED | __RP_USES_GROUPS))) {
    extent.group[0] = extent.group[1] = extent.group[2] = 1;
  } else if (extent.group[0] == 0) {
    __rp_choose_groups(&extent, entry);
  }
  const uint size = extent.group[0] * extent.group[1] * extent.group[2];
  __rp_head head;
  head.kind = entry | dimensions << __RP_DIMENSIONS_SHIFT;
  head.items = min((ulong)extent.items[0] * extent.items[1] * extent.items[2], (ulong)UINT_MAX);
  head.group = size | (localBytes + 127) / 128 << 16;
  head.successor = 0;
  if (dimensions > 1 || extent.offset[0] != 0) {
    head.kind |= __RP_SHAPED;
    record->extent = extent;
  } else if ((traits & __RP_LIGHT) && head.items <= __RP_LANES) {
    head.kind |= __RP_SMALL;
  }
  const bool inTeam = __rp_fits_team(size, __rp_local_bytes(head)) && __rp_smallest_group(&extent) == size;
  if (!(traits & (__RP_USES_RUNTIME | __RP_ISOLATED)) && (!(traits & __RP_COOPERATIVE) || inTeam)) {
    head.kind |= __RP_IN_LINE;
  }
  return head;
}
