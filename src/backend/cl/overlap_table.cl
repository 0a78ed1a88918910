// The overlapping kernel's table, as overlap_table.cpp writes it. Places in it count 64-bit words.

#ifndef __RP_TAKEN_AT
// How many tasks have been taken, and how many have ended. Each count has a cache line.
#define __RP_TAKEN_AT 0
#define __RP_ENDED_AT 16
#define __RP_RANGES_ARE_CONSTANT 0

typedef struct {
  uint entry, dimensions, members, localBytes;
  ulong arguments;
  __rp_extent extent;
} __rp_overlapped_launch;

typedef struct {
  uint row, rank;
  uint levelStart;  // How many tasks are on earlier levels.
  uint unused;
} __rp_overlapped_task;

// No task ends before all on earlier levels have, so the count tells which have.
__RP_FUNCTION void __rp_await_tasks(const private __rp_machine* m, const global ulong* table, uint count) {
#if __RP_RESIDENT
  while (count && m->lane == 0 && __rp_load_acquire((global uint*)(table + __RP_ENDED_AT)) < count) __RP_SPIN();
  __rp_group_barrier();
#endif
}
#endif
