// Runs this work-group's share of one record's launch. It follows executor/cl/entry.cl.

#if !__RP_SERIAL && !__RP_ENTRY_IN_GROUPS
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_items)(private __rp_context* c, const private __RP_ARGUMENTS* arguments,
                                                 const local uint4* record, uint members, __rp_turn turn, bool isRow) {
  const private __rp_machine* m = &c->machine;
  const uint4 units = record[__RP_WORD_UNITS / 4];
  const uint end = units.x, stride = members * units.y;
  uint first = m->lane < units.y ? m->rank * units.y + m->lane : end;
  __rp_read_range(c, record, isRow);
  __rp_await_turn(m, turn);
#if __RP_ITEMS_AT_ONCE > 1
  // With their stores put off, the loads of four work-items are in flight together.
#pragma unroll 1
  for (; first + 3 * stride < end; first += 4 * stride) {
    global __RP_STORED* to[4];
    __RP_STORED stored[4];
    c->defers = true;
#pragma unroll
    for (uint k = 0; k < 4; ++k) {
      c->storeTo = 0;
      __rp_set_unit(c, record, first + k * stride, isRow);
      __RP_CALL(c, arguments);
      to[k] = (global __RP_STORED*)c->storeTo;
      stored[k] = c->stored;
    }
    c->defers = false;
#pragma unroll
    for (uint k = 0; k < 4; ++k) {
      if (to[k]) *to[k] = stored[k];
    }
  }
#endif
#pragma unroll 1
  for (; first < end; first += stride) {
    __rp_set_unit(c, record, first, isRow);
    __RP_CALL(c, arguments);
  }
}
#endif

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_record)(const private __rp_machine* m, const local uint4* record, uint flags,
                                                  uint members, __rp_turn turn) {
  union {
    __RP_ARGUMENTS arguments;
    uint4 words[(sizeof(__RP_ARGUMENTS) + 15) / 16];
  } given;
#pragma unroll
  for (uint i = 0; i < sizeof(given.words) / 16; ++i) given.words[i] = record[__RP_WORD_PAYLOAD / 4 + i];
  __rp_context c;
  __rp_init_context_on(&c, m);

#if __RP_ENTRY_IN_TEAMS
  const uint4 units = record[__RP_WORD_UNITS / 4], group = record[__RP_WORD_GROUP / 4];
  __rp_read_range(&c, record, false);
  c.team = __RP_TEAMS ? m->lane >> (units.w >> 16) : 0;
  c.inTeam = __RP_TEAMS;
  c.teamSize = group.x * group.y * group.z;
  c.localMemory = m->pool + c.team * group.w;
  const uint lane = m->lane - (c.team << (units.w >> 16)), stride = members * units.y;
  const uint row = __rp_divide_small(lane, group.x), layer = __rp_divide_small(row, group.y);
  uint index = c.team < units.y && lane < c.teamSize ? c.team * members + m->rank : units.x;
  __rp_await_turn(m, turn);
  for (; index < units.x; index += stride) {
    const uint3 place = flags & __RP_IS_ROW ? (uint3)(index, 0, 0)
                                            : __rp_locate(index, record, __rp_get_num_groups(&c, 0), __rp_get_num_groups(&c, 1));
    c.groupId[0] = place.x, c.groupId[1] = place.y, c.groupId[2] = place.z;
    c.localId[0] = lane - row * group.x, c.localId[1] = row - layer * group.y, c.localId[2] = layer;
    c.item[0] = place.x * group.x + c.localId[0];
    c.item[1] = place.y * group.y + c.localId[1];
    c.item[2] = place.z * group.z + c.localId[2];
    __RP_OF_ENTRY(__rp_call_group)(&c, &given.arguments);
    // The next work-group has the same local memory.
    if (index + stride < units.x) __rp_sync_team(&c);
  }
#elif __RP_SERIAL
  __rp_read_range(&c, record, false);
  __rp_await_turn(m, turn);
  __RP_OF_ENTRY(__rp_call_items)(&c, &given.arguments, 0, __rp_share_items(m, members, record[__RP_WORD_UNITS / 4].x));
#else
  // A second copy of the code pays only where a work-item is little more than its ids.
  if (__RP_ITEMS_AT_ONCE > 1 && (flags & __RP_IS_ROW)) {
    __RP_OF_ENTRY(__rp_run_items)(&c, &given.arguments, record, members, turn, true);
  } else {
    __RP_OF_ENTRY(__rp_run_items)(&c, &given.arguments, record, members, turn, false);
  }
#endif
}
