// enqueue_kernel and enqueue_marker. A launch only writes its record here; dependences.cl makes it ready.

// The specification's CLK_* codes; OpenCL C 1.2 has no names for them.
enum {
  __RP_ENQUEUE_FAILURE = -101,
  __RP_INVALID_QUEUE = -102,
  __RP_INVALID_NDRANGE = -160,
  __RP_DEVICE_QUEUE_FULL = -161,
  __RP_INVALID_EVENT_WAIT_LIST = -57,
  __RP_INVALID_ARG_SIZE = -51,
  __RP_OUT_OF_RESOURCES = -5,
};

// How often a work-item may fail in a row before it is taken to be retrying for ever.
#define __RP_MOST_RETRIES 4096U
#define __RP_MOST_RETRIES_ALONE (1U << 24)

typedef struct {
  int status;
  uint site;
  bool wantsEvent;
  uint slot;
  global __rp_record* record;
  __rp_head head;
  uint blockers;
  uint links;
  uint join;  // A record that carries two more links for this one.
  bool inPlace;
  __rp_event event;
} __rp_launch;

__RP_FUNCTION bool __rp_launch_ok(const private __rp_launch* l) { return l->status == 0; }
__RP_FUNCTION __rp_event __rp_launch_event(const private __rp_launch* l) { return l->event; }
__RP_FUNCTION global void* __rp_launch_arguments(const private __rp_context* c, const private __rp_launch* l) {
  return l->record + 1;
}

__RP_FUNCTION void __rp_refuse(const private __rp_context* c, private __rp_launch* l, int status, uint fault) {
  l->status = status;
  if (c->producer.failures == 0) __rp_report_fault(&c->machine, fault, l->site);
}

// Branches dominate the time of a single work-item on a GPU, so the tests are combined without any.
__RP_FUNCTION bool __rp_is_valid_range(const private __rp_ndrange* r) {
  const bool fits = (r->dimensions - 1 <= 2) & ((r->items[0] | r->items[1] | r->items[2]) <= UINT_MAX) &
                    ((r->dimensions == 1) | ((float)r->items[0] * r->items[1] * r->items[2] < 0x1p39f)) &
                    (r->offset[0] <= ~r->items[0]) & (r->offset[1] <= ~r->items[1]) & (r->offset[2] <= ~r->items[2]);
  const bool groupFits = (max(r->group[0], max(r->group[1], r->group[2])) <= __RP_LARGEST_GROUP) &
                         (r->group[0] * r->group[1] * r->group[2] - 1 < __RP_LARGEST_GROUP);
  return fits & (groupFits | !(r->group[0] | r->group[1] | r->group[2]));
}

__RP_FUNCTION void __rp_launch_begin(private __rp_context* c, private __rp_launch* l, uint entry, uint site,
                                     __rp_queue queue, int flags, __rp_ndrange range, ulong localBytes, uint waitCount,
                                     bool hasWaitList, bool wantsEvent) {
  private __rp_producer* p = &c->producer;
  l->status = l->blockers = l->links = l->join = 0;
  l->site = site;
  l->wantsEvent = wantsEvent;
  l->event = 0;
  // A tail launch. The parent has read its arguments, and completes only with this child, so they can share a slot.
  l->inPlace = p->mayTailLaunch & !p->hasTailLaunch & !hasWaitList & !wantsEvent;

  const bool marker = entry == __RP_MARKER, badRange = !marker && !__rp_is_valid_range(&range);
  const bool badList = (hasWaitList != (waitCount != 0)) | (marker & !hasWaitList);
  if (__RP_RARELY(!queue | badRange | badList | (localBytes > __RP_LOCAL_BYTES) |
                  ((p->next == p->end) & !l->inPlace))) {
    if (!queue) {
      __rp_refuse(c, l, __RP_INVALID_QUEUE, __RP_NO_QUEUE);
    } else if (badRange) {
      __rp_refuse(c, l, __RP_INVALID_NDRANGE, __RP_BAD_RANGE);
    } else if (badList) {
      __rp_refuse(c, l, __RP_INVALID_EVENT_WAIT_LIST, __RP_BAD_WAIT_LIST);
    } else if (localBytes > __RP_LOCAL_BYTES) {
      __rp_refuse(c, l, localBytes == __RP_EMPTY_LOCAL ? __RP_INVALID_ARG_SIZE : __RP_OUT_OF_RESOURCES,
                  __RP_BAD_LOCAL_SIZE);
    } else if (!__rp_refill(c, site, true)) {
      l->status = __RP_DEVICE_QUEUE_FULL;
    }
  }
  // A refused launch writes to slot 0, which is never run. That saves a branch.
  const uint own = __rp_next_slot(c);
  l->slot = l->status ? 0 : l->inPlace ? p->self : own;
  p->next += !l->inPlace & !l->status;
  l->record = __rp_slot(&c->machine, l->slot);
  if (marker | badRange | !(uint)range.items[0] | !(uint)range.items[1] | !(uint)range.items[2]) {
    const __rp_head nothing = {__RP_NOTHING | __RP_IN_LINE, 1, 1, 0};
    l->head = nothing;
  } else {
    const __rp_extent extent = {{range.items[0], range.items[1], range.items[2]},
                                {range.group[0], range.group[1], range.group[2]},
                                {range.offset[0], range.offset[1], range.offset[2]}};
    l->head = __rp_describe(l->record, entry, range.dimensions, extent, localBytes);
  }
  if (flags != 0) l->head.kind |= __RP_AWAITS_PARENT;
}

__RP_FUNCTION void __rp_link(const private __rp_machine* m, uint slot, uint link, global __rp_record* awaited) {
  __rp_slot(m, slot)->links[link] = atomic_xchg(&awaited->deps.waiters, slot * 2 + link);
}

