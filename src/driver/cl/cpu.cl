// The executor's primitives on CPU drivers that are built on Clang. See execution_traits.hpp.

__RP_FUNCTION ulong __rp_ticks(void) { return __builtin_readcyclecounter(); }

__RP_FUNCTION uint __rp_load_acquire(volatile global uint* word) { return __atomic_load_n(word, __ATOMIC_ACQUIRE); }

__RP_FUNCTION void __rp_store_release(volatile global uint* word, uint value) {
  __atomic_store_n(word, value, __ATOMIC_RELEASE);
}

__RP_FUNCTION void __rp_increment_release(volatile global uint* word) { __atomic_fetch_add(word, 1, __ATOMIC_RELEASE); }

#define __RP_KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)

// A loop that stays scalar is no news for the application's standard error.
#pragma clang diagnostic ignored "-Wpass-failed"
#define __RP_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
