// Decides the next step; one work-item runs this. A round runs each ready list and then resolves dependences.
// When the arena is idle, the host's next command runs.

// Records that one group resolves faster than the grid.
#define __RP_MOST_RESOLVED_ALONE (__RP_RESIDENT ? 64U : __RP_SERIAL ? ~0U : 4096U)
// A step's units are counted in 32 bits, and it has to end in time for a pause.
#define __RP_MOST_STEP_UNITS (1U << 28)
#define __RP_LONGEST_SEGMENT 4096U

__RP_FUNCTION uint __rp_grid_size(const private __rp_machine* m) {
#if __RP_RESIDENT
  return max(__rp_joined(m) - !!(m->schedule->step.flags & __RP_DELEGATED), 1U);
#else
  return 1;
#endif
}

// Gives a step that is too large for one group to as many as it can keep busy.
__RP_FUNCTION void __rp_place_widely(const private __rp_machine* m, uint wanted) {
  local __rp_step* step = &m->schedule->step;
  step->place = __RP_RESIDENT ? __RP_GRID : __RP_WAVE;
  step->members = clamp(wanted, 1U, __RP_RESIDENT ? __rp_grid_size(m) : __RP_WAVE_GROUPS);
}

__RP_FUNCTION void __rp_place_alone(const private __rp_machine* m, uint action) {
  local __rp_step* step = &m->schedule->step;
  step->action = action;
  step->place = __RP_ALONE;
  step->members = 1;
}

__RP_FUNCTION uint __rp_cell_entry(const private __rp_machine* m, uint list, uint cell) {
  return __rp_entry_of(__rp_slot(m, __rp_cell_slot(__rp_list(m, list)[cell]))->head.kind);
}

// Gives a step with one launch to the entry's own kernel, if the driver's range can have the launch's shape.
__RP_FUNCTION void __rp_plan_own_wave(const private __rp_machine* m) {
  local __rp_step* step = &m->schedule->step;
  const __rp_subrange part = __rp_subrange_in(m, step->first);
  const global __rp_record* record = __rp_slot(m, part.slot);
  const __rp_head head = __rp_head_of(record);
  const __rp_extent extent = __rp_extent_of(record, head);
  const ulong items = __rp_count_items(record, head);
  const bool oneRow = items == extent.items[0], whole = items == __rp_step_units(m);
  // On a CPU, a group is a thread's task, so there should be enough of them.
  const bool fewItems = __rp_step_units(m) < __RP_USUAL_GROUP * __RP_WAVE_GROUPS;
  const uint size = __RP_SERIAL && (fewItems || !oneRow) ? __RP_VECTOR_ITEMS : __RP_USUAL_GROUP;
  if (!oneRow &&
      (!whole || extent.items[0] < (__RP_SERIAL ? size / 4 : size) || (extent.items[1] | extent.items[2]) > 0xffff)) {
    return;
  }
  step->place = __RP_OWN_WAVE;
  step->slot = part.slot;
  step->firstColumn = items - part.later;
  step->columns = oneRow ? __rp_step_units(m) : extent.items[0];
  step->rows = extent.items[1];
  step->layers = extent.items[2];
  step->key = __rp_key(step->entry, size);
  step->members = __rp_divide_up(step->columns, size);
  step->localBytes = 0;
  __rp_machine planner = *m;
  planner.alone = true;
  const __rp_share endings = {0, __rp_step_endings(m), 1};
  __rp_log_step_endings(&planner, endings);
}

