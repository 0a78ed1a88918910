// How a running work-item gets slots. It claims them in growing chunks, so that few launches cost an atomic.
// Nothing is freed while user code runs, and nothing is claimed during a RESOLVE step.

#define __RP_LARGEST_CHUNK 256U

// See drain.cl.
#if __RP_DRAINS && __RP_SERIAL
__RP_OUT_OF_LINE void __rp_drain(__rp_machine m, uint producer);
#elif __RP_DRAINS
#define __RP_PRODUCER_DONE (~0U)
__RP_FUNCTION void __rp_drain(__rp_machine m, uint producer) {
  volatile local uint* request = &m.schedule->plan.drainRequest;
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  *request = producer;
  while (*request) __RP_SPIN();
  mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
#endif

__RP_FUNCTION bool __rp_claim_chunk(private __rp_context* c) {
  const private __rp_machine* m = &c->machine;
  private __rp_producer* p = &c->producer;
  const uint size = p->flags & __RP_ONLY_ITEM ? __RP_LARGEST_CHUNK : clamp(p->claimed, 1U, __RP_LARGEST_CHUNK / 8);
  p->ringEnd = __RP_STEP(m, ringEnd);
  p->fresh = __RP_STEP(m, fresh);
  p->next = __RP_ADD(m, taken, size);
  const int left = p->ringEnd + (m->capacity - p->fresh) - p->next;
  p->end = p->next + clamp(left, 0, (int)size);
  p->claimed = min(p->claimed + size, __RP_LARGEST_CHUNK);
  return left > 0;
}

// Adds the work-item's children to their scope's count, in one atomic. This must precede the end of any of them.
__RP_FUNCTION void __rp_count_children(private __rp_context* c) {
  private __rp_producer* p = &c->producer;
  if (__RP_ANY_EVENTS && p->scope && p->uncountedChildren)
    __rp_add(&c->machine, &__rp_slot(&c->machine, p->scope)->event.open, p->uncountedChildren);
  p->uncountedChildren = 0;
}

// Returns false if the budget has run out. The only running work-item may first wait while its children run.
__RP_FUNCTION bool __rp_refill(private __rp_context* c, uint site, bool mayDrain) {
  private __rp_producer* p = &c->producer;
  if (p->flags & __RP_OUT_OF_SLOTS) return false;
#pragma unroll 1
  while (!__rp_claim_chunk(c)) {
#if __RP_DRAINS
    if (mayDrain && (p->flags & __RP_ONLY_ITEM) && c->machine.alone) {
      __rp_count_children(c);
      __rp_drain(c->machine, p->self);
      p->last = 0;
      mayDrain = false;
      continue;
    }
#endif
    __RP_UPDATE(&c->machine, __RP_FIRST, exhausted, site << __RP_FAULT_BITS | __RP_EXHAUSTED);
    p->flags |= __RP_OUT_OF_SLOTS;
    return false;
  }
  return true;
}

__RP_FUNCTION uint __rp_next_slot(const private __rp_context* c) {
  return __rp_slot_at(&c->machine, c->producer.next, c->producer.ringEnd, c->producer.fresh);
}

// Returns 0 if the budget has run out.
__RP_FUNCTION uint __rp_take_slot(private __rp_context* c, uint site, bool mayDrain) {
  if (__RP_RARELY(c->producer.next == c->producer.end) && !__rp_refill(c, site, mayDrain)) return 0;
  const uint slot = __rp_next_slot(c);
  ++c->producer.next;
  return slot;
}

// Never 0, and different for each use of a slot.
__RP_FUNCTION uint __rp_newest_serial(const private __rp_context* c) { return c->producer.next | 1U << 31; }

__RP_FUNCTION void __rp_begin_producing(private __rp_context* c) {
  private __rp_producer* p = &c->producer;
  p->next = p->end = p->claimed = p->ringEnd = p->fresh = p->failures = 0;
  p->last = 0;
  p->mayTailLaunch = p->hasOtherChildren = p->hasTailLaunch = false;
  p->tailLaunch.kind = p->tailLaunch.items = p->tailLaunch.group = p->tailLaunch.successor = 0;
  p->flags = __RP_STEP(&c->machine, flags);
}

__RP_FUNCTION void __rp_end_producing(private __rp_context* c) {
  private __rp_producer* p = &c->producer;
  __rp_count_children(c);
  if (p->flags & __RP_ONLY_ITEM) {
    // Nobody has claimed slots since, so the rest can go back.
    if (p->next != p->end) __RP_SET(&c->machine, taken, p->next);
    return;
  }
  for (; p->next != p->end; ++p->next) __rp_slot(&c->machine, __rp_next_slot(c))->head.kind = __RP_UNUSED;
}

__RP_FUNCTION void __rp_produce_for(private __rp_context* c, uint slot, const global __rp_record* record, uint kind) {
  __rp_count_children(c);
  c->producer.self = slot;
  if (__RP_ANY_EVENTS) c->producer.scope = kind & __RP_HAS_EVENT ? slot : record->deps.scope;
}
