// The context argument of every lowered function, and the work-item functions that read it.

// What a work-item needs in order to enqueue. Its slots and its last event carry over to the next item that it runs.
typedef struct {
  uint self;
  uint scope;
  uint uncountedChildren;  // Not yet added to the scope's count.
  uint flags;              // The step's.
  uint next, end;          // Claimed positions.
  uint claimed;
  uint ringEnd, fresh;
  __rp_event last;        // The newest event, while no record is its successor.
  bool mayTailLaunch;     // It is its launch's only work-item, so a child may reuse the launch's record.
  bool hasOtherChildren;  // It has made a child in a record of its own.
  bool hasTailLaunch;     // A child has taken over the record, and this is its head.
  __rp_head tailLaunch;
  uint failures;  // In a row.
} __rp_producer;

typedef struct {
  bool direct;  // The driver launched the user's kernel itself, so its work-item functions hold.
  uint dimensions;
  __rp_extent extent;
  uint item[3];  // Without the offset.
  uint localId[3];
  uint groupId[3];
  bool inTeam;  // The group is a part of the driver's.
  uint team;
  uint teamSize;
  local uchar* localMemory;
  bool gridBarrierPending;  // The launch before this one may still be running on other groups.
  uint arrivals;            // The grid barrier's count once that launch has ended.
  bool defers;              // The work-item leaves its final store here.
  global void* storeTo;
  ulong stored;
  __rp_machine machine;
  __rp_producer producer;
} __rp_context;

// A context is never cleared or copied whole: a driver that does so in a loop cannot keep it in registers.
__RP_FUNCTION void __rp_init_context(private __rp_context* c, bool direct) {
  c->direct = direct;
  c->inTeam = c->gridBarrierPending = c->defers = false;
  c->producer.scope = c->producer.uncountedChildren = 0;
}

__RP_FUNCTION void __rp_init_context_on(private __rp_context* c, const private __rp_machine* m) {
  __rp_init_context(c, false);
  c->machine = *m;
}

#define __RP_KERNEL_CONTEXT(bytes)                                              \
  local uchar __rp_locals[(bytes) ? (bytes) : 1] __attribute__((aligned(128))); \
  __rp_context __rp_own;                                                        \
  __rp_init_context(&__rp_own, true);                                           \
  __rp_own.localMemory = __rp_locals;                                           \
  __rp_own.machine.variables = __rp_variable_memory;                            \
  private __rp_context* const __rp = &__rp_own

// Selects, because an array with a variable index would leave the registers.
#define __RP_PICK(array, d, beyond) ((d) == 0 ? array[0] : (d) == 1 ? array[1] : (d) == 2 ? array[2] : (beyond))

__RP_FUNCTION uint __rp_get_work_dim(const private __rp_context* c) {
  return c->direct ? get_work_dim() : c->dimensions;
}
__RP_FUNCTION size_t __rp_get_global_size(const private __rp_context* c, uint d) {
  return c->direct ? get_global_size(d) : __RP_PICK(c->extent.items, d, 1);
}
__RP_FUNCTION size_t __rp_get_global_offset(const private __rp_context* c, uint d) {
  return c->direct ? get_global_offset(d) : __RP_PICK(c->extent.offset, d, 0);
}
__RP_FUNCTION size_t __rp_get_global_id(const private __rp_context* c, uint d) {
  return c->direct ? get_global_id(d) : __RP_PICK(c->extent.offset, d, 0) + __RP_PICK(c->item, d, 0);
}
__RP_FUNCTION size_t __rp_get_local_id(const private __rp_context* c, uint d) {
  return c->direct ? get_local_id(d) : __RP_PICK(c->localId, d, 0);
}
__RP_FUNCTION size_t __rp_get_group_id(const private __rp_context* c, uint d) {
  return c->direct ? get_group_id(d) : __RP_PICK(c->groupId, d, 0);
}
__RP_FUNCTION size_t __rp_get_enqueued_local_size(const private __rp_context* c, uint d) {
#if __RP_DRIVER_NON_UNIFORM && __OPENCL_C_VERSION__ >= 200
  if (c->direct) return get_enqueued_local_size(d);
#endif
  return c->direct ? get_local_size(d) : __RP_PICK(c->extent.group, d, 1);
}
__RP_FUNCTION size_t __rp_get_local_size(const private __rp_context* c, uint d) {
  if (c->direct) return get_local_size(d);
  const uint full = __RP_PICK(c->extent.group, d, 1);
  return min(full, __RP_PICK(c->extent.items, d, 1) - __RP_PICK(c->groupId, d, 0) * full);
}
__RP_FUNCTION size_t __rp_get_num_groups(const private __rp_context* c, uint d) {
  if (c->direct) return get_num_groups(d);
  return __rp_divide_up(__RP_PICK(c->extent.items, d, 1), __RP_PICK(c->extent.group, d, 1));
}
__RP_FUNCTION size_t __rp_relative_id(const private __rp_context* c, uint d) {
  return __rp_get_global_id(c, d) - __rp_get_global_offset(c, d);
}
__RP_FUNCTION size_t __rp_get_global_linear_id(const private __rp_context* c) {
  const size_t row = __rp_relative_id(c, 2) * __rp_get_global_size(c, 1) + __rp_relative_id(c, 1);
  return row * __rp_get_global_size(c, 0) + __rp_relative_id(c, 0);
}
__RP_FUNCTION size_t __rp_get_local_linear_id(const private __rp_context* c) {
  const size_t row = __rp_get_local_id(c, 2) * __rp_get_local_size(c, 1) + __rp_get_local_id(c, 1);
  return row * __rp_get_local_size(c, 0) + __rp_get_local_id(c, 0);
}

// The widest fence, because some drivers take only a constant.
__RP_FUNCTION void __rp_barrier(const private __rp_context* c, cl_mem_fence_flags flags) {
#if __RP_TEAMS
  if (c->inTeam) return __rp_team_barrier(c->team, c->teamSize);
#endif
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

__RP_FUNCTION bool __rp_defers_store(const private __rp_context* c) { return c->defers; }
__RP_FUNCTION void __rp_defer_store(private __rp_context* c, global void* to, ulong bits) {
  c->storeTo = to;
  c->stored = bits;
}

__RP_FUNCTION local uchar* __rp_local_memory(const private __rp_context* c) { return c->localMemory; }
__RP_FUNCTION global uchar* __rp_variables(const private __rp_context* c) { return c->machine.variables; }
__RP_FUNCTION __rp_queue __rp_get_default_queue(const private __rp_context* c) { return c->machine.defaultQueue; }
