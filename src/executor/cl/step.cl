// Takes the step that the planner has chosen.

__RP_FUNCTION uint __rp_step_items(const private __rp_machine* m) {
  const uint size = __RP_STEP(m, list) & 1 ? __rp_key_size(__RP_STEP(m, key)) : 1;
  return __rp_divide_up(__rp_step_units(m), __RP_STEP(m, members)) * size;
}

// Restates the fields that are constant in the executor's kernel, so that they fold in a function that is not inlined.
__RP_FUNCTION __rp_machine __rp_in_executor(const private __rp_machine* given) {
  __rp_machine m = *given;
  m.copied = true;
  m.lanes = __RP_LANES;
  if (__RP_SERIAL) m.lane = 0;
  return m;
}

__RP_FUNCTION void __rp_run_timed(__rp_machine m, bool parents) {
  // Timing takes a barrier, which would block the lane that drains the arena for a single work-item.
  const bool measured = __RP_ANY_LOOPS && !(__RP_STEP(&m, flags) & __RP_ONLY_ITEM);
  const bool timed = measured && m.lane == 0 && m.rank == 0;
  const ulong began = timed ? __rp_ticks() : 0;
  __rp_run(m, parents);
  if (measured) __rp_group_barrier();
  if (timed) __RP_SET(&m, sample, __rp_cost_since(began, __rp_step_items(&m)));
}

__RP_OUT_OF_LINE void __rp_run_parents(const private __rp_machine* given) {
  __rp_run_timed(__rp_in_executor(given), true);
}

// The steps that reach no code that enqueues.
__RP_OUT_OF_LINE void __rp_take_leaf_step(const private __rp_machine* given, local uint* limits) {
  const __rp_machine m = __rp_in_executor(given);
  const uint action = __RP_STEP(&m, action);
  if (action == __RP_RUN) {
    __rp_run_timed(m, false);
  } else if (action == __RP_RESOLVE) {
    __rp_resolve(&m);
  } else if (__RP_RESIDENT && !__RP_STARTER && __RP_STEP(&m, members) > 1) {
    __rp_run_chain(m, limits, true);
  } else {
    __rp_run_chain(m, limits, false);
  }
}

__RP_FUNCTION float __rp_lap(private ulong* since) {
  const ulong ticks = __rp_ticks();
  const float nanoseconds = __RP_HAS_CLOCK ? __rp_nanoseconds(ticks - *since) : __RP_SLICE_NANOSECONDS / 1000;
  *since = ticks;
  return nanoseconds;
}
