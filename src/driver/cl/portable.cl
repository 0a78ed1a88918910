// Stand-ins for the executor's primitives that a driver's own file leaves out. See execution_traits.hpp.

#if !__RP_HAS_CLOCK
__RP_FUNCTION ulong __rp_ticks(void) { return 0; }
#endif

#ifndef __RP_KEEP_ORDER
#define __RP_KEEP_ORDER() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#ifndef __RP_INDEPENDENT_ITERATIONS
#define __RP_INDEPENDENT_ITERATIONS
#endif
