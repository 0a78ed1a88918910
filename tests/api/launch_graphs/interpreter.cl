// Runs a launch graph that is held in buffers. graph.hpp describes the structs.
typedef struct {
  uint dimensions, items[3], group[3], offset[3];
  uint cooperative, flags, firstCell, firstInput, inputCount, firstStep, stepCount;
} Node;
typedef struct {
  uint action, issuer, node, waitSlots, slot, gateSlot, signal;
} Step;
enum { Launch, Marker, CreateUserEvent, SetUserEvent, Retain, Release };
#define SLOTS 8
#define NONE 0xffffffffu

#define GRAPH_PARAMETERS \
  global const Node *nodes, global const Step *steps, global const uint *inputs, global uint *cells, global uint *runs
#define GRAPH nodes, steps, inputs, cells, runs

void runPlain(GRAPH_PARAMETERS, uint index);
void runCooperative(GRAPH_PARAMETERS, uint index, local uint* tile);

uint mixIn(uint hash, uint value) { return (hash ^ value) * 2654435761u + (hash >> 15); }

ndrange_t rangeOf(global const Node* node) {
  size_t items[3] = {node->items[0], node->items[1], node->items[2]};
  size_t group[3] = {node->group[0], node->group[1], node->group[2]};
  size_t offset[3] = {node->offset[0], node->offset[1], node->offset[2]};
  if (node->dimensions == 1) return group[0] ? ndrange_1D(offset[0], items[0], group[0]) : ndrange_1D(items[0]);
  if (node->dimensions == 2) return group[0] ? ndrange_2D(offset, items, group) : ndrange_2D(items);
  return group[0] ? ndrange_3D(offset, items, group) : ndrange_3D(items);
}

void open(GRAPH_PARAMETERS, clk_event_t gate, uint signal) {
  atomic_xchg(cells + signal, signal + 1);
  atomic_inc(runs + signal);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  set_user_event_status(gate, CL_COMPLETE);
}

void runSteps(GRAPH_PARAMETERS, global const Node* node) {
  clk_event_t slots[SLOTS], waits[SLOTS];
  for (uint s = 0; s < node->stepCount; ++s) {
    Step step = steps[node->firstStep + s];
    if (step.issuer != get_global_linear_id()) continue;
    uint count = 0;
    for (uint slot = 0; slot < SLOTS; ++slot) {
      if (step.waitSlots >> slot & 1) waits[count++] = slots[slot];
    }
    int status = CLK_SUCCESS;
    if (step.action == Launch) {
      uint index = step.node;
      global const Node* child = nodes + index;
      kernel_enqueue_flags_t flags = child->flags == 0   ? CLK_ENQUEUE_FLAGS_NO_WAIT
                                     : child->flags == 1 ? CLK_ENQUEUE_FLAGS_WAIT_KERNEL
                                                         : CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP;
      clk_event_t *list = NULL, *result = NULL;
      if (count != 0) list = waits;
      if (step.slot != NONE) result = slots + step.slot;
      if (step.gateSlot != NONE) {
        clk_event_t gate = slots[step.gateSlot];
        uint signal = step.signal;
        status = enqueue_kernel(get_default_queue(), flags, rangeOf(child), ^{
          if (get_global_linear_id() == 0) {
            open(GRAPH, gate, signal);
            release_event(gate);
          }
          runPlain(GRAPH, index);
        });
      } else if (child->cooperative) {
        uint bytes = child->group[0] * child->group[1] * child->group[2] * sizeof(uint);
        status = enqueue_kernel(get_default_queue(), flags, rangeOf(child), count, list, result,
                                ^(local void* tile) { runCooperative(GRAPH, index, (local uint*)tile); }, bytes);
      } else {
        status = enqueue_kernel(get_default_queue(), flags, rangeOf(child), count, list, result,
                                ^{ runPlain(GRAPH, index); });
      }
    } else if (step.action == Marker) {
      status = enqueue_marker(get_default_queue(), count, waits, slots + step.slot);
    } else if (step.action == CreateUserEvent) {
      slots[step.slot] = create_user_event();
      if (!is_valid_event(slots[step.slot])) status = CLK_ENQUEUE_FAILURE;
    } else if (step.action == SetUserEvent) {
      open(GRAPH, slots[step.slot], step.signal);
    } else if (step.action == Retain) {
      retain_event(slots[step.slot]);
    } else {
      release_event(slots[step.slot]);
    }
    // Cell 0 belongs to no node, and counts refusals.
    if (status != CLK_SUCCESS) atomic_inc(runs);
  }
}

// All that the work-item can see: what was complete before it, and its place in the range.
uint observe(GRAPH_PARAMETERS, global const Node* node) {
  uint hash = mixIn(node->firstCell, get_work_dim());
  for (uint i = 0; i < node->inputCount; ++i) hash = mixIn(hash, cells[inputs[node->firstInput + i]]);
  for (uint d = 0; d < 3; ++d) {
    hash = mixIn(mixIn(mixIn(hash, get_global_id(d)), get_global_size(d)), get_global_offset(d));
    if (node->group[0] == 0) continue;
    hash = mixIn(mixIn(mixIn(mixIn(hash, get_local_id(d)), get_local_size(d)), get_group_id(d)), get_num_groups(d));
  }
  return hash;
}

// The cell is written last, so a child that starts too early does not find it.
void finish(GRAPH_PARAMETERS, global const Node* node, uint value) {
  runSteps(GRAPH, node);
  cells[node->firstCell + get_global_linear_id()] = value;
  atomic_inc(runs + node->firstCell + get_global_linear_id());
}

void runPlain(GRAPH_PARAMETERS, uint index) {
  finish(GRAPH, nodes + index, observe(GRAPH, nodes + index));
}

// Each work-item takes the value of its mirror image in the group.
void runCooperative(GRAPH_PARAMETERS, uint index, local uint* tile) {
  uint last = get_local_size(0) * get_local_size(1) * get_local_size(2) - 1;
  tile[get_local_linear_id()] = observe(GRAPH, nodes + index);
  barrier(CLK_LOCAL_MEM_FENCE);
  finish(GRAPH, nodes + index, tile[last - get_local_linear_id()]);
}

kernel void root(GRAPH_PARAMETERS) { runPlain(GRAPH, 0); }
