// What lowered user code may call. It comes first in every generated program, and src/module/module.hpp is the other
// half of the contract. Everything here is OpenCL C 1.2.

// Stands before every function definition: contexts stay in registers only if all of them are inlined.
#define __RP_FUNCTION static inline __attribute__((always_inline))

// The compiler's types for queue_t, clk_event_t and ndrange_t. 0 is CLK_NULL_QUEUE and CLK_NULL_EVENT.
typedef ulong __rp_queue;
typedef ulong __rp_event;
typedef struct {
  uint dimensions;
  ulong offset[3];
  ulong items[3];
  ulong group[3];  // All 0 if the caller left the choice open. Unused dimensions are otherwise 1.
} __rp_ndrange;

// Lowered functions take `private __rp_context* __rp` first. Its fields belong to the executor, which defines:
//
// Work-items: each of get_work_dim, get_global_size, get_global_id, get_local_size, get_enqueued_local_size,
// get_local_id, get_num_groups, get_group_id, get_global_offset, get_global_linear_id and get_local_linear_id, as
//   size_t __rp_get_global_id(__rp, uint dimension);
//   void __rp_barrier(__rp, cl_mem_fence_flags);
//   local uchar* __rp_local_memory(__rp);   The work-group's own, aligned to 128 bytes.
//   global uchar* __rp_variables(__rp);     Program-scope variables.
//
// The final store of an entry with `finalStoreBytes` goes to the second of these if the first says so:
//   bool __rp_defers_store(__rp);
//   void __rp_defer_store(__rp, global void* to, ulong bits);
//
// A printf call leaves its values where this says, or prints them itself if that is null. A module with such calls
// defines the second function, which prints what a call has left.
//   global void* __rp_keep_print(__rp, uint site, uint bytes);
//   void Preprint(__rp, uint site, global void* kept);
//
// Queues and events, where a module has an entry with `usesRuntime` or takes a queue:
//   __rp_queue __rp_get_default_queue(__rp);
//   __rp_event __rp_create_user_event(__rp, uint site);
//   void __rp_set_user_event_status(__rp, __rp_event, int status);
//   void __rp_retain_event(__rp, __rp_event);
//   void __rp_release_event(__rp, __rp_event);
//   bool __rp_is_valid_event(__rp, __rp_event);
//   void __rp_capture_event_profiling_info(__rp, __rp_event, int name, global void* value);
//   uint __rp_get_kernel_work_group_size(__rp, uint entry);
//   uint __rp_get_kernel_preferred_work_group_size_multiple(__rp, uint entry);
//   uint __rp_get_kernel_max_sub_group_size_for_ndrange(__rp, uint entry, __rp_ndrange);
//   uint __rp_get_kernel_sub_group_count_for_ndrange(__rp, uint entry, __rp_ndrange);
//
// Enqueueing goes in steps, so that the wait list and the event may be in any address space. `entry` must be a
// constant after inlining; __RP_MARKER stands for enqueue_marker. `localBytes` is the entry's staticLocalBytes plus its
// local arguments, or __RP_EMPTY_LOCAL if the size of one of them is 0.
//   __rp_launch launch;
//   __rp_launch_begin(__rp, &launch, entry, site, queue, flags, range, localBytes, waitCount, !!waitList, !!event);
//   uint i = waitCount && __rp_launch_ok(&launch) && __rp_launch_follows(__rp, &launch, waitList[0]);
//   for (; i < waitCount && __rp_launch_ok(&launch); ++i) __rp_launch_after(__rp, &launch, waitList[i]);
//   if (__rp_launch_ok(&launch)) *(global Parguments_N*)__rp_launch_arguments(__rp, &launch) = arguments;
//   int status = __rp_launch_end(__rp, &launch);
//   if (status == 0 && event != 0) *event = __rp_launch_event(&launch);
#define __RP_MARKER 0xffffU
#define __RP_EMPTY_LOCAL (~0UL)

// For an entry N with `regions`, the module also defines what the work-items of a group have in common, and a
// function that takes one of them from a barrier (0 for the start) to the next, whose number it returns (0 for the
// end). `frames` has frameBytes for each of `items`. A dry run changes nothing, and returns the local id in the
// first dimension from which work-items have nothing to do in the region.
//   typedef struct { ... } Pcommon_N;
//   uint Pregion_N(__rp, private const Parguments_N*, uint start, bool dryRun, private Pcommon_N*,
//                   local uchar* frames, size_t item, size_t items);

// A kernel that the driver launches directly has this shape, where BYTES is its entry's staticLocalBytes. Its local
// arguments stay the driver's. The runtime sets the one extra parameter to the program-scope variables, or to null.
//   kernel void name(int x __RP_KERNEL_PARAMETERS) { __RP_KERNEL_CONTEXT(BYTES); Pname(__rp, x); }
#define __RP_ONLY_KERNEL_PARAMETERS global uchar* __rp_variable_memory
#define __RP_KERNEL_PARAMETERS , __RP_ONLY_KERNEL_PARAMETERS

__RP_FUNCTION __rp_ndrange __rp_make_ndrange(uint dimensions, ulong3 offset, ulong3 items, ulong3 group) {
  __rp_ndrange range;
  range.dimensions = dimensions;
  range.offset[0] = offset.x, range.offset[1] = offset.y, range.offset[2] = offset.z;
  range.items[0] = items.x, range.items[1] = items.y, range.items[2] = items.z;
  range.group[0] = group.x, range.group[1] = group.y, range.group[2] = group.z;
  return range;
}
