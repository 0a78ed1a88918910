// Device events. A handle has a serial number in its high word and a slot in its low word. A complete event's slot is
// reclaimed even if the program never releases it; a handle whose serial no longer matches therefore means "complete".

__RP_FUNCTION bool __rp_is_valid_event(const private __rp_context* c, __rp_event event) {
  return event >> 63 && (uint)event != 0 && (uint)event < c->machine.capacity;
}

// Null if the event is not valid, or is complete and reclaimed.
__RP_FUNCTION global __rp_record* __rp_live_event(const private __rp_context* c, __rp_event event) {
  if (!__rp_is_valid_event(c, event)) return 0;
  global __rp_record* record = __rp_slot(&c->machine, (uint)event);
  return *(volatile global uint*)&record->event.serial == (uint)(event >> 32) ? record : 0;
}

__RP_FUNCTION __rp_event __rp_open_event(global __rp_record* record, uint slot, uint serial, uint references) {
  const __rp_event_state state = {1, references, serial, 0};
  record->event = state;
#if __RP_TIMED
  const __rp_times times = {0};
  *__rp_times_of(record) = times;
#endif
  return (ulong)serial << 32 | slot;
}

__RP_FUNCTION void __rp_count_references(const private __rp_context* c, int change) {
#if __RP_OBSERVED
  __RP_ADD(&c->machine, leakedEvents, (uint)change);
#endif
}

__RP_FUNCTION void __rp_log_ended(const private __rp_machine* m, uint item) {
  __rp_ended(m)[__RP_ADD(m, ended, 1U)] = item;
}

__RP_FUNCTION __rp_event __rp_create_user_event(private __rp_context* c, uint site) {
  const uint slot = __rp_take_slot(c, site, true);
  if (!slot) return 0;
  global __rp_record* record = __rp_slot(&c->machine, slot);
  const __rp_head head = {__RP_NOTHING | __RP_USER_EVENT | __RP_HAS_EVENT, 1, 1, 0};
  const __rp_dependences deps = {0};
  record->head = head;
  record->deps = deps;
  __rp_count_references(c, 1);
  return c->producer.last = __rp_open_event(record, slot, __rp_newest_serial(c), 1);
}

__RP_FUNCTION void __rp_set_user_event_status(private __rp_context* c, __rp_event event, int status) {
  global __rp_record* record = __rp_live_event(c, event);
  if (!record || status > 0 || !(record->head.kind & __RP_USER_EVENT)) return;
  if (atomic_cmpxchg(&record->event.status, 0, __RP_SIGNALLED | (status < 0 ? __RP_FAILED : 0)) == 0) {
    __rp_log_ended(&c->machine, (uint)event);
  }
}

__RP_FUNCTION void __rp_retain_event(private __rp_context* c, __rp_event event) {
  global __rp_record* record = __rp_live_event(c, event);
  if (record) __rp_add(&c->machine, &record->event.references, 1);
  __rp_count_references(c, __rp_is_valid_event(c, event));
}

__RP_FUNCTION void __rp_release_event(private __rp_context* c, __rp_event event) {
  __rp_count_references(c, -(int)__rp_is_valid_event(c, event));
  global __rp_record* record = __rp_live_event(c, event);
  if (!record) return;
  const uint references = __rp_add(&c->machine, &record->event.references, -1);
  if (__RP_PROFILES && references == 1 && (record->event.status & __RP_COMPLETE)) {
    __rp_log_ended(&c->machine, (uint)event | __RP_RELEASED);
  }
}

__RP_FUNCTION void __rp_write_profile(const global __rp_times* times, global ulong* value) {
  value[0] = times->ended - times->started;
  value[1] = times->completed - times->started;
}

// A program that calls this keeps each complete event until it is released.
__RP_FUNCTION void __rp_capture_event_profiling_info(private __rp_context* c, __rp_event event, int name,
                                                     global void* value) {
  global __rp_record* record = __rp_live_event(c, event);
  if (!__RP_PROFILES || !record) return;
  if (record->event.status & __RP_COMPLETE) {
    __rp_write_profile(__rp_times_of(record), (global ulong*)value);
  } else {
    __rp_times_of(record)->capture = (ulong)value;
  }
}
