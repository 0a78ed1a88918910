// How a running work-item gets slots. It claims them in growing chunks, so that few launches cost an atomic.
// Nothing is freed while user code runs, and nothing is claimed while records are settled.

#define __RP_LARGEST_CHUNK 256U

#if __RP_DRAINS
static void __rp_drain(__rp_machine m, uint producer);
#endif

__RP_FUNCTION bool __rp_claim_chunk(private __rp_context* c) {
  const private __rp_machine* m = &c->machine;
  private __rp_producer* p = &c->producer;
  const uint size = clamp(p->claimed, 1U, p->flags & __RP_SOLE ? __RP_LARGEST_CHUNK : __RP_LARGEST_CHUNK / 8);
  p->ringEnd = __RP_STEP(m, ringEnd);
  p->fresh = __RP_STEP(m, fresh);
  p->next = __RP_ADD(m, taken, size);
  const int left = p->ringEnd + (m->capacity - p->fresh) - p->next;
  p->end = p->next + clamp(left, 0, (int)size);
  p->claimed = min(p->claimed + size, __RP_LARGEST_CHUNK);
  return left > 0;
}

// Returns 0 if the budget has run out. A producer that is the only running work-item may first run what it has made.
__RP_FUNCTION uint __rp_take_slot(private __rp_context* c, uint site, bool mayDrain) {
  private __rp_producer* p = &c->producer;
  if (__builtin_expect(p->next == p->end, 0)) {
    if (p->flags & __RP_CLOSED) return 0;
    bool found = __rp_claim_chunk(c);
#if __RP_DRAINS
    if (!found && mayDrain && (p->flags & __RP_SOLE) && c->machine.alone) {
      __rp_drain(c->machine, p->self);
      p->last = 0;
      found = __rp_claim_chunk(c);
    }
#endif
    if (!found) {
      __RP_UPDATE(&c->machine, __RP_FIRST, exhausted, site << __RP_FAULT_BITS | __RP_EXHAUSTED);
      p->flags |= __RP_CLOSED;
      return 0;
    }
  }
  return __rp_slot_at(&c->machine, p->next++, p->ringEnd, p->fresh);
}

// Never 0, and different for each use of a slot.
__RP_FUNCTION uint __rp_newest_serial(const private __rp_context* c) { return c->producer.next | 1U << 31; }

__RP_FUNCTION void __rp_begin_producing(private __rp_context* c) {
  const __rp_producer idle = {0};
  c->producer = idle;
  c->producer.flags = __RP_STEP(&c->machine, flags);
}

__RP_FUNCTION void __rp_end_producing(private __rp_context* c) {
  private __rp_producer* p = &c->producer;
  for (; p->next != p->end; ++p->next) {
    __rp_slot(&c->machine, __rp_slot_at(&c->machine, p->next, p->ringEnd, p->fresh))->head.kind = __RP_UNUSED;
  }
}

__RP_FUNCTION void __rp_produce_for(private __rp_context* c, uint slot, const global __rp_record* record, uint kind) {
  c->producer.self = slot;
  c->producer.scope = kind & __RP_HAS_EVENT ? slot : record->ties.scope;
}
