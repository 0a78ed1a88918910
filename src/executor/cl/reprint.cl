// Gives the driver the next of the printf calls that were kept. It is one work-item, so that they stay in order.

#if __RP_PRINTF_CALLS
kernel void __rp_reprint(global __rp_trace_row* trace) {
  global __rp_prints* prints = __rp_prints_after(trace);
  const uint end = min(prints->kept, (uint)__RP_PRINT_BYTES);
  uint at = prints->printed;
  for (uint calls = 0; calls < __RP_PRINTF_CALLS && at < end; ++calls) {
    global __rp_print* print = __rp_print_at(prints, at);
    __RP_REPRINT(0, print->site, print + 1);
    at += print->bytes;
  }
  prints->printed = at;
}
#endif
