// The ways to run one entry. The generator repeats this file for each, with __RP_OF_ENTRY, __RP_TRAITS, __RP_ARGUMENTS,
// __RP_CALL, __RP_OPAQUE_PARAMETERS and the __RP_ENTRY_* conditions defined.

#if __RP_ENTRY_IN_GROUPS

#if __RP_ENTRY_IN_TEAMS
__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_group)(private __rp_context* c, const global __rp_record* record) {
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  __RP_CALL(c, &arguments);
}
#endif

kernel void __RP_OF_ENTRY(__rp_wave)(__RP_EXECUTOR_PARAMETERS, local ulong16* pool __RP_OPAQUE_PARAMETERS) {
  local __rp_place place;
  const __rp_machine machine = __RP_MACHINE;
  if (get_local_id(0) == 0) __rp_find_place(machine, &place);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (!place.runs) return;
  __rp_context c;
  __rp_begin_wave(&c, machine);
  __rp_take_place(&c, &place, (local uchar*)pool);
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(__rp_slot(&machine, place.slot) + 1);
  __RP_CALL(&c, &arguments);
  __rp_end_producing(&c);
  if (get_global_id(0) == 0) *__RP_FAR(&machine, sample) = __rp_cost_since(place.began, get_local_size(0));
}

#else

// Runs the items base + i for each i of the share, and returns the first i beyond it.
__RP_FUNCTION uint __RP_OF_ENTRY(__rp_run_items)(private __rp_context* c, const global __rp_record* record, ulong base,
                                                 __rp_share share) {
  const __RP_ARGUMENTS arguments = *(const global __RP_ARGUMENTS*)(record + 1);
  uint i = share.first;
#if __RP_SERIAL
  // Row by row, so that the inner loop is one that the driver can vectorise.
  do {
    __rp_seat_item(c, base + i);
    const uint firstItem = c->item[0], groupStart = firstItem - c->localId[0];
    uint count = min(share.end - i, c->extent.items[0] - firstItem);
    if (__RP_TRAITS & __RP_USES_GROUPS) count = min(count, c->extent.group[0] - c->localId[0]);
#if __RP_ENTRY_VECTORISES
    __RP_INDEPENDENT_ITERATIONS
#endif
    for (uint x = firstItem; x < firstItem + count; ++x) {
      c->item[0] = x;
      c->localId[0] = x - groupStart;
      if (__RP_TRAITS & __RP_USES_RUNTIME) c->producer.failures = 0;
      __RP_CALL(c, &arguments);
    }
    i += count;
  } while (i < share.end);
#else
#pragma unroll 1
  do {
    __rp_seat_item(c, base + i);
    if (__RP_TRAITS & __RP_USES_RUNTIME) c->producer.failures = 0;
    __RP_CALL(c, &arguments);
    i += share.stride;
  } while (i < share.end);
#endif
  return i;
}

#if !__RP_SERIAL
// For a window with one launch, so large that the entry should have the registers and the scheduler to itself.
kernel void __RP_OF_ENTRY(__rp_wave)(__RP_EXECUTOR_PARAMETERS, local ulong16* pool) {
  const __rp_machine machine = __RP_MACHINE;
  const uint unit = get_global_id(0);
  const ulong began = __rp_ticks();
  const __rp_share endings = {unit, __rp_window_endings(&machine), 1};
  __rp_log_window(&machine, endings);
  if (unit >= __rp_window_units(&machine)) return;
  const __rp_piece piece = __rp_piece_in(&machine, __RP_STEP(&machine, first));
  const global __rp_record* record = __rp_slot(&machine, piece.slot);
  const __rp_head head = record->head;
  __rp_context c;
  __rp_begin_wave(&c, machine);
  __rp_enter(&c, record, head);
  __rp_produce_for(&c, piece.slot, record, head.kind);
  const __rp_share share = {unit, 0, 0};
  __RP_OF_ENTRY(__rp_run_items)(&c, record, __rp_count_items(record, head) - piece.later, share);
  __rp_end_producing(&c);
  if (unit == 0) *__RP_FAR(&machine, sample) = __rp_cost_since(began, 0);
}
#endif

#endif
