// A lane's view of the executor's memory: where things are, and how the shared counters change.

#if __RP_WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
// Conditions mix in the generator's constants, so that unused paths fold away.
#pragma clang diagnostic ignored "-Wconstant-logical-operand"

// For the large functions. A CPU driver compiles a kernel's own body three times, and a call costs little there. They
// are not static: the optimiser would fold a `local` variable's address into them, and the driver moves it afterwards.
#if __RP_SERIAL
#define __RP_OUT_OF_LINE __attribute__((noinline))
#else
#define __RP_OUT_OF_LINE __RP_FUNCTION
#endif

#define __RP_RARELY(condition) __builtin_expect(!!(condition), 0)

#define __RP_DECLARE_BUFFER(n) , global uchar* __rp_buffer_##n

// Two entries follow the program's own: a launch with nothing to run, and the back edge of the host's loop.
#define __RP_NOTHING __RP_ENTRY_COUNT
#define __RP_EDGE (__RP_ENTRY_COUNT + 1)

typedef struct {
  global __rp_control* control;
  global uchar* arena;
  global uchar* variables;
  global __rp_trace_row* trace;
  __rp_queue defaultQueue;
  uint capacity;
  local __rp_schedule* schedule;  // This group's copy.
  bool copied;                    // There is such a copy.
  bool alone;                     // No other group is at work, so the copy's counters are the true ones.
  uint rank;                      // Among the step's members.
  uint lane;
  uint lanes;
  local uchar* pool;  // The teams' local memory.
} __rp_machine;

#define __RP_STEP(m, field) ((m)->copied ? (m)->schedule->step.field : (m)->control->schedule.step.field)
#define __RP_LOCAL_COUNTER(m, field) (&(m)->schedule->counters.field)
#define __RP_GLOBAL_COUNTER(m, field) (&(m)->control->schedule.counters.field)
#define __RP_UPDATE(m, atomic, field, value) \
  ((m)->alone ? atomic(__RP_LOCAL_COUNTER(m, field), value) : atomic(__RP_GLOBAL_COUNTER(m, field), value))
#define __RP_FIRST(word, value) atomic_cmpxchg(word, 0, value)
#define __RP_GET(m, field) ((m)->alone ? *__RP_LOCAL_COUNTER(m, field) : *__RP_GLOBAL_COUNTER(m, field))
#define __RP_SET(m, field, value) \
  ((m)->alone ? (*__RP_LOCAL_COUNTER(m, field) = (value)) : (*__RP_GLOBAL_COUNTER(m, field) = (value)))

// With one work-item in the group, being alone needs no atomics.
#define __RP_PLAIN_ADD(word, amount) ((*(word) += (amount)) - (amount))
#define __RP_ADD_WITH(m, atomic, field, amount)                                     \
  (__RP_SERIAL && (m)->alone ? __RP_PLAIN_ADD(__RP_LOCAL_COUNTER(m, field), amount) \
                             : __RP_UPDATE(m, atomic, field, amount))
#define __RP_ADD(m, field, amount) __RP_ADD_WITH(m, atomic_add, field, amount)

// Some drivers assign a large struct byte by byte. These are all aligned to 16 bytes.
#define __RP_COPY(toSpace, to, fromSpace, from)                                                            \
  do {                                                                                                     \
    uint4 __rp_words[sizeof(to) / 16];                                                                     \
    _Pragma("unroll") for (uint i = 0; i < sizeof(to) / 16; ++i) __rp_words[i] =                           \
        ((fromSpace __rp_aliasing_uint4*)&(from))[i];                                                      \
    _Pragma("unroll") for (uint i = 0; i < sizeof(to) / 16; ++i)((toSpace __rp_aliasing_uint4*)&(to))[i] = \
        __rp_words[i];                                                                                     \
  } while (0)
typedef uint4 __attribute__((may_alias)) __rp_aliasing_uint4;

__RP_FUNCTION uint __rp_add(const private __rp_machine* m, global uint* word, uint amount) {
  return __RP_SERIAL && m->alone ? __RP_PLAIN_ADD(word, amount) : atomic_add(word, amount);
}

