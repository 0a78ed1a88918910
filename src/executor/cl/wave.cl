// Support for the kernels that run a single entry as a driver launch.

// The user's buffers are unused, but must be bound for their addresses to hold.
#define __RP_EXECUTOR_PARAMETERS                                                                  \
  global __rp_control *__rp_shared, global uchar *__rp_arena, global uchar *__rp_variable_memory, \
      global __rp_trace_row *__rp_trace, __rp_queue __rp_default_queue,                           \
      uint __rp_capacity __RP_BUFFERS(__RP_DECLARE_BUFFER)
#define __RP_MACHINE {__rp_shared, __rp_arena, __rp_variable_memory, __rp_trace, __rp_default_queue, __rp_capacity}

__RP_FUNCTION void __rp_begin_wave(private __rp_context* c, __rp_machine machine) {
  __rp_init_context_on(c, &machine);
  __rp_begin_producing(c);
}

// Which work-group of which launch a group of a wave runs. Its first work-item looks that up for all.
typedef struct {
  bool runs;
  uint slot, scope;
  uint dimensions;
  uint groupId[3];
  __rp_extent extent;
  ulong began;
} __rp_wave_group;

__RP_FUNCTION void __rp_find_wave_group(__rp_machine machine, local __rp_wave_group* place) {
  __rp_context c;
  __rp_begin_wave(&c, machine);
  const __rp_share endings = {get_group_id(0), __rp_step_endings(&machine), get_num_groups(0)};
  __rp_log_step_endings(&machine, endings);
  const uint key = __rp_set_step_group(&c, get_group_id(0));
  __rp_defer_to_later_pass(&machine, key);
  const __rp_wave_group found = {key == __RP_STEP(&machine, key),
                                 c.producer.self,
                                 c.producer.scope,
                                 c.dimensions,
                                 {c.groupId[0], c.groupId[1], c.groupId[2]},
                                 c.extent,
                                 __rp_ticks()};
  *place = found;
}

__RP_FUNCTION void __rp_enter_wave_group(private __rp_context* c, const local __rp_wave_group* place,
                                         local uchar* pool) {
  c->producer.self = place->slot;
  c->producer.scope = place->scope;
  c->dimensions = place->dimensions;
  c->groupId[0] = place->groupId[0], c->groupId[1] = place->groupId[1], c->groupId[2] = place->groupId[2];
  c->extent = place->extent;
  c->localMemory = pool;
  __rp_set_local_id(c, get_local_id(0));
}

// The time that the executor's own group would take for each of `items`, if it took as long as this one has.
__RP_FUNCTION float __rp_cost_since(ulong began, uint items) {
  return __rp_nanoseconds(__rp_ticks() - began) / max(items, (uint)__RP_LANES);
}
