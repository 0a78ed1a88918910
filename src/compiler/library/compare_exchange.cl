// The driver's own FUNCTION in the one form that all drivers have: on integers, with a private expected value. The
// object is a T in SPACE, and a WORD holds its bits. See templates.hpp.
#ifdef COMMON

#define JOIN(a, b) a##b
#define PASTE(a, b) JOIN(a, b)
#define BITS (volatile SPACE PASTE(atomic_, WORD)*)object, &seen, PASTE(as_, WORD)(desired)

#else

#if EXPLICIT
bool NAME(volatile SPACE void* object, EXPECTED_SPACE T* expected, T desired, memory_order success,
          memory_order failure, memory_scope scope) {
  WORD seen = PASTE(as_, WORD)(*expected);
  const bool exchanged = FUNCTION(BITS, success, failure, scope);
#else
bool NAME(volatile SPACE void* object, EXPECTED_SPACE T* expected, T desired) {
  WORD seen = PASTE(as_, WORD)(*expected);
  const bool exchanged = FUNCTION(BITS);
#endif
  if (!exchanged) *expected = PASTE(as_, T)(seen);
  return exchanged;
}

#endif