__RP_FUNCTION void __rp_plan_items(const private __rp_machine* m) {
  local __rp_step* step = &m->schedule->step;
  const uint items = __rp_step_units(m), launches = step->last - step->first;
  __rp_place_alone(m, __RP_RUN);
  if (items == 1 && __RP_MODE != __RP_WAVES_MODE) {
    if (step->firstEnded == step->first) step->flags |= __RP_ONLY_ITEM;
    if (__RP_SEQUENCES && __RP_ANY_LOOPS) step->entry = __rp_cell_entry(m, step->list, step->first);
    return;
  }
  step->entry = __rp_cell_entry(m, step->list, step->last - 1);
  float cost = __rp_cost(m, step->entry);
  if (launches > 1) cost = max(cost, __rp_cost(m, __rp_cell_entry(m, step->list, step->first)));
  if (items <= __rp_limit_alone(__RP_ALONE_NANOSECONDS, cost)) return;
  __rp_place_widely(m, __rp_divide_up(items, __RP_WARP));
  const bool hasOwnKernel = __RP_SERIAL ? __rp_vectorises(m, step->entry, items) : step->entry != __RP_NOTHING;
  if (!__RP_STARTER && hasOwnKernel && launches == 1 && !(step->flags & __RP_DELEGATED) &&
      items > __rp_limit_grid(step->members, cost)) {
    __rp_plan_own_wave(m);
  }
}

__RP_FUNCTION void __rp_plan_pass(const private __rp_machine* m, uint key) {
  local __rp_step* step = &m->schedule->step;
  const uint groups = __rp_step_units(m), size = __rp_key_size(key);
  __rp_place_alone(m, __RP_RUN);
  step->key = key;
  step->entry = __rp_entry_of(key);
  const bool waves = __RP_MODE == __RP_WAVES_MODE;
  if ((__RP_SERIAL || !waves) && !(key & __RP_ISOLATED_KEY) && __rp_fits_team(size, step->localBytes)) {
    const float cost = __rp_cost(m, step->entry);
    const ulong items = (ulong)groups * size;
    if ((groups == 1 && !waves) || items <= __rp_limit_alone(__RP_ALONE_NANOSECONDS, cost)) return;
    __rp_place_widely(m, groups);
    // Unless it vectorises, a CPU driver gains nothing from an entry's own kernel, and may compile it for each size.
    if (__RP_SERIAL && !__rp_vectorises(m, step->entry, items)) return;
    if (items <= __rp_limit_grid(step->members, cost) || (step->flags & __RP_DELEGATED)) return;
  }
  step->place = __RP_OWN_WAVE;
  step->members = groups;
  step->rows = step->layers = 1;
}

// The most units for a step. Parents get only as many work-items as the free slots can hold the children of.
// The newest go first, which keeps a tree's frontier small.
__RP_FUNCTION uint __rp_quota(const private __rp_machine* m, uint list) {
  const local __rp_schedule* s = m->schedule;
  if (__RP_DRIVER_VECTORISES && list == __RP_LEAF_ITEMS) {
    // An entry's own kernel runs one launch at a time.
    const ulong top = s->counters.top[list];
    const uint cell = __rp_cell_slot(top) - 1;
    const ulong items = __rp_cell_start(top) - __rp_cell_start(__rp_list(m, list)[cell]);
    if (__rp_vectorises(m, __rp_cell_entry(m, list, cell), items)) return min(items, (ulong)__RP_MOST_STEP_UNITS);
  }
  if (!__RP_ANY_PARENTS || list < __RP_PARENT_ITEMS || (s->step.flags & __RP_OUT_OF_SLOTS)) return __RP_MOST_STEP_UNITS;
  const uint items = __rp_parents_for(m, __rp_free_slots(m));
  return max(__RP_ANY_GROUPS && list == __RP_PARENT_GROUPS ? items / s->counters.largestGroup[1] : items, 1U);
}

