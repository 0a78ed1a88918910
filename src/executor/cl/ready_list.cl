// A RUN step takes launches from the top of a ready list, and numbers their units (work-items or work-groups) as one
// range that its lanes share out.

__RP_FUNCTION uint __rp_cell_slot(ulong cell) { return cell & __RP_SLOT_MASK; }
__RP_FUNCTION ulong __rp_cell_start(ulong cell) { return cell >> __RP_SLOT_BITS; }

// A galloping search for the cell in [low, high) that holds a unit. If all launches have one size, the guess is exact.
__RP_FUNCTION uint __rp_find_cell(const global ulong* cells, uint low, uint high, uint guess, ulong unit) {
  guess = clamp(guess, low, high - 1);
  for (uint reach = 1; high - low > 1; reach *= 4) {
    if (__rp_cell_start(cells[guess]) > unit) {
      high = guess;
      guess -= min(reach, (high - low + 1) / 2);
    } else if (__rp_cell_start(cells[guess + 1]) <= unit) {
      low = guess + 1;
      guess += min(reach, (high - low + 1) / 2);
    } else {
      return guess;
    }
    reach = min(reach, 1U << 24);
  }
  return low;
}

// The part of one launch that the step runs.
typedef struct {
  uint cell;
  uint slot;
  uint first, end;  // In the step's units.
  ulong later;      // Units of the launch from `first` on, later slices included.
} __rp_subrange;

__RP_FUNCTION uint __rp_step_units(const private __rp_machine* m) { return __RP_STEP(m, to) - __RP_STEP(m, from); }

__RP_FUNCTION __rp_subrange __rp_subrange_in(const private __rp_machine* m, uint cell) {
  const global ulong* cells = __rp_list(m, __RP_STEP(m, list));
  const ulong from = __RP_STEP(m, from), start = __rp_cell_start(cells[cell]), end = __rp_cell_start(cells[cell + 1]);
  const __rp_subrange part = {cell, __rp_cell_slot(cells[cell]), max(start, from) - from, end - from, end - start};
  return part;
}

__RP_FUNCTION __rp_subrange __rp_subrange_at(const private __rp_machine* m, uint unit) {
  const uint low = __RP_STEP(m, first), high = __RP_STEP(m, last);
  if (high - low == 1) return __rp_subrange_in(m, low);
  const uint guess = low + (uint)((unit + 0.5f) * native_divide((float)(high - low), (float)__rp_step_units(m)));
  const global ulong* cells = __rp_list(m, __RP_STEP(m, list));
  return __rp_subrange_in(m, __rp_find_cell(cells, low, high, guess, __RP_STEP(m, from) + unit));
}

// The RESOLVE step overwrites the cells, so it learns from the log which launches have ended.
__RP_FUNCTION void __rp_log_step_endings(const private __rp_machine* m, __rp_share share) {
  const uint list = __RP_STEP(m, list);
  const global ulong* cells = __rp_list(m, list) + __RP_STEP(m, firstEnded);
  global uint* log = __rp_ended(m) + __RP_STEP(m, endedBase);
  const bool anyHeld = __RP_ANY_PARENTS && list >= __RP_PARENT_ITEMS && (__RP_STEP(m, flags) & __RP_SLICING);
  for (uint i = share.first; i < share.end; i += share.stride) {
    const uint slot = log[i] = __rp_cell_slot(cells[i]);
    if (anyHeld && __rp_slot(m, slot)->unfinished) {
      __rp_slot(m, slot)->unfinished = 0;
      __RP_SET(m, rescan, 1U);
    }
  }
}

__RP_FUNCTION uint __rp_step_endings(const private __rp_machine* m) {
  return __RP_STEP(m, last) - __RP_STEP(m, firstEnded);
}

// A key names the work-groups that one driver launch can run. A list of groups takes one pass for each, in order;
// a pass by teams serves every entry of its size.
__RP_FUNCTION uint __rp_key(uint entry, uint size) {
  return (__rp_traits[entry] & __RP_ISOLATED ? __RP_ISOLATED_KEY : 0) | size << 16 | entry;
}
__RP_FUNCTION uint __rp_key_size(uint key) { return (key & ~__RP_ISOLATED_KEY) >> 16; }

// Gives the context the ids of the step's work-group `unit`, and returns that group's key.
__RP_FUNCTION uint __rp_set_step_group(private __rp_context* c, uint unit) {
  const __rp_subrange part = __rp_subrange_at(&c->machine, unit);
  const global __rp_record* record = __rp_slot(&c->machine, part.slot);
  const __rp_head head = __rp_head_of(record);
  __rp_load_range(c, record, head);
  __rp_produce_for(c, part.slot, record, head.kind);
  const ulong index = __rp_count_groups(&c->extent) - part.later + (unit - part.first);
  return __rp_key(__rp_entry_of(head.kind), __rp_set_group(c, index));
}

__RP_FUNCTION void __rp_defer_to_later_pass(const private __rp_machine* m, uint key) {
  if (key > __RP_STEP(m, key)) __RP_UPDATE(m, atomic_min, nextKey, key);
}
