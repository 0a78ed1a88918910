// The executor as it runs on NVIDIA's GPUs, with teams, pipelined chains and a resident grid, for PoCL on x86-64.
// lanes = 16
// warp = 2
// teams = 7
// computeUnits = 2
// prefersResident = 1
// aloneNanoseconds = 4000
// chainNanoseconds = 2000

// A team's barrier is met by only some lanes, which no CPU driver allows. So a work-group's first work-item runs all
// lanes as coroutines. They take turns in the kernel's own stack frame, and are saved in unused stack far below it.

#define __RP_CO_FRAME_BYTES (256 << 10)
#define __RP_CO_ALL __RP_LANES             // The barrier of all lanes; those below it are the teams'.
#define __RP_CO_NONE (__RP_LANES + 1)      // No barrier: the lane can run.
#define __RP_CO_FINISHED (__RP_LANES + 2)  // Never opens.

typedef struct {
  ulong resumeAt, stackPointer;
  uchar frame[__RP_CO_FRAME_BYTES];
} __rp_co_image;

typedef struct {
  uint current, finished;
  uint arrived[__RP_LANES + 1];
  uint waitsAt[__RP_LANES];
  __rp_co_image images[__RP_LANES];
} __rp_co_state;

#define __RP_CO ((volatile global __rp_co_state*)((ulong)__builtin_frame_address(0) - (1 << 20)) - 1)

// Saves the frame, with its red zone, in `from`, and goes on where `to` was saved. No register but these two survives.
__RP_FUNCTION void __rp_co_switch(uint from, uint to) {
  ulong a = (ulong)&__RP_CO->images[from], d = (ulong)&__RP_CO->images[to];
  __asm__ volatile(
      "lea 1f(%%rip), %%rcx; mov %%rcx, (%%rax); mov %%rsp, 8(%%rax);"
      "lea -128(%%rsp), %%rsi; lea 16(%%rax), %%rdi; mov %%rbp, %%rcx; sub %%rsi, %%rcx;"
      "cmp %2, %%rcx; jbe 2f; ud2; 2: rep movsb;"
      "mov 8(%%rdx), %%rsp; lea -128(%%rsp), %%rdi; lea 16(%%rdx), %%rsi; mov %%rbp, %%rcx; sub %%rdi, %%rcx;"
      "rep movsb; jmp *(%%rdx); 1:"
      : "+a"(a), "+d"(d)
      : "i"(__RP_CO_FRAME_BYTES)
      : "memory", "cc", "rbx", "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0",
        "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13",
        "xmm14", "xmm15", "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25",
        "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7");
}

// Counts the current lane at a barrier, which opens once `size` have arrived.
__attribute__((noinline)) void __rp_co_arrive(volatile global __rp_co_state* co, uint barrier, uint size, bool waits) {
  if (waits) co->waitsAt[co->current] = barrier;
  if (++co->arrived[barrier] != size) return;
  co->arrived[barrier] = 0;
  for (uint lane = 0; lane < __RP_LANES; ++lane) {
    if (co->waitsAt[lane] == barrier) co->waitsAt[lane] = __RP_CO_NONE;
  }
}

// An odd step reaches every lane, in an order that no correct code can rely on. A deadlock ends the process.
__attribute__((noinline)) uint __rp_co_next(volatile global __rp_co_state* co) {
  for (uint turn = 1; turn <= __RP_LANES; ++turn) {
    const uint lane = (co->current + 7 * turn) % __RP_LANES;
    if (co->waitsAt[lane] == __RP_CO_NONE) return co->current = lane;
  }
  __asm__ volatile("ud2");
  return 0;
}

__attribute__((noinline)) void __rp_co_fork(volatile global __rp_co_state* co) {
  for (uint lane = 0; lane < __RP_LANES; ++lane) co->waitsAt[lane] = __RP_CO_NONE;
  for (uint barrier = 0; barrier <= __RP_CO_ALL; ++barrier) co->arrived[barrier] = 0;
  const ulong words = ((ulong)(co + 1) + (1 << 20) - co->images[0].stackPointer + 128 + 16) / 8;
  for (uint lane = 1; lane < __RP_LANES; ++lane) {
    for (uint i = 0; i < words; ++i)
      ((volatile global ulong*)&co->images[lane])[i] = ((volatile global ulong*)co->images)[i];
  }
}

__RP_FUNCTION void __rp_co_yield(void) {
  const uint from = __RP_CO->current;
  __rp_co_switch(from, __rp_co_next(__RP_CO));
}

// Returns once in each lane.
__RP_FUNCTION uint __rp_co_start(void) {
  __RP_CO->current = __RP_CO->finished = 0;
  __rp_co_switch(0, 0);
  if (__RP_CO->current == 0) __rp_co_fork(__RP_CO);
  return __RP_CO->current;
}

// A lane that returns from the kernel goes on in PoCL's loop over work-items, and so comes here as the second one.
// Only the last lane gets any further.
__RP_FUNCTION void __rp_co_finish(void) {
  __RP_CO->waitsAt[__RP_CO->current] = __RP_CO_FINISHED;
  if (++__RP_CO->finished != __RP_LANES) __rp_co_yield();
}

__RP_FUNCTION void __rp_team_signal(uint team, uint size) { __rp_co_arrive(__RP_CO, team, size, false); }

__RP_FUNCTION void __rp_team_barrier(uint team, uint size) {
  __rp_co_arrive(__RP_CO, team, size, true);
  __rp_co_yield();
}

#define __RP_DECLARE_LANE(name)               \
  if (get_local_id(0) == 1) __rp_co_finish(); \
  if (get_local_id(0) != 0) return;           \
  const uint name = __rp_co_start()
#define __RP_BARRIER() __rp_team_barrier(__RP_CO_ALL, __RP_LANES)
#define __RP_SPIN() __rp_co_yield()