__RP_FUNCTION void __rp_plan_run(const private __rp_machine* m, uint list) {
  local __rp_schedule* s = m->schedule;
  local __rp_step* step = &s->step;
  global ulong* cells = __rp_list(m, list);
  const ulong top = s->counters.top[list], units = __rp_cell_start(top);
  const uint count = __rp_cell_slot(top), quota = units == 1 ? 1 : __rp_quota(m, list);
  const bool parents = __RP_ANY_PARENTS && list >= __RP_PARENT_ITEMS;
  cells[count] = top;
  step->list = list;
  step->from = units > quota ? units - quota : 0;
  step->to = units;
  step->last = count;
  step->first = step->firstEnded = 0;
  if (step->from) {
    step->first = __rp_find_cell(cells, 0, count, count - 1, step->from);
    step->firstEnded = step->first + (__rp_cell_start(cells[step->first]) < step->from);
    if (parents && step->firstEnded != step->first) {
      __rp_slot(m, __rp_cell_slot(cells[step->first]))->unfinished = 1;
      step->flags |= __RP_SLICING;
    }
  }
  step->endedBase = s->counters.ended;
  s->counters.ended += count - step->firstEnded;
  s->counters.top[list] = step->from << __RP_SLOT_BITS | step->firstEnded;
  if (__RP_ANY_GROUPS && (list & 1)) {
    const uint key = s->counters.leastKey[parents];
    if (parents) s->plan.parentItems += (units - step->from) * __rp_key_size(key);
    step->localBytes = s->counters.mostLocal[parents];
    if (!step->from) {
      s->counters.leastKey[parents] = ~0U;
      s->counters.mostLocal[parents] = s->counters.largestGroup[parents] = 0;
      if (!parents) s->counters.needsWave = 0;
    }
    __rp_plan_pass(m, key);
  } else {
    if (parents) s->plan.parentItems += units - step->from;
    __rp_plan_items(m);
  }
}

// Returns false if the record is too large for the executor's own groups.
__RP_FUNCTION bool __rp_plan_chain(const private __rp_machine* m, uint action, uint first, __rp_head head, ulong most) {
  local __rp_schedule* s = m->schedule;
  if (!(head.kind & __RP_IN_LINE)) return false;
  const uint entry = __rp_entry_of(head.kind);
  const float cost = __rp_cost(m, entry);
  __rp_place_alone(m, action);
  if (entry < __RP_NOTHING && !__rp_within(head, __rp_limit_in_chain(cost))) {
    if (!__RP_RESIDENT || __RP_STARTER) return false;
    __rp_place_widely(m, ~0U);
    if (!__rp_within(head, __rp_limit_grid(s->step.members, cost))) return false;
  }
  s->step.first = first;
  s->step.last = s->counters.chained = min(most, (ulong)s->plan.segment);
  s->step.endedBase = s->counters.ended;
  return true;
}

// A chain would keep other ready work waiting, and a held record is not ready even when its predecessor ends.
__RP_FUNCTION bool __rp_plan_arena_chain(const private __rp_machine* m) {
  local __rp_counters* counters = &m->schedule->counters;
  if (!__RP_ANY_EVENTS || __RP_TIMED || __RP_MODE == __RP_WAVES_MODE || counters->held) return false;
  const ulong items = counters->top[__RP_LEAF_ITEMS], groups = counters->top[__RP_LEAF_GROUPS];
  if (__rp_cell_slot(items) + __rp_cell_slot(groups) != 1 || m->schedule->plan.leafSliced) return false;
  const uint list = items ? __RP_LEAF_ITEMS : __RP_LEAF_GROUPS;
  const uint slot = __rp_cell_slot(__rp_list(m, list)[0]);
  const __rp_head head = __rp_head_of(__rp_slot(m, slot));
  if (!head.successor || (head.kind & __RP_PARENT) || !__rp_plan_chain(m, __RP_CHAIN, slot, head, ~0UL)) return false;
  counters->top[list] = 0;
  counters->leastKey[0] = ~0U;
  counters->mostLocal[0] = 0;
  return true;
}

