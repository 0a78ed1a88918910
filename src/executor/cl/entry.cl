// Calls one entry for some work-items, given its arguments. The generator repeats this file for each, with the
// macros of appendEntry defined.

#if __RP_ENTRY_IN_GROUPS

#if __RP_ENTRY_IN_TEAMS && __RP_SERIAL
// Runs the group's work-items up to the next barrier. Each writes the same values to `common`, so of those that have
// nothing else to do, only one needs to run.
__RP_FUNCTION uint __RP_OF_ENTRY(__rp_run_region)(private __rp_context* c, const private __RP_ARGUMENTS* arguments,
                                                   uint start, private __RP_OF_MODULE(common)* common) {
  const __RP_OF_MODULE(common) before = *common;
  const uint across = __rp_get_local_size(c, 0), items = across * __rp_get_local_size(c, 1) * __rp_get_local_size(c, 2);
  local uchar* const frames = c->machine.pool + __RP_POOL_BYTES;
  const uint busy = clamp(__RP_OF_MODULE(region)(c, arguments, start, true, common, frames, 0, items), 1U, across);
  uint next = 0;
  for (uint first = 0; first < items; first += across) {
    __rp_set_local_id(c, first);
    const uint groupStart = c->item[0];
#if __RP_ENTRY_INDEPENDENT
    __RP_INDEPENDENT_ITERATIONS
#endif
    for (uint x = 0; x < (busy & 0xffff); ++x) {
      c->localId[0] = x;
      c->item[0] = groupStart + x;
      c->producer.failures = 0;
      *common = before;
      next = __RP_OF_MODULE(region)(c, arguments, start, false, common, frames, (size_t)first + x, items);
    }
  }
  return next;
}

#define __RP_REGION_CASE(n)                                          \
  case n:                                                             \
    next = __RP_OF_ENTRY(__rp_run_region)(c, arguments, n, &common); \
    break;

__RP_FUNCTION void __RP_OF_ENTRY(__rp_call_group)(private __rp_context* c, const private __RP_ARGUMENTS* arguments) {
  __RP_OF_MODULE(common) common = {0};
  uint next = 0;
  do {
    switch (next) { __RP_REGIONS(__RP_REGION_CASE) }
    __rp_group_barrier();
  } while (next);
}
#elif __RP_ENTRY_IN_TEAMS
__RP_FUNCTION void __RP_OF_ENTRY(__rp_call_group)(private __rp_context* c, const private __RP_ARGUMENTS* arguments) {
  __RP_CALL(c, arguments);
}
#endif

#else

#if __RP_ITEMS_AT_ONCE > 1
// With their stores put off, the loads of several work-items are in flight together. Where the share has ended, the
// first work-item runs again to no effect, which keeps the code free of branches.
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_at_once)(private __rp_context* c, const private __RP_ARGUMENTS* arguments,
                                                   uint base, __rp_share share, uint count) {
  global __RP_STORED* to[__RP_ITEMS_AT_ONCE];
  __RP_STORED stored[__RP_ITEMS_AT_ONCE];
  __rp_set_plain_range(c, c->extent.items[0], c->extent.group[0]);
  c->defers = true;
#pragma unroll
  for (uint k = 0; k < count; ++k) {
    const uint i = share.first + k * share.stride;
    c->storeTo = 0;
    __rp_set_item(c, base + (i < share.end ? i : share.first));
    __RP_CALL(c, arguments);
    to[k] = (global __RP_STORED*)c->storeTo;
    stored[k] = c->stored;
  }
  c->defers = false;
#pragma unroll
  for (uint k = 0; k < count; ++k) {
    if (share.first + k * share.stride < share.end && to[k]) *to[k] = stored[k];
  }
}
#endif

#if __RP_SERIAL
// Part of one row, in a loop that the driver can vectorise. The context has the ids of its first work-item.
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_row)(private __rp_context* c, const private __RP_ARGUMENTS* arguments,
                                               uint first, uint count) {
  const uint groupStart = first - c->localId[0];
#if __RP_ENTRY_INDEPENDENT
  __RP_INDEPENDENT_ITERATIONS
#endif
  for (uint x = first; x < first + count; ++x) {
    c->item[0] = x;
    c->localId[0] = x - groupStart;
    if (__RP_TRAITS & __RP_USES_RUNTIME) c->producer.failures = 0;
    __RP_CALL(c, arguments);
  }
}
#endif

// Runs the items base + i for each i of the share, and returns the first i beyond it.
__RP_FUNCTION uint __RP_OF_ENTRY(__rp_call_items)(private __rp_context* c, const private __RP_ARGUMENTS* arguments,
                                                  ulong base, __rp_share share) {
#if __RP_SERIAL
  while (share.first < share.end) {
    __rp_set_item(c, base + share.first);
    uint count = min(share.end - share.first, c->extent.items[0] - c->item[0]);
    if (__RP_TRAITS & __RP_USES_GROUPS) count = min(count, c->extent.group[0] - c->localId[0]);
    if (!__RP_STARTER && __RP_ENTRY_INDEPENDENT && !(__RP_TRAITS & __RP_LOOPS) && !c->extent.offset[0] &&
        c->extent.items[0] <= __RP_SMALL_IDS) {
      // The masks change nothing, but tell the vectoriser that indices do not wrap.
      c->extent.offset[0] = 0;
      __RP_OF_ENTRY(__rp_run_row)(c, arguments, c->item[0] & (2 * __RP_SMALL_IDS - 1),
                                  count & (2 * __RP_SMALL_IDS - 1));
    } else {
      __RP_OF_ENTRY(__rp_run_row)(c, arguments, c->item[0], count);
    }
    share.first += count;
  }
#else
#if __RP_ITEMS_AT_ONCE > 1
#pragma unroll 1
  while (share.first + 2 * share.stride < share.end && __rp_is_plain(c)) {
    __RP_OF_ENTRY(__rp_run_at_once)(c, arguments, base, share, __RP_ITEMS_AT_ONCE);
    if (share.first + __RP_ITEMS_AT_ONCE * share.stride >= share.end) return __rp_beyond(share);
    share.first += __RP_ITEMS_AT_ONCE * share.stride;
  }
#endif
#pragma unroll 1
  for (; share.first < share.end; share.first += share.stride) {
    __rp_set_item(c, base + share.first);
    if (__RP_TRAITS & __RP_USES_RUNTIME) c->producer.failures = 0;
    __RP_CALL(c, arguments);
  }
#endif
  return share.first;
}

#endif
