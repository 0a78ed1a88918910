// The host's launches, or commands. They are records like any other, each the successor of the one before it.

// Where a Batch's buffer field has the buffer's index.
#define __RP_BUFFER_INDEX_MASK 0xffff

__RP_FUNCTION global uint* __rp_command_words(const private __rp_machine* m, uint offset) {
  return (global uint*)((global uchar*)m->control + offset);
}

// Chooses what the host left open, and turns buffer indices into addresses.
__RP_FUNCTION void __rp_prepare(const private __rp_machine* m, const local ulong* buffers) {
  const local __rp_plan* plan = &m->schedule->plan;
  const global uint* launches = __rp_command_words(m, plan->commandTable);
  for (uint i = m->lane; i < plan->commandCount; i += m->lanes) {
    global __rp_record* record = __rp_command_record(m, launches[i]);
    const __rp_head raw = __rp_head_of(record);
    __rp_head head = __rp_describe(record, __rp_entry_of(raw.kind), raw.kind >> __RP_DIMENSIONS_SHIFT & 3,
                                   __rp_extent_of(record, raw), __rp_local_bytes(raw));
    head.kind |= __RP_FOLLOWS;
    head.successor = raw.successor;
    record->head = head;
  }
  const global uint* fields = launches + plan->commandCount;
  for (uint i = m->lane; i < plan->bufferFieldCount; i += m->lanes) {
    global ulong* field = (global ulong*)__rp_command_words(m, fields[i]);
    *field = buffers[*field & __RP_BUFFER_INDEX_MASK];
  }
}

// The back edge of a loop: numbers the next iteration, and says whether the flag ends the loop.
__RP_FUNCTION bool __rp_run_edge(private __rp_context* c, global __rp_record* record) {
  const private __rp_machine* m = &c->machine;
  global __rp_edge* edge = (global __rp_edge*)(record + 1);
  const ulong flag = edge->flagBuffer ? edge->flagBuffer + edge->flagOffset : 0;
  __rp_grid_barrier_wait(c);
  if (m->lane == 0 && m->rank == 0 && (__RP_STEP(m, flags) & __RP_COUNTS_ITERATIONS)) {
    const ulong iteration = edge->iteration;
    edge->iteration = iteration + edge->increment;
    const global uint* counter = (const global uint*)(edge + 1);
    for (uint i = 0; i < edge->counters; ++i) {
      global uint* field = __rp_command_words(m, counter[i] & ~1U);
      field[0] = iteration;
      if (counter[i] & 1) field[1] = iteration >> 32;
    }
  }
  return flag && *(const global uint*)flag != 0;
}

// A command that cannot run in a chain is copied to slot 1 of the empty arena, and scheduled like a child.
__RP_FUNCTION void __rp_copy_to_arena(const private __rp_machine* m, const global __rp_record* from) {
  local __rp_schedule* s = m->schedule;
  s->step.fresh = 1;
  s->step.ringEnd = s->counters.freed = s->counters.taken = s->plan.admitted;
  ++s->counters.taken;
  // The last record of a chain has this one as its successor.
  const __rp_head none = {0};
  __rp_slot(m, 0)->head = none;
  global __rp_record* root = __rp_slot(m, 1);
  __rp_head head = __rp_head_of(from);
  s->counters.cursor = head.successor;
  head.successor = 0;
  const __rp_dependences deps = {0};
  root->head = head;
  root->deps = deps;
  if (head.kind & __RP_SHAPED) root->extent = from->extent;
  for (uint i = 0; i * 4 < __rp_argument_bytes[__rp_entry_of(head.kind)]; ++i) {
    ((global uint*)(root + 1))[i] = ((const global uint*)(from + 1))[i];
  }
  if (__RP_OBSERVED) {
    root->depth = root->parentId = 0;
    root->id = ++s->counters.launched;
  }
}
