// The cost model, which decides where a launch runs. An entry without loops costs what its weight says; one with
// loops counts as heavy until it has been timed.

__RP_FUNCTION float __rp_cost(const private __rp_machine* m, uint entry) { return __rp_entry_states(m)[entry].cost; }

__RP_FUNCTION void __rp_learn_cost(const private __rp_machine* m, uint entry, float cost) {
  if (__RP_HAS_CLOCK && (__rp_traits[entry] & __RP_LOOPS)) __rp_entry_states(m)[entry].cost = cost;
}

// The most work-items that one of the executor's groups runs in this time. Fewer than its lanes take no less.
__RP_FUNCTION uint __rp_items_within(float nanoseconds, float cost) {
  const float items = native_divide(nanoseconds, cost);
  return items < __RP_LANES ? 0 : (uint)min(items, 0x1p30f);
}

// Work-items that all run at once mostly wait for memory, and would wait longer if they were spread out.
#define __RP_ONE_PASS_ALLOWANCE 2.5f

// The largest launch for one group. A warp or less cannot be spread out.
__RP_FUNCTION uint __rp_limit_alone(float nanoseconds, float cost) {
  if (__RP_MODE == __RP_SINGLE_MODE) return 1U << 30;
  if (__RP_MODE == __RP_WAVES_MODE) return 0;
  if (__RP_MODE == __RP_RESIDENT_MODE) return 1;
  const bool onePassIsShort = cost * __RP_LANES <= __RP_ONE_PASS_ALLOWANCE * nanoseconds;
  return max(__rp_items_within(nanoseconds, cost), onePassIsShort ? __RP_LANES : __RP_WARP);
}

// The same in a chain. The grid too would take one pass over its lanes, so only the further ones count.
__RP_FUNCTION uint __rp_limit_in_chain(float cost) {
  const uint limit = __rp_limit_alone(__RP_CHAIN_NANOSECONDS, cost);
  return __RP_RESIDENT && limit > __RP_LANES ? limit + __RP_LANES : limit;
}

// A short launch that leaves lanes of the grid idle mostly waits for caches that the barrier has emptied. Its time
// says little of one group's, so a cost that agrees with it stays, and any other becomes low enough to try one group.
__RP_FUNCTION void __rp_learn_cost_in_chain(const private __rp_machine* m, __rp_head head, uint members, ulong began) {
  const uint entry = __rp_entry_of(head.kind);
  float cost = __rp_cost_since(began, head.items / members);
  if (members > 1 && head.items < members * __RP_LANES && cost * __RP_LANES <= __RP_ALONE_NANOSECONDS) {
    if (__rp_cost(m, entry) <= 2 * cost) return;
    cost /= 3;
  }
  __rp_learn_cost(m, entry, cost);
}

// The largest launch for the resident grid; beyond it, a round trip to the host is worth a launch of its own.
__RP_FUNCTION uint __rp_limit_grid(uint members, float cost) {
  if (!__RP_RESIDENT) return 0;
  if (__RP_MODE == __RP_RESIDENT_MODE) return 1U << 30;
  return max(__rp_items_within(__RP_GRID_NANOSECONDS * members, cost), members * __RP_LANES);
}

// Work-items in one vector, at most.
#define __RP_VECTOR_ITEMS 16U

// Whether so many work-items gain more from the driver's vectoriser than a round trip to the host costs.
__RP_FUNCTION bool __rp_vectorises(const private __rp_machine* m, uint entry, ulong items) {
  return __RP_DRIVER_VECTORISES && (__rp_traits[entry] & __RP_VECTORISES) && items >= __RP_VECTOR_ITEMS / 4 &&
         items * __rp_cost(m, entry) > __RP_ALONE_NANOSECONDS;
}

// A launch of one work-group gains nothing from more of the device.
__RP_FUNCTION bool __rp_within(__rp_head head, uint limit) {
  return head.items <= limit || (__RP_POOL_BYTES && limit && head.items <= __rp_group_size(head) &&
                                 (__rp_traits[__rp_entry_of(head.kind)] & __RP_COOPERATIVE));
}
