// The RUN step inside the executor's own work-groups.

// How many tail launches one lane runs in a row, if the step has no other work and if it has.
#define __RP_TAIL_LAUNCHES_ALONE 4096
#define __RP_TAIL_LAUNCHES_SHARED 8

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

// A tail launch: a launch of one work-item gives its own record to its first child. If that is its only child, and is
// a parent of one work-item too, it runs at once.
__RP_FUNCTION uint __rp_run_parent(private __rp_context* c, uint slot, __rp_head head, ulong base, __rp_share share,
                                   uint tailLaunchesLeft) {
  global __rp_record* record = __rp_slot(&c->machine, slot);
  private __rp_producer* p = &c->producer;
  const uint kept = head.kind & (__RP_HAS_EVENT | __RP_PARENT);
  __rp_produce_for(c, slot, record, head.kind);
  p->mayTailLaunch = head.items == 1 && !__RP_TIMED && !__RP_OBSERVED && !(p->flags & __RP_OUT_OF_SLOTS);
  for (;;) {
    p->hasOtherChildren = p->hasTailLaunch = false;
    __rp_load_range(c, record, head);
    const uint next = __rp_run_parent_items(c, __rp_entry_of(head.kind), record, base, share);
    if (!p->hasTailLaunch) return next;
    head = p->tailLaunch;
    const uint traits = __rp_traits[__rp_entry_of(head.kind)] & (__RP_USES_RUNTIME | __RP_COOPERATIVE | __RP_ISOLATED);
    if (p->hasOtherChildren || head.items != 1 || traits != __RP_USES_RUNTIME || tailLaunchesLeft-- == 0) {
      record->head.kind = head.kind | kept | __RP_TAIL_LAUNCH;
      record->head.items = head.items;
      record->head.group = head.group;
      return next;
    }
  }
}

__RP_FUNCTION void __rp_run_items(private __rp_context* c, bool parents) {
  const private __rp_machine* m = &c->machine;
  const __rp_share all = __rp_share_items(m, __RP_STEP(m, members), __rp_step_units(m));
  __rp_subrange part = {0};
  for (uint unit = all.first; unit < all.end;) {
    part = __RP_SERIAL && unit != all.first ? __rp_subrange_in(m, part.cell + 1) : __rp_subrange_at(m, unit);
    const global __rp_record* record = __rp_slot(m, part.slot);
    const __rp_head head = __rp_head_of(record);
    const ulong base = __rp_count_items(record, head) - part.later;
    const __rp_share share = {unit - part.first, min(part.end, all.end) - part.first, all.stride};
    if (parents) {
      const uint tailLaunches = c->producer.flags & __RP_ONLY_ITEM ? __RP_TAIL_LAUNCHES_ALONE
                                : __RP_MODE == __RP_WAVES_MODE     ? 0
                                                                   : __RP_TAIL_LAUNCHES_SHARED;
      unit = part.first + __rp_run_parent(c, part.slot, head, base, share, tailLaunches);
    } else {
      __rp_load_range(c, record, head);
      unit = part.first + __rp_run_leaf_items(c, __rp_entry_of(head.kind), record, base, share);
    }
  }
}

__RP_FUNCTION void __rp_run_groups(private __rp_context* c, bool parents) {
  const private __rp_machine* m = &c->machine;
  const uint pass = __RP_STEP(m, key);
  uint lane;
  __rp_share share = __rp_share_groups(c, __RP_STEP(m, members), __rp_key_size(pass), __RP_STEP(m, localBytes), &lane);
  share.end = __rp_step_units(m);
  for (uint unit = share.first; unit < share.end; unit += share.stride) {
    const uint key = __rp_set_step_group(c, unit);
    if (key >> 16 != pass >> 16 || key < pass) {
      if (lane == 0) __rp_defer_to_later_pass(m, key);
      continue;
    }
    __rp_set_local_id(c, lane);
    const global __rp_record* record = __rp_slot(m, c->producer.self);
    if (parents) {
      __rp_run_parent_group(c, __rp_entry_of(key), record, true);
    } else {
      __rp_run_leaf_group(c, __rp_entry_of(key), record, true);
    }
    // The next group has the same local memory.
    if (unit + share.stride < share.end) __rp_sync_team(c);
  }
}

__RP_FUNCTION void __rp_run(__rp_machine m, bool parents) {
  __rp_context c;
  __rp_init_context_on(&c, &m);
  __rp_log_step_endings(&m, __rp_share_items(&m, __RP_STEP(&m, members), __rp_step_endings(&m)));
  if (parents) __rp_begin_producing(&c);
  if (__RP_POOL_BYTES && (__RP_STEP(&m, list) & 1)) {
    __rp_run_groups(&c, parents);
  } else {
    __rp_run_items(&c, parents);
  }
  if (parents) __rp_end_producing(&c);
}