// Whether a RESOLVE step's records are chains, to judge by one new and one ended record. Few of those become ready,
// which is what takes one group long. The grid would also cost the group the records that it has in its cache.
__RP_FUNCTION bool __rp_resolves_chains(const private __rp_machine* m, uint made) {
  const local __rp_step* step = &m->schedule->step;
  if (__RP_STARTER || !__RP_ANY_EVENTS || !__RP_RESIDENT || __RP_MODE != __RP_AUTO_MODE) return false;
  if (made + step->first > 4 * __RP_LANES || step->last || (step->flags & __RP_DELEGATED)) return false;
  if (made > __RP_MOST_RESOLVED_ALONE) {
    const uint slot = __rp_slot_at(m, step->from + made / 2, step->ringEnd, step->fresh);
    if (!(__rp_slot(m, slot)->head.kind & __RP_FOLLOWS)) return false;
  }
  return step->first <= __RP_MOST_RESOLVED_ALONE || (__rp_ended(m)[step->first / 2] & __RP_FOLLOWED);
}

__RP_FUNCTION bool __rp_plan_resolve(const private __rp_machine* m) {
  local __rp_schedule* s = m->schedule;
  local __rp_step* step = &s->step;
  const uint free = __rp_free_slots(m);
  // Failed claims have advanced the counter too, so take them back.
  if (free == 0) s->counters.taken = step->ringEnd + (m->capacity - step->fresh);
  const uint made = s->counters.taken - s->plan.admitted;
  s->plan.peak = max(s->plan.peak, m->capacity - 1 - free);
  if (__RP_UNBOUNDED && s->plan.parentItems) {
    s->plan.recordsPerItem =
        max(2 * (made / (uint)min(s->plan.parentItems, (ulong)UINT_MAX) + 1), s->plan.recordsPerItem / 4);
  }
  s->plan.parentItems = 0;
  const bool lowOnSlots = free < m->capacity / 2;
  const bool rescan = __RP_ANY_PARENTS && s->counters.held &&
                      (s->counters.rescan || (lowOnSlots && !(step->flags & __RP_LOW_ON_SLOTS)));
  step->flags = (step->flags & ~__RP_LOW_ON_SLOTS) | (lowOnSlots ? __RP_LOW_ON_SLOTS : 0);
  s->counters.rescan = 0;
  if (!made && !s->counters.ended && !rescan) return false;

  __rp_place_alone(m, __RP_RESOLVE);
  step->from = s->plan.admitted;
  step->to = s->plan.admitted = s->counters.taken;
  step->first = s->counters.ended;
  step->last = rescan ? s->counters.held : 0;
  s->counters.ended = 0;
  // Positions that stood for fresh slots are skipped in the ring.
  if ((int)(s->counters.taken - step->ringEnd) > 0) s->counters.freed = s->counters.taken;
  if (rescan) {
    step->heldSide ^= 1;
    s->counters.held = 0;
  }
  const uint records = made + step->first + step->last;
  if (__RP_MODE != __RP_SINGLE_MODE && records > __RP_MOST_RESOLVED_ALONE && !__rp_resolves_chains(m, made)) {
    __rp_place_widely(m, __rp_divide_up(records, __RP_WARP));
  }
  return true;
}

// Returns false at the end of a round that did nothing. `lists` is __RP_LISTS, or fewer to leave the parents waiting.
__RP_OUT_OF_LINE bool __rp_plan_round(const private __rp_machine* m, uint lists) {
  local __rp_schedule* s = m->schedule;
  if (__RP_ANY_GROUPS && s->counters.nextKey != ~0U) {
    const uint key = s->counters.nextKey;
    s->counters.nextKey = ~0U;
    __rp_plan_pass(m, key);
    return true;
  }
  for (;;) {
    const bool whole = s->plan.phase == 0;
#pragma unroll 1
    while (s->plan.phase < lists) {
      const uint list = s->plan.phase++;
      if (!s->counters.top[list]) continue;
      if (list < __RP_PARENT_ITEMS && __rp_plan_arena_chain(m)) return true;
      __rp_plan_run(m, list);
      if (list < __RP_PARENT_ITEMS) s->plan.leafSliced |= s->step.from != 0;
      return true;
    }
    s->plan.phase = 0;
#if __RP_SEQUENCES
    if (lists == __RP_LISTS && __rp_plan_sequence(m)) {
      __rp_place_alone(m, __RP_SEQUENCE);
      return true;
    }
#endif
    if (__rp_plan_resolve(m)) return true;
    if (whole) return false;
  }
}

