// What passes may write into a program, declared so that it still parses. The executor's interface defines all of it,
// but for the two functions at the end. Functions receive `__rp` as a parameter only in the last step.
enum { __rp };

#ifdef __RP_BUILTIN_RUNTIME_TYPES
typedef queue_t __rp_queue;
typedef clk_event_t __rp_event;
typedef ndrange_t __rp_ndrange;
#else
typedef ulong __rp_queue;
typedef ulong __rp_event;
typedef struct {
  uint dimensions;
  ulong offset[3], items[3], group[3];
} __rp_ndrange;
#endif
typedef struct {
  int status;
} __rp_launch;
#define __RP_MARKER 0xffffU
#define __RP_EMPTY_LOCAL (~0UL)

local uchar* __rp_local_memory(int context);
global uchar* __rp_variables(int context);
bool __rp_defers_store(int context);
void __rp_defer_store(int context, global void* to, ulong bits);
global void* __rp_keep_print(int context, uint site, uint bytes);

__rp_ndrange __rp_make_ndrange(uint dimensions, ulong3 offset, ulong3 items, ulong3 group);
__rp_queue __rp_get_default_queue(int context);
__rp_event __rp_create_user_event(int context, uint site);
void __rp_set_user_event_status(int context, __rp_event event, int status);
void __rp_retain_event(int context, __rp_event event);
void __rp_release_event(int context, __rp_event event);
bool __rp_is_valid_event(int context, __rp_event event);
void __rp_capture_event_profiling_info(int context, __rp_event event, int name, global void* value);
uint __rp_get_kernel_work_group_size(int context, uint entry);
uint __rp_get_kernel_preferred_work_group_size_multiple(int context, uint entry);
uint __rp_get_kernel_max_sub_group_size_for_ndrange(int context, uint entry, __rp_ndrange range);
uint __rp_get_kernel_sub_group_count_for_ndrange(int context, uint entry, __rp_ndrange range);

void __rp_launch_begin(int context, private __rp_launch* launch, uint entry, uint site, __rp_queue queue, int flags,
                       __rp_ndrange range, ulong localBytes, uint waitCount, bool hasWaitList, bool wantsEvent);
bool __rp_launch_ok(private __rp_launch* launch);
bool __rp_launch_follows(int context, private __rp_launch* launch, __rp_event event);
void __rp_launch_after(int context, private __rp_launch* launch, __rp_event event);
global void* __rp_launch_arguments(int context, private __rp_launch* launch);
int __rp_launch_end(int context, private __rp_launch* launch);
__rp_event __rp_launch_event(private __rp_launch* launch);

// A kernel's `local` array for any function: each call in the text has its own bytes, aligned to 16.
local uchar* __rp_static_local(uint constantBytes);
// Becomes the entry's staticLocalBytes, once that is known.
uint __rp_static_local_bytes(uint constantEntry);
