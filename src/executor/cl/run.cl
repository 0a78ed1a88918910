// The RUN step inside the executor's own work-groups.

// Dependent single work-items that one work-item runs in a row, when the window holds no other launch and when it does.
#define __RP_SOLE_HOPS 4096
#define __RP_SHARED_HOPS 8

#define __RP_ITEMS_CASE(n) \
  case n:                  \
    return __rp_run_items_##n(c, record, base, share);
#define __RP_GROUP_CASE(n) \
  case n:                  \
    return __rp_run_group_##n(c, record, runs);

__RP_FUNCTION uint __rp_run_leaf_items(private __rp_context* c, uint entry, const global __rp_record* record,
                                       ulong base, __rp_share share) {
  switch (entry) { __RP_LEAF_ITEM_ENTRIES(__RP_ITEMS_CASE) }
  return share.first + share.stride;
}

__RP_FUNCTION uint __rp_run_parent_items(private __rp_context* c, uint entry, const global __rp_record* record,
                                         ulong base, __rp_share share) {
  switch (entry) { __RP_PARENT_ITEM_ENTRIES(__RP_ITEMS_CASE) }
  return share.first + share.stride;
}

__RP_FUNCTION void __rp_run_leaf_group(private __rp_context* c, uint entry, const global __rp_record* record,
                                       bool runs) {
  switch (entry) { __RP_LEAF_GROUP_ENTRIES(__RP_GROUP_CASE) }
}

__RP_FUNCTION void __rp_run_parent_group(private __rp_context* c, uint entry, const global __rp_record* record,
                                         bool runs) {
  switch (entry) { __RP_PARENT_GROUP_ENTRIES(__RP_GROUP_CASE) }
}

// When a launch of one work-item returns, it has ended. If its only child is another such parent, that runs at once.
__RP_FUNCTION uint __rp_run_parent(private __rp_context* c, uint slot, __rp_head head, ulong base, __rp_share share) {
  global __rp_record* record = __rp_slot(&c->machine, slot);
  private __rp_producer* p = &c->producer;
  const uint kept = head.kind & (__RP_HAS_EVENT | __RP_PARENT);
  __rp_produce_for(c, slot, record, head.kind);
  p->lone = head.items == 1 && !__RP_TIMED && !__RP_OBSERVED && !(p->flags & __RP_CLOSED);
  uint hops = p->flags & __RP_SOLE ? __RP_SOLE_HOPS : __RP_MODE == __RP_WAVES_MODE ? 0 : __RP_SHARED_HOPS;
  for (;;) {
    p->siblings = p->respawn = false;
    __rp_enter(c, record, head);
    const uint next = __rp_run_parent_items(c, __rp_entry_of(head.kind), record, base, share);
    if (!p->respawn) return next;
    head = p->heir;
    const uint traits = __rp_traits[__rp_entry_of(head.kind)] & (__RP_USES_RUNTIME | __RP_COOPERATIVE | __RP_ISOLATED);
    if (p->siblings || head.items != 1 || traits != __RP_USES_RUNTIME || hops-- == 0) {
      record->head.kind = head.kind | kept | __RP_RESPAWNED;
      record->head.items = head.items;
      record->head.group = head.group;
      return next;
    }
  }
}

__RP_FUNCTION void __rp_run_items(private __rp_context* c, bool parents) {
  const private __rp_machine* m = &c->machine;
  const __rp_share all = __rp_share_items(m, __RP_STEP(m, members), __rp_window_units(m));
  __rp_piece piece = {0};
  for (uint unit = all.first; unit < all.end;) {
    piece = __RP_SERIAL && unit != all.first ? __rp_piece_in(m, piece.cell + 1) : __rp_piece_at(m, unit);
    const global __rp_record* record = __rp_slot(m, piece.slot);
    const __rp_head head = __rp_head_of(record);
    const ulong base = __rp_count_items(record, head) - piece.later;
    const __rp_share share = {unit - piece.first, min(piece.end, all.end) - piece.first, all.stride};
    if (parents) {
      unit = piece.first + __rp_run_parent(c, piece.slot, head, base, share);
    } else {
      __rp_enter(c, record, head);
      unit = piece.first + __rp_run_leaf_items(c, __rp_entry_of(head.kind), record, base, share);
    }
  }
}

__RP_FUNCTION void __rp_run_groups(private __rp_context* c, bool parents) {
  const private __rp_machine* m = &c->machine;
  const uint pass = __RP_STEP(m, key);
  uint lane;
  __rp_share share = __rp_share_groups(c, __RP_STEP(m, members), __rp_key_size(pass), __RP_STEP(m, localBytes), &lane);
  share.end = __rp_window_units(m);
  for (uint unit = share.first; unit < share.end; unit += share.stride) {
    const uint key = __rp_seat_window_group(c, unit);
    if (key >> 16 != pass >> 16 || key < pass) {
      if (lane == 0) __rp_leave_for_later(m, key);
      continue;
    }
    __rp_seat_lane(c, lane);
    const global __rp_record* record = __rp_slot(m, c->producer.self);
    if (parents) {
      __rp_run_parent_group(c, __rp_entry_of(key), record, true);
    } else {
      __rp_run_leaf_group(c, __rp_entry_of(key), record, true);
    }
    // The next group has the same local memory.
    if (unit + share.stride < share.end) __rp_meet_team(c);
  }
}

__RP_FUNCTION void __rp_run(__rp_machine m, bool parents) {
  __rp_context c;
  __rp_open_on(&c, &m);
  __rp_log_window(&m, __rp_share_items(&m, __RP_STEP(&m, members), __rp_window_endings(&m)));
  if (parents) __rp_begin_producing(&c);
  if (__RP_POOL_BYTES && (__RP_STEP(&m, list) & 1)) {
    __rp_run_groups(&c, parents);
  } else {
    __rp_run_items(&c, parents);
  }
  if (parents) __rp_end_producing(&c);
}