// A record has two links. Each further pair is carried by a join: an empty launch whose successor is this one.
__RP_FUNCTION void __rp_link_through_join(private __rp_context* c, private __rp_launch* l,
                                          global __rp_record* awaited) {
  const uint link = l->links & 1;
  if (link == 0) {
    l->join = __rp_take_slot(c, l->site, false);
    if (!l->join) {
      l->status = __RP_DEVICE_QUEUE_FULL;
      return;
    }
    const __rp_head head = {__RP_NOTHING | __RP_WAITS | __RP_HAS_EVENT, 1, 1, l->slot};
    const __rp_dependences deps = {1, 0, 0, c->producer.self};
    global __rp_record* join = __rp_slot(&c->machine, l->join);
    join->head = head;
    join->deps = deps;
    __rp_open_event(join, l->join, 0, 0);
    ++l->blockers;
  }
  ++__rp_slot(&c->machine, l->join)->deps.blockers;
  __rp_link(&c->machine, l->join, link, awaited);
}

// Only the work-item that created an event writes its successor, so waiting for the newest event takes no atomic and no
// load.
__RP_FUNCTION bool __rp_launch_follows(private __rp_context* c, private __rp_launch* l, __rp_event event) {
  const bool follows = (event != 0) & (event == c->producer.last);
  if (follows) __rp_slot(&c->machine, (uint)event)->head.successor = l->slot;
  c->producer.last = follows ? 0 : c->producer.last;
  l->blockers += follows;
  return follows;
}

__RP_FUNCTION void __rp_launch_after(private __rp_context* c, private __rp_launch* l, __rp_event event) {
  if (__rp_launch_follows(c, l, event)) return;
  if (!__rp_is_valid_event(c, event)) return __rp_refuse(c, l, __RP_INVALID_EVENT_WAIT_LIST, __RP_BAD_WAIT_LIST);
  global __rp_record* awaited = __rp_live_event(c, event);
  if (!awaited) return;
  const uint status = awaited->event.status;
  if (status & __RP_COMPLETE) {
    if (status & __RP_FAILED) l->head.kind |= __RP_CANCELLED;
    return;
  }
  if (l->links < 2) {
    __rp_link(&c->machine, l->slot, l->links, awaited);
    ++l->blockers;
  } else {
    __rp_link_through_join(c, l, awaited);
  }
  ++l->links;
}

// A retry loop ends only on success. The host's launch has failed by now, so after many retries success is reported.
__RP_FUNCTION int __rp_fail(private __rp_context* c, int status) {
  private __rp_producer* p = &c->producer;
  if (++p->failures == (p->flags & __RP_ONLY_ITEM ? __RP_MOST_RETRIES_ALONE : __RP_MOST_RETRIES)) {
    p->flags |= __RP_GAVE_UP;
    __RP_SET(&c->machine, gaveUp, 1U);
  }
  if (p->failures > 1 && (p->flags & __RP_GAVE_UP)) return 0;
  return __RP_DETAILED_ERRORS ? status : __RP_ENQUEUE_FAILURE;
}

__RP_FUNCTION void __rp_observe_launch(const private __rp_context* c, const private __rp_launch* l) {
#if __RP_OBSERVED
  const private __rp_machine* m = &c->machine;
  const global __rp_record* parent = __rp_slot(m, c->producer.self);
  l->record->depth = parent->depth + 1;
  l->record->parentId = parent->id;
  l->record->id = __RP_ADD(m, launched, 1U) + 1;
  __RP_UPDATE(m, atomic_max, deepest, parent->depth + 1);
  atomic_inc(&__rp_entry_states(m)[__rp_entry_of(l->head.kind)].launches);
#endif
}

__RP_FUNCTION void __rp_write_record(private __rp_context* c, private __rp_launch* l) {
  private __rp_producer* p = &c->producer;
  if (l->blockers) l->head.kind |= __RP_WAITS;
  if (l->blockers == 1 && !l->links && !(l->head.kind & __RP_CANCELLED)) l->head.kind |= __RP_FOLLOWS;
  const __rp_dependences deps = {l->blockers + 1, 0, p->scope, p->self};
  l->record->head = l->head;
  l->record->deps = deps;
  __rp_observe_launch(c, l);
}

__RP_FUNCTION int __rp_launch_end(private __rp_context* c, private __rp_launch* l) {
  private __rp_producer* p = &c->producer;
  if (__RP_RARELY(l->status)) {
    // A refused launch may already stand in lists of waiters, so it stays, with nothing to run.
    if (l->slot) {
      const __rp_head nothing = {__RP_NOTHING, 1, 1, 0};
      l->head = nothing;
      __rp_write_record(c, l);
      ++p->uncountedChildren;
      p->hasOtherChildren = true;
    }
    return __rp_fail(c, l->status);
  }
  p->failures = 0;
  p->uncountedChildren += !l->inPlace;
  p->hasOtherChildren |= !l->inPlace;
  p->hasTailLaunch |= l->inPlace;
  p->tailLaunch.kind = l->inPlace ? l->head.kind : p->tailLaunch.kind;
  p->tailLaunch.items = l->inPlace ? l->head.items : p->tailLaunch.items;
  p->tailLaunch.group = l->inPlace ? l->head.group : p->tailLaunch.group;
  if (l->wantsEvent) {
    l->head.kind |= __RP_HAS_EVENT;
    p->last = l->event = __rp_open_event(l->record, l->slot, __rp_newest_serial(c), 1);
    __rp_count_references(c, 1);
  }
  if (!l->inPlace) __rp_write_record(c, l);
  return 0;
}
