// Whether a device's kernels can poll and write the host's memory while they run, and how.
#pragma once

#include <CL/cl.h>

#include <cstdint>
#include <string_view>

namespace reprise::driver {

// OpenCL C that defines __rp_ring_ticks; __rp_pause_polling; and __rp_load_cell and __rp_store_cell, which move 16
// aligned bytes at once and past every cache. Empty if that is not known to work on this driver.
std::string_view ringPrimitives(cl_device_id device);

// Whether the live kernel may have several work-groups.
bool ringMayUseGrid(cl_device_id device);

// In nanoseconds, about the round trip of one poll. 0 where polls are cheap.
std::uint32_t ringLongestPollDelay(cl_device_id device);

// Of __rp_ring_ticks. The first call may take a few milliseconds.
double ringNanosecondsPerTick(cl_device_id device);

// The body of a loop in which the host polls memory.
inline void relaxProcessor() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

inline void prefetchToWrite(const void* address) {
#ifdef __x86_64__
  __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace reprise::driver
