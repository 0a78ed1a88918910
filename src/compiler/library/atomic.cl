// The C11 atomics, from those of OpenCL C 1.1 and fences. See templates.hpp.
//
// The object is a T in SPACE. Operations work on its bits as a WORD, and PRIMITIVE(add) names the driver's function.
// A narrower scope than the device's is not worth telling apart, and orders are all relaxed or all fenced.
#if defined(COMMON)

#define JOIN(a, b) a##b
#define PASTE(a, b) JOIN(a, b)
#define PRIMITIVE(operation) PASTE(PREFIX, operation)
#define TO_WORD(value) PASTE(as_, WORD)(value)
#define TO_VALUE(word) PASTE(as_, T)(word)

void __rp_atomic_fence(int order) {
  if (order != 0) mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

#else

#undef APPLY
#if GENERIC
#define APPLY(operation, ...)                                                                    \
  (to_local(object) ? PRIMITIVE(operation)((volatile local WORD*)to_local(object), __VA_ARGS__) \
                    : PRIMITIVE(operation)((volatile global WORD*)to_global(object), __VA_ARGS__))
#else
#define APPLY(operation, ...) PRIMITIVE(operation)((volatile SPACE WORD*)object, __VA_ARGS__)
#endif

#if defined(EXPECTED_SPACE)
bool NAME(volatile SPACE T* object, EXPECTED_SPACE T* expected, T desired, int order) {
  const WORD wanted = TO_WORD(*expected);
  __rp_atomic_fence(order);
  const WORD found = APPLY(cmpxchg, wanted, TO_WORD(desired));
  __rp_atomic_fence(order);
  if (found != wanted) *expected = TO_VALUE(found);
  return found == wanted;
}
#else
T NAME(volatile SPACE T* object, T operand, int order) {
  __rp_atomic_fence(order);
  const WORD found = APPLY(OPERATION, TO_WORD(operand));
  __rp_atomic_fence(order);
  return TO_VALUE(found);
}
#endif

#endif
