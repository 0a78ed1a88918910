// Gives a context the ND-range and the ids of one work-item of a launch, and shares work-items out among lanes.

__RP_FUNCTION void __rp_load_range(private __rp_context* c, const global __rp_record* record, __rp_head head) {
  c->dimensions = head.kind >> __RP_DIMENSIONS_SHIFT & 3;
  c->extent = __rp_extent_of(record, head);
}

// The same for a record that is known not to be shaped, so that the unused dimensions fold away.
__RP_FUNCTION void __rp_set_plain_range(private __rp_context* c, uint items, uint group) {
  const __rp_extent plain = {{items, 1, 1}, {group, 1, 1}, {0, 0, 0}};
  c->dimensions = 1;
  c->extent = plain;
}

__RP_FUNCTION bool __rp_is_plain(const private __rp_context* c) { return c->dimensions == 1 && !c->extent.offset[0]; }

__RP_FUNCTION void __rp_set_id(private __rp_context* c, uint d, uint item) {
  c->item[d] = item;
  c->groupId[d] = item / c->extent.group[d];
  c->localId[d] = item % c->extent.group[d];
}

// By its index in the whole range. What an entry never asks for is never computed.
__RP_FUNCTION void __rp_set_item(private __rp_context* c, ulong index) {
  uint x = index, y = 0, z = 0;
  if (c->dimensions > 1) {
    const ulong row = index / c->extent.items[0];
    x = index - row * c->extent.items[0];
    y = row;
    if (c->dimensions > 2) {
      z = row / c->extent.items[1];
      y = row - (ulong)z * c->extent.items[1];
    }
  }
  __rp_set_id(c, 0, x);
  __rp_set_id(c, 1, y);
  __rp_set_id(c, 2, z);
}

// Returns the size of this group, which is smaller at the edges of a non-uniform range.
__RP_FUNCTION uint __rp_set_group(private __rp_context* c, ulong index) {
  c->groupId[0] = index, c->groupId[1] = c->groupId[2] = 0;
  if (c->dimensions > 1) {
    const uint across = __rp_get_num_groups(c, 0), down = __rp_get_num_groups(c, 1);
    const ulong row = index / across;
    c->groupId[0] = index - row * across;
    c->groupId[2] = row / down;
    c->groupId[1] = row - (ulong)c->groupId[2] * down;
  }
  return __rp_get_local_size(c, 0) * __rp_get_local_size(c, 1) * __rp_get_local_size(c, 2);
}

__RP_FUNCTION void __rp_set_local_id(private __rp_context* c, uint lane) {
  c->localId[0] = lane, c->localId[1] = c->localId[2] = 0;
  if (c->dimensions > 1) {
    const uint across = __rp_get_local_size(c, 0), down = __rp_get_local_size(c, 1);
    const uint row = lane / across;
    c->localId[0] = lane - row * across;
    c->localId[2] = row / down;
    c->localId[1] = row - c->localId[2] * down;
  }
  c->item[0] = c->groupId[0] * c->extent.group[0] + c->localId[0];
  c->item[1] = c->groupId[1] * c->extent.group[1] + c->localId[1];
  c->item[2] = c->groupId[2] * c->extent.group[2] + c->localId[2];
  c->producer.failures = 0;
}

// A work-item's part of some units of work: first, first + stride, and so on below end.
typedef struct {
  uint first, end, stride;
} __rp_share;

__RP_FUNCTION uint __rp_beyond(__rp_share share) {
  return share.first + __rp_divide_up(share.end - share.first, share.stride) * share.stride;
}

// See pipeline.cl.
#define __RP_PIPELINE_TEAMS 4U
#define __RP_PIPELINE_LANES (__RP_LANES / __RP_PIPELINE_TEAMS)

// Up to here, an id plus a typical index fits in an int.
#define __RP_SMALL_IDS (1U << 28)

// On a CPU each group gets one contiguous block. On a GPU adjacent lanes get adjacent work-items, spread over as many
// groups as can be given a full warp.
__RP_FUNCTION __rp_share __rp_share_items(const private __rp_machine* m, uint members, uint items) {
  if (members == 1) {
    const __rp_share all = {m->lane, items, m->lanes};
    return all;
  }
#if __RP_SERIAL
  const __rp_share share = {(ulong)items * m->rank / members, (ulong)items * (m->rank + 1) / members, 1};
#else
  const uint width =
      items >= members * __RP_LANES ? __RP_LANES : __rp_divide_up(items, members * __RP_WARP) * __RP_WARP;
  const __rp_share share = {m->lane < width ? m->rank * width + m->lane : items, items, members * width};
#endif
  return share;
}
