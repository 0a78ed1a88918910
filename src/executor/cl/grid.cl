// The resident grid. The first group to start plans, and hands steps to the groups that have joined by then, so
// nobody ever waits for a group that the device has not started.

// The planner publishes a step by writing a ticket. From the low bits up: how many groups take part, a flag for a step
// without the planner's own group, and a sequence number.
#define __RP_MEMBER_MASK 0xfffU
#define __RP_TICKET_DELEGATED 0x1000U
#define __RP_TICKET_NUMBER 0x2000U
#define __RP_EXIT_TICKET (~0U)

// How long the planner gives late groups before it shares a step out among fewer.
#define __RP_JOIN_POLLS 2000

#if __RP_RESIDENT

__RP_FUNCTION uint __rp_joined(const private __rp_machine* m) {
  local __rp_plan* plan = &m->schedule->plan;
  if (plan->joined == plan->groups) return plan->joined;
  for (uint polls = plan->joined ? 1 : __RP_JOIN_POLLS; polls && plan->joined != plan->groups; --polls) {
    plan->joined = __rp_load_acquire(&m->control->grid.joined);
  }
  return plan->joined;
}

__RP_FUNCTION void __rp_publish_step(const private __rp_machine* m, bool delegated) {
  local __rp_schedule* s = m->schedule;
  __RP_COPY(global, m->control->schedule.counters, local, s->counters);
  __RP_COPY(global, m->control->schedule.step, local, s->step);
  s->plan.ticket = (s->plan.ticket | (__RP_TICKET_NUMBER - 1)) + 1;
  s->plan.ticket |= s->step.members | (delegated ? __RP_TICKET_DELEGATED : 0);
  ++s->plan.gridSteps;
  s->plan.arrivals += s->step.members - !delegated;
  __rp_store_release(&m->control->grid.ticket, s->plan.ticket);
}

__RP_FUNCTION void __rp_await_members(const private __rp_machine* m) {
  __rp_await(&m->control->grid.arrived, m->schedule->plan.arrivals);
  __RP_COPY(local, m->schedule->counters, global, m->control->schedule.counters);
}

// Only members read the step, and the planner waits for all of them before it writes the next.
__RP_FUNCTION void __rp_await_step(const private __rp_machine* m, uint joinOrder) {
  local __rp_schedule* s = m->schedule;
  for (;;) {
    const uint ticket = __rp_load_acquire(&m->control->grid.ticket);
    if (ticket == __RP_EXIT_TICKET) {
      s->step.action = __RP_FINISH;
      return;
    }
    if (ticket == s->plan.ticket) continue;
    s->plan.ticket = ticket;
    if (joinOrder - !!(ticket & __RP_TICKET_DELEGATED) < (ticket & __RP_MEMBER_MASK)) break;
  }
  __RP_COPY(local, s->step, global, m->control->schedule.step);
}

// The last group to leave clears the grid for the next launch.
__RP_FUNCTION void __rp_leave_grid(const private __rp_machine* m, uint joinOrder) {
  global __rp_grid* grid = &m->control->grid;
  if (joinOrder == 0) __rp_store_release(&grid->ticket, __RP_EXIT_TICKET);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  if (atomic_inc(&grid->left) + 1 == get_num_groups(0)) {
    grid->joined = grid->left = grid->ticket = grid->arrived = grid->barrier = 0;
  }
}

#endif
