// The driver's own FUNCTION, for an expected value that is not private. See instances.hpp.
#ifndef COMMON

#if EXPLICIT
bool NAME(volatile SPACE ATOMIC* object, EXPECTED_SPACE T* expected, T desired, memory_order success,
          memory_order failure, memory_scope scope) {
  T seen = *expected;
  const bool exchanged = FUNCTION(object, &seen, desired, success, failure, scope);
#else
bool NAME(volatile SPACE ATOMIC* object, EXPECTED_SPACE T* expected, T desired) {
  T seen = *expected;
  const bool exchanged = FUNCTION(object, &seen, desired);
#endif
  if (!exchanged) *expected = seen;
  return exchanged;
}

#endif
