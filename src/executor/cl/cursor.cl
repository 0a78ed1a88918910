// A lane's position in a linked list of records. In the arena, slot 0 ends a list: it lacks __RP_FOLLOWS.

typedef struct {
  global uchar* base;
  uint stride;
  global uint* log;  // Of ended records; null for the host's commands.
  uint at;
  __rp_head head;
  uint done, most;
  uint warming, warmed;  // The values that __rp_warm_cache loads, kept so that the loads are not removed.
} __rp_cursor;

__RP_FUNCTION global __rp_record* __rp_record_on(const private __rp_cursor* w, uint at) {
  return (global __rp_record*)(w->base + (ulong)at * w->stride);
}

__RP_FUNCTION __rp_head __rp_head_after(const private __rp_cursor* w, __rp_head head) {
  return __rp_head_of(__rp_record_on(w, head.successor));
}

__RP_FUNCTION void __rp_log_record(const private __rp_cursor* w) {
  if (w->log) w->log[w->done] = w->at | __RP_FOLLOWED;
}

__RP_FUNCTION void __rp_advance(private __rp_cursor* w, __rp_head next) {
  ++w->done;
  w->at = w->head.successor;
  w->head = next;
}

__RP_FUNCTION bool __rp_comes_next(const private __rp_cursor* w, uint flags) {
  return ((w->head.kind & flags) == flags) & (w->done != w->most);
}

// Records mostly lie in the order in which they run, so one warp loads what lies ahead. A prefetch is far slower.
__RP_FUNCTION void __rp_warm_cache(private __rp_cursor* w, uint laneInWarp) {
  const global uchar* ahead = (const global uchar*)__rp_record_on(w, w->at) + __RP_LOOK_AHEAD_BYTES / 2;
  w->warmed ^= w->warming;
  if (!__RP_SERIAL && laneInWarp < 32) w->warming = *(const global uint*)(ahead + laneInWarp * 32);
}
