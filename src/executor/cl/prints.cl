// Where a driver loses the output of more than __RP_PRINTF_CALLS calls in one launch, later calls wait here.

__RP_FUNCTION global __rp_prints* __rp_prints_after(global __rp_trace_row* trace) {
  return (global __rp_prints*)(trace + __RP_TRACE_ROWS);
}

__RP_FUNCTION global __rp_print* __rp_print_at(global __rp_prints* prints, uint at) {
  return (global __rp_print*)((global uchar*)(prints + 1) + at);
}

// The counters stop at their limits, so they never wrap.
__RP_FUNCTION global void* __rp_keep_print(const private __rp_context* c, uint site, uint bytes) {
  if (!__RP_PRINTF_CALLS || c->direct) return 0;
  global __rp_prints* prints = __rp_prints_after(c->machine.trace);
  volatile global uint *calls = &prints->calls, *kept = &prints->kept;
  if ((*calls < __RP_PRINTF_CALLS && atomic_inc(calls) < __RP_PRINTF_CALLS) || *kept >= __RP_PRINT_BYTES) return 0;
  const __rp_print print = {site, sizeof(__rp_print) + (bytes + 3) / 4 * 4};
  const uint at = atomic_add(kept, print.bytes);
  if (at >= __RP_PRINT_BYTES) return 0;
  *__rp_print_at(prints, at) = print;
  return __rp_print_at(prints, at) + 1;
}