// Updates the plan after a step that took this many nanoseconds.
__RP_FUNCTION void __rp_finish_step(const private __rp_machine* m, float nanoseconds) {
  local __rp_schedule* s = m->schedule;
  local __rp_step* step = &s->step;
  step->now += (ulong)nanoseconds + 1;
  // Such a step does not time itself, and only a launch that is known to be short joins a sequence.
  if (__RP_SEQUENCES && (step->flags & __RP_ONLY_ITEM)) s->counters.sample = nanoseconds / __RP_LANES;
  step->flags &= ~__RP_ONLY_ITEM;
  ++s->plan.steps;
  if (step->action == __RP_RUN || step->action == __RP_SEQUENCE) {
    if (__RP_ANY_LOOPS && step->entry != __RP_NOTHING && s->counters.sample > 0) {
      __rp_learn_cost(m, step->entry, s->counters.sample);
    }
    step->entry = __RP_NOTHING;
    s->counters.sample = 0;
    if (s->counters.exhausted) step->flags |= __RP_OUT_OF_SLOTS;
    if (s->counters.gaveUp) step->flags |= __RP_GAVE_UP;
  } else if (step->action == __RP_RESOLVE) {
    __rp_sum_ready_lists(m);
    step->fresh += max((int)(s->counters.taken - step->ringEnd), 0);
    step->ringEnd = s->counters.freed;
  } else if (step->action == __RP_CHAIN || step->action == __RP_COMMANDS) {
    const uint done = s->counters.chained;
    if (step->members > 1) step->barriers += done * step->members;
    if (step->action == __RP_CHAIN) s->counters.ended += done;
    if (step->action == __RP_COMMANDS) s->plan.remaining -= done;
    const float fitting = native_divide(__RP_SLICE_NANOSECONDS / 8.0f * done, nanoseconds + 1);
    s->plan.segment = clamp((uint)min(fitting, 0x1p30f), 1U, min(s->plan.segment * 8, __RP_LONGEST_SEGMENT));
  } else if (step->action == __RP_FIND_DEADLOCK && s->counters.stuck != ~0U && !s->counters.fault) {
    s->counters.fault = __rp_entry_of(__rp_slot(m, s->counters.stuck)->head.kind) << __RP_FAULT_BITS | __RP_STUCK;
  }
}

__RP_FUNCTION void __rp_plan_step(const private __rp_machine* m) {
  local __rp_schedule* s = m->schedule;
  if (s->step.action == __RP_START) return __rp_place_alone(m, __RP_PREPARE);
  if (s->counters.fatal) return __rp_place_alone(m, __RP_FINISH);
  if (s->step.now > s->plan.pauseAt) return __rp_place_alone(m, __RP_PAUSE);
  for (;;) {
    if (s->plan.busy) {
      if (__rp_plan_round(m, __RP_LISTS)) return;
      s->plan.busy = s->plan.leafSliced = 0;
      s->step.flags &= ~__RP_SLICING;
      if (__rp_free_slots(m) != m->capacity - 1) return __rp_place_alone(m, __RP_FIND_DEADLOCK);
    }
    const bool failed = s->counters.fault || s->counters.exhausted;
    if (failed || s->counters.stopped || !s->plan.remaining) return __rp_place_alone(m, __RP_FINISH);
    const global __rp_record* record = __rp_command_record(m, s->counters.cursor);
    if (__rp_plan_chain(m, __RP_COMMANDS, s->counters.cursor, __rp_head_of(record), s->plan.remaining)) return;
    __rp_copy_to_arena(m, record);
    s->plan.busy = 1;
    --s->plan.remaining;
  }
}
