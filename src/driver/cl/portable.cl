// Defaults for the executor's primitives that a driver's own file leaves out. See execution_traits.hpp.

#if !__RP_HAS_CLOCK
__RP_FUNCTION ulong __rp_ticks(void) { return 0; }
#endif

// The compiler moves no memory access across this.
#ifndef __RP_KEEP_ORDER
#define __RP_KEEP_ORDER() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

// A hint that stands before a loop.
#ifndef __RP_INDEPENDENT_ITERATIONS
#define __RP_INDEPENDENT_ITERATIONS
#endif

// The lanes of the executor's work-group: a kernel's first statement, the barrier of all lanes, and the body of a
// loop in which one lane waits for another. Tests replace these, to give a CPU lanes that run side by side.
#ifndef __RP_DECLARE_LANE
#define __RP_DECLARE_LANE(name) const uint name = get_local_id(0)
#define __RP_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define __RP_SPIN()
#endif
