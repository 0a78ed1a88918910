// The executor's primitives on NVIDIA GPUs of compute capability 7.0 or later. See execution_traits.hpp.

__RP_FUNCTION ulong __rp_ticks(void) {
  ulong ticks;
  __asm__ volatile("mov.u64 %0, %%clock64;" : "=l"(ticks) : : "memory");
  return ticks;
}

__RP_FUNCTION uint __rp_load_acquire(volatile global uint* word) {
  uint value;
  __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
  return value;
}

__RP_FUNCTION void __rp_store_release(volatile global uint* word, uint value) {
  __asm__ volatile("st.release.gpu.global.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
}

__RP_FUNCTION void __rp_increment_release(volatile global uint* word) {
  __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(word) : "memory");
}

// A team of at most 32 is the start of one warp; a larger one is whole warps, and has a named barrier.
__RP_FUNCTION void __rp_team_barrier(uint team, uint size) {
  if (size <= 32) {
    __asm__ volatile("bar.warp.sync %0;" : : "r"(~0U >> (32 - size)) : "memory");
  } else {
    __asm__ volatile("barrier.sync %0, %1;" : : "r"(team + 1), "r"(size) : "memory");
  }
}

// Counts towards another team's barrier, without waiting.
__RP_FUNCTION void __rp_team_signal(uint team, uint size) {
  __asm__ volatile("barrier.arrive %0, %1;" : : "r"(team + 1), "r"(size) : "memory");
}

#define __RP_KEEP_ORDER() __asm__ volatile("" : : : "memory")
