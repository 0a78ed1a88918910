// Where a generic pointer points, in PTX. See templates.hpp.
#ifdef COMMON

#define TEST(result, space, pointer) \
  __asm__("{ .reg .pred inside; isspacep." space " inside, %1; selp.u32 %0, 1, 0, inside; }" : "=r"(result) : "l"((ulong)pointer))

#elif defined(SPACE)

SPACE void* NAME(const volatile void* pointer) {
  uint inside;
  TEST(inside, PTX_SPACE, pointer);
  // The driver crashes on a conversion that it can see is to the wrong space, even if that never runs.
  void* hidden;
  __asm__("mov.u64 %0, %1;" : "=l"(hidden) : "l"((ulong)pointer));
  return inside && hidden != 0 ? (SPACE void*)hidden : (SPACE void*)0;
}

#else

cl_mem_fence_flags NAME(const volatile void* pointer) {
  uint inside;
  TEST(inside, "shared", pointer);
  return inside ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

#endif
