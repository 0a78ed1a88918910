// The ways to run one entry from a record. It follows entry.cl for each entry of an executor.

#if __RP_ENTRY_IN_GROUPS

#if __RP_ENTRY_IN_TEAMS
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_group)(private __rp_context* c, const global __rp_record* record, bool runs) {
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  __rp_grid_barrier_wait(c);
  if (runs) __RP_OF_ENTRY(__rp_call_group)(c, &arguments);
}
#endif

kernel __RP_WAVE_ATTRIBUTES void __RP_OF_ENTRY(__rp_wave)(__RP_EXECUTOR_PARAMETERS,
                                                          local ulong16* pool __RP_OPAQUE_PARAMETERS) {
  local __rp_wave_group place;
  const __rp_machine machine = __RP_MACHINE;
  if (get_local_id(0) == 0) __rp_find_wave_group(machine, &place);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!place.runs) return;
  __rp_context c;
  __rp_begin_wave(&c, machine);
  __rp_enter_wave_group(&c, &place, (local uchar*)pool);
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(__rp_slot(&machine, place.slot) + 1);
  __RP_CALL(&c, &arguments);
  __rp_end_producing(&c);
  if (get_global_id(0) == 0) *__RP_GLOBAL_COUNTER(&machine, sample) = __rp_cost_since(place.began, get_local_size(0));
}

#else

#if __RP_ENTRY_LIGHT
// One team's turn in a pipeline; see pipeline.cl.
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_small)(private __rp_context* c, const global __rp_record* record,
                                                 __rp_head head, bool waits) {
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  const uint team = c->machine.lane / __RP_PIPELINE_LANES;
  __rp_share share = {c->machine.lane % __RP_PIPELINE_LANES, head.items, __RP_PIPELINE_LANES};
  __rp_set_plain_range(c, head.items, __rp_group_size(head));
#if __RP_ITEMS_AT_ONCE > 1
  if (head.items > __RP_PIPELINE_LANES) {
    if (waits) __rp_team_barrier(team, 2 * __RP_PIPELINE_LANES);
    return __RP_OF_ENTRY(__rp_run_at_once)(c, &arguments, 0, share, __RP_PIPELINE_TEAMS);
  }
#endif
  if (waits) __rp_team_barrier(team, 2 * __RP_PIPELINE_LANES);
#pragma unroll 1
  for (; share.first < share.end; share.first += share.stride) {
    __rp_set_item(c, share.first);
    __RP_CALL(c, &arguments);
    if (__RP_ITEMS_AT_ONCE > 1) break;
  }
}
#endif

__RP_FUNCTION uint __RP_OF_ENTRY(__rp_run_items)(private __rp_context* c, const global __rp_record* record, ulong base,
                                                 __rp_share share) {
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  __rp_grid_barrier_wait(c);
  // A child may overwrite these arguments with other types, and the launch before may have been in this same loop.
  if (__RP_TRAITS & __RP_USES_RUNTIME) __RP_KEEP_ORDER();
  // For such an entry, testing for a tail launch at each enqueue costs more than it saves.
  if (__RP_TRAITS & __RP_ENQUEUES_IN_LOOP) c->producer.mayTailLaunch = false;
  return __RP_OF_ENTRY(__rp_call_items)(c, &arguments, base, share);
}

#if !__RP_STARTER && (!__RP_SERIAL || __RP_ENTRY_VECTORISES)
// For a step with one launch, so large that the entry should have the registers and the scheduler to itself. The
// planner has done what every work-item would otherwise repeat.
kernel void __RP_OF_ENTRY(__rp_wave)(__RP_EXECUTOR_PARAMETERS, local ulong16* pool) {
  const __rp_machine machine = __RP_MACHINE;
  // A group is part of one row. Asked for the other global ids, a driver may vectorise along them.
  const uint column = get_global_id(0);
  const uint row = __RP_SERIAL ? get_group_id(1) : get_global_id(1);
  const uint layer = __RP_SERIAL ? get_group_id(2) : get_global_id(2);
  if (column >= __RP_STEP(&machine, columns)) return;
  const bool timed = (__RP_TRAITS & __RP_LOOPS) && !(column | row | layer);
  // Vector code would read the clock once for each work-item.
  const ulong began = timed || !__RP_SERIAL ? __rp_ticks() : 0;
  const global __rp_record* record = __rp_slot(&machine, __RP_STEP(&machine, slot));
  const __rp_head head = __rp_head_of(record);
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  __rp_context c;
  __rp_begin_wave(&c, machine);
  __rp_load_range(&c, record, head);
  __rp_produce_for(&c, __RP_STEP(&machine, slot), record, head.kind);
#if __RP_SERIAL
  // An id that cannot wrap gives vector loads in place of gathers.
  const size_t x = __RP_STEP(&machine, firstColumn) + get_global_id(0);
  __builtin_assume(x <= UINT_MAX);
  __rp_set_id(&c, 0, x);
#else
  __rp_set_id(&c, 0, __RP_STEP(&machine, firstColumn) + column);
#endif
  __rp_set_id(&c, 1, row);
  __rp_set_id(&c, 2, layer);
  __RP_CALL(&c, &arguments);
  __rp_end_producing(&c);
  if (timed) *__RP_GLOBAL_COUNTER(&machine, sample) = __rp_cost_since(began, 0);
}
#endif

#endif