// Two launches may use one buffer with different types, so even plain loops must keep their accesses in order.
__RP_FUNCTION void __rp_group_barrier(void) {
#if __RP_SERIAL
  __RP_KEEP_ORDER();
#else
  __RP_BARRIER();
#endif
}

__RP_FUNCTION uint __rp_entry_of(uint kind) { return kind & __RP_ENTRY_MASK; }
__RP_FUNCTION uint __rp_group_size(__rp_head head) { return head.group & 0xffff; }
__RP_FUNCTION uint __rp_local_bytes(__rp_head head) { return (head.group >> 16) * 128; }
__RP_FUNCTION bool __rp_runs_in_groups(uint entry) {
  return __RP_ANY_GROUPS && (__rp_traits[entry] & (__RP_COOPERATIVE | __RP_ISOLATED));
}

__RP_FUNCTION global __rp_record* __rp_slot(const private __rp_machine* m, uint slot) {
  return (global __rp_record*)(m->arena + (ulong)slot * __RP_SLOT_BYTES + __RP_ARGUMENTS_AT) - 1;
}
__RP_FUNCTION __rp_head __rp_head_of(const global __rp_record* record) {
  const uint4 words = *(const global __rp_aliasing_uint4*)&record->head;
  const __rp_head head = {words.x, words.y, words.z, words.w};
  return head;
}
__RP_FUNCTION global __rp_times* __rp_times_of(global __rp_record* record) { return (global __rp_times*)record - 1; }

// After the slots: the ready lists, the ring of free slots, the log of ended records, and two lists of held ones.
__RP_FUNCTION global ulong* __rp_list(const private __rp_machine* m, uint list) {
  return (global ulong*)(m->arena + (ulong)m->capacity * __RP_SLOT_BYTES) + (ulong)list * m->capacity;
}
__RP_FUNCTION global uint* __rp_ended(const private __rp_machine* m) { return (global uint*)__rp_list(m, __RP_LISTS); }
__RP_FUNCTION global uint* __rp_held(const private __rp_machine* m, uint side) {
  return __rp_ended(m) + (ulong)(1 + side) * m->capacity;
}
// The ring has at least twice the slots' number of cells, so a RESOLVE step can read new records while it frees others.
__RP_FUNCTION global uint* __rp_ring_cell(const private __rp_machine* m, uint position) {
  return __rp_held(m, 2) + (position & (~0U >> (clz(m->capacity) - 1)));
}
__RP_FUNCTION uint __rp_slot_at(const private __rp_machine* m, uint position, uint ringEnd, uint fresh) {
  // A load of the same cell each time costs less than a branch.
  const bool reused = (int)(position - ringEnd) < 0;
  const uint listed = *__rp_ring_cell(m, reused ? position : 0);
  return reused ? listed : fresh + (position - ringEnd);
}

// Marks in the log of ended records.
#define __RP_FOLLOWED (1U << 31)  // Its successor has already run.
#define __RP_RELEASED (1U << 30)  // A complete event that has lost its last reference.

// An event's status.
#define __RP_FAILED 1U
#define __RP_COMPLETE 2U
#define __RP_SIGNALLED 4U

__RP_FUNCTION global __rp_entry_state* __rp_entry_states(const private __rp_machine* m) {
  return (global __rp_entry_state*)(m->control + 1);
}

// Commands are numbered by where their arguments start, in units of __RP_COMMAND_UNIT from the control block.
__RP_FUNCTION global __rp_record* __rp_command_record(const private __rp_machine* m, uint number) {
  return (global __rp_record*)((global uchar*)m->control + (ulong)number * __RP_COMMAND_UNIT) - 1;
}

__RP_FUNCTION void __rp_report_fault(const private __rp_machine* m, uint code, uint place) {
  __RP_UPDATE(m, __RP_FIRST, fault, place << __RP_FAULT_BITS | code);
}

__RP_FUNCTION float __rp_nanoseconds(ulong ticks) { return (float)ticks * __RP_NANOSECONDS_PER_TICK; }
