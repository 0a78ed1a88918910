// A record's turn comes when the one before it has ended. Lanes decode it first, and wait only before they touch memory.

enum { __RP_HAS_TURN, __RP_AFTER_GROUP, __RP_AFTER_GRID };

typedef struct {
  uint comes;
  uint arrivals;  // At the grid barrier, once the turn has come.
  global uint* counter;
} __rp_turn;

// Between a record that `last` of the work-groups shared, and one that `next` will.
__RP_FUNCTION void __rp_pass_turn(const private __rp_machine* m, private __rp_turn* turn, uint last, uint next) {
  turn->comes = __RP_AFTER_GROUP;
#if __RP_RESIDENT
  if ((last | next) == 1) return;
  turn->comes = __RP_AFTER_GRID;
  turn->arrivals += last;
  if (m->rank >= last) return;
  __rp_group_barrier();
  if (m->lane == 0) __rp_increment_release(turn->counter);
#endif
}

__RP_FUNCTION void __rp_await_turn(const private __rp_machine* m, __rp_turn turn) {
#if __RP_RESIDENT
  if (turn.comes == __RP_AFTER_GRID && m->lane == 0) __rp_await(turn.counter, turn.arrivals);
#endif
  if (turn.comes != __RP_HAS_TURN) __rp_group_barrier();
}

// For a number below 2^31.
__RP_FUNCTION uint __rp_divide_by(uint number, uint multiplier, uint shift) {
  return mul_hi(2 * number, multiplier) >> (shift & 0xff);
}

// A unit's place in a range that has so many in a row and in a column.
__RP_FUNCTION uint3 __rp_locate(uint index, const local uint4* record, uint across, uint down) {
  const uint4 units = record[__RP_WORD_UNITS / 4];
  const uint row = __rp_divide_by(index, units.z, units.w);
  const uint layer = __rp_divide_by(row, record[__RP_WORD_COLUMN_DIVISOR / 4].w, units.w >> 8);
  return (uint3)(index - row * across, row - layer * down, layer);
}

// For numbers below 2^13, where half a unit outweighs any rounding.
__RP_FUNCTION uint __rp_divide_small(uint number, uint size) { return native_divide(number + 0.5f, (float)size); }

__RP_FUNCTION void __rp_read_range(private __rp_context* c, const local uint4* record, bool isRow) {
  const uint4 items = record[__RP_WORD_ITEMS / 4], group = record[__RP_WORD_GROUP / 4];
  const uint4 offset = record[__RP_WORD_OFFSET / 4];
  const __rp_extent extent = {{items.x, items.y, items.z}, {group.x, group.y, group.z}, {offset.x, offset.y, offset.z}};
  c->dimensions = offset.w;
  c->extent = extent;
  if (isRow) __rp_set_plain_range(c, items.x, group.x);
}

__RP_FUNCTION void __rp_set_unit(private __rp_context* c, const local uint4* record, uint index, bool isRow) {
  const uint3 item = isRow ? (uint3)(index, 0, 0) : __rp_locate(index, record, c->extent.items[0], c->extent.items[1]);
  __rp_set_id(c, 0, item.x);
  __rp_set_id(c, 1, item.y);
  __rp_set_id(c, 2, item.z);
}
