// A work-item's place in a chain of records. Slot 0, which ends a chain in the arena, follows nothing.

typedef struct {
  global uchar* base;
  uint stride;
  global uint* log;  // Of ended records; null for the script.
  uint at;
  __rp_head head;
  uint done, most;
  uint warming, warmed;
} __rp_walk;

__RP_FUNCTION global __rp_record* __rp_record_on(const private __rp_walk* w, uint at) {
  return (global __rp_record*)(w->base + (ulong)at * w->stride);
}

__RP_FUNCTION __rp_head __rp_head_after(const private __rp_walk* w, __rp_head head) {
  return __rp_head_of(__rp_record_on(w, head.successor));
}

__RP_FUNCTION void __rp_log_link(const private __rp_walk* w) {
  if (w->log) w->log[w->done] = w->at | __RP_FOLLOWED;
}

__RP_FUNCTION void __rp_advance(private __rp_walk* w, __rp_head next) {
  ++w->done;
  w->at = w->head.successor;
  w->head = next;
}

__RP_FUNCTION bool __rp_comes_next(const private __rp_walk* w, uint flags) {
  return ((w->head.kind & flags) == flags) & (w->done != w->most);
}

// Records mostly lie in the order in which they run, so one warp loads what lies ahead. A prefetch is far slower.
__RP_FUNCTION void __rp_warm_cache(private __rp_walk* w, uint laneInWarp) {
  const global uchar* ahead = (const global uchar*)__rp_record_on(w, w->at) + __RP_LOOK_AHEAD_BYTES / 2;
  w->warmed ^= w->warming;
  if (!__RP_SERIAL && laneInWarp < 32) w->warming = *(const global uint*)(ahead + laneInWarp * 32);
}
