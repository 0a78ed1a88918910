// The live backend's primitives on x86-64, where an aligned vector moves at once. See ring_traits.hpp.

__RP_FUNCTION ulong __rp_ring_ticks(void) { return __builtin_readcyclecounter(); }

__RP_FUNCTION uint4 __rp_load_cell(ulong address) {
  const uint4 cell = *(volatile global uint4*)address;
  __RP_KEEP_ORDER();
  return cell;
}

__RP_FUNCTION void __rp_store_cell(ulong address, uint4 cell) {
  __RP_KEEP_ORDER();
  *(volatile global uint4*)address = cell;
}

// The host's thread may be waiting for this very core, so a long wait calls sched_yield. Intel's runtime compiles
// through SPIR, which has no registers to name.
__RP_FUNCTION void __rp_pause_polling(ulong idleTicks) {
#ifndef __SPIR__
  ulong call = 24;
  if (idleTicks > 20000) __asm__ volatile("syscall" : "+a"(call) : : "rcx", "r11", "memory");
#endif
}
