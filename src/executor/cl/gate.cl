// The barrier between two launches of a chain on the resident grid. It has two halves, and between them a work-item
// fetches what the next launch needs: after the wait, its cache would be empty.

#if __RP_RESIDENT
__RP_FUNCTION void __rp_await(volatile global uint* counter, uint target) {
  while ((int)(__rp_load_acquire(counter) - target) < 0) {
  }
}
#endif

__RP_FUNCTION void __rp_reach_gate(private __rp_context* c, uint members) {
#if __RP_RESIDENT
  __rp_meet();
  if (c->machine.lane == 0) __rp_increment_release(&c->machine.control->grid.barrier);
  c->arrivals += members;
  c->gated = true;
#endif
}

__RP_FUNCTION void __rp_pass_gate(private __rp_context* c) {
#if __RP_RESIDENT
  if (!c->gated) return;
  if (c->machine.lane == 0) __rp_await(&c->machine.control->grid.barrier, c->arrivals);
  __rp_meet();
  c->gated = false;
#endif
}
