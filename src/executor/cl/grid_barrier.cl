// The barrier between two launches of a chain on the resident grid. It is split into an arrive and a wait, and
// between them a lane fetches what the next launch needs: after the wait, its cache would be empty.

#if __RP_RESIDENT
__RP_FUNCTION void __rp_await(volatile global uint* counter, uint target) {
  while ((int)(__rp_load_acquire(counter) - target) < 0) {
  }
}
#endif

__RP_FUNCTION void __rp_grid_barrier_arrive(private __rp_context* c, uint members) {
#if __RP_RESIDENT
  __rp_group_barrier();
  if (c->machine.lane == 0) __rp_increment_release(&c->machine.control->grid.barrier);
  c->arrivals += members;
  c->gridBarrierPending = true;
#endif
}

__RP_FUNCTION void __rp_grid_barrier_wait(private __rp_context* c) {
#if __RP_RESIDENT
  if (!c->gridBarrierPending) return;
  if (c->machine.lane == 0) __rp_await(&c->machine.control->grid.barrier, c->arrivals);
  __rp_group_barrier();
  c->gridBarrierPending = false;
#endif
}
