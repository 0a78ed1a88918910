// The live backend's primitives on NVIDIA GPUs, where pinned memory has the same address as on the host. See
// ring_traits.hpp.

// Unlike the cycle counter, this keeps its rate while the card's clock changes.
__RP_FUNCTION ulong __rp_ring_ticks(void) {
  ulong ticks;
  __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(ticks) : : "memory");
  return ticks;
}

__RP_FUNCTION uint4 __rp_load_cell(ulong address) {
  uint x, y, z, w;
  __asm__ volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                   : "l"(address)
                   : "memory");
  return (uint4)(x, y, z, w);
}

__RP_FUNCTION void __rp_store_cell(ulong address, uint4 cell) {
  const uint x = cell.x, y = cell.y, z = cell.z, w = cell.w;
  __asm__ volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};"
                   :
                   : "l"(address), "r"(x), "r"(y), "r"(z), "r"(w)
                   : "memory");
}

__RP_FUNCTION void __rp_pause_polling(ulong idleTicks) {}
