global int inGlobal = 1;

typedef struct Node {
  struct Node *next, *previous;
  int value, pair[2];
  float4 lanes;
} Node, *NodePointer;

// One digit for each of global, local and private.
int spaces(generic void* p) { return 100 * (to_global(p) != NULL) + 10 * (to_local(p) != NULL) + (to_private(p) != NULL); }
int* pick(int which, int* a, int* b, int* c) { return which == 0 ? a : which == 1 ? b : c; }

kernel void queries(global int* out) {
  local int inLocal;
  inLocal = 2;
  int inPrivate = 3;
  for (int which = 0; which < 3; ++which) {
    int* p = pick(which, &inGlobal, &inLocal, &inPrivate);
    *out++ = spaces(p);
    *out++ = to_global(p) ? *to_global(p) : to_local(p) ? *to_local(p) : *to_private(p);
  }
  *out++ = get_fence(pick(0, &inGlobal, &inLocal, 0)) == CLK_GLOBAL_MEM_FENCE;
  *out++ = get_fence(pick(1, &inGlobal, &inLocal, 0)) == CLK_LOCAL_MEM_FENCE;
  local int* nothing = (void*)0;
  *out++ = pick(0, 0, &inLocal, 0) == nothing;
  *out++ = pick(1, 0, &inLocal, 0) == &inLocal;
  *out++ = *(local int*)pick(1, 0, &inLocal, 0);
}

void fill(NodePointer node, Node* next, int value) {
  int count = 2, *pair = node->pair, (*whole)[2] = &node->pair;
  node->next = next;
  (*node).value = value;
  pair[0] = spaces(&node->value);
  (*whole)[1] = spaces(node->pair + count - 1);
  node->lanes = 0;
  node->lanes.y += value;
}

kernel void list(global int* out, local Node* shared) {
  static Node first;
  Node last;
  fill(&first, shared, 4);
  fill(shared, &last, 5);
  fill(&last, NULL, 6);
  for (Node *node = &first, **link; node; node = *link) {
    link = &node->next;
    *out++ = node->value + node->lanes.y, *out++ = node->pair[0], *out++ = node->pair[1];
  }
}

void useBuiltins(float* p, global int* out) {
  vstore2((float2)(1.5f, 40), 1, p);
  out[0] = 10 * fract(vload2(1, p).x, p);
  out[1] = p[0];
  frexp(p[3], (int*)p);
  out[2] = *(int*)p;
}
int bump(atomic_int* counter) {
  int expected = 5, *where = &expected;
  atomic_init(counter, 5);
  atomic_compare_exchange_strong(counter, where, 7);
  return atomic_fetch_add(counter, 1) + atomic_load(counter);
}
void await(event_t* copy) { wait_group_events(1, copy); }

kernel void builtins(global int* out) {
  static float inGlobal[4];
  static atomic_int globalCounter;
  local float inLocal[4];
  local atomic_int localCounter;
  float inPrivate[4];
  useBuiltins(inGlobal, out), useBuiltins(inLocal, out + 3), useBuiltins(inPrivate, out + 6);
  out[9] = bump(&globalCounter), out[10] = bump(&localCounter);
  event_t copy = async_work_group_copy(inLocal, inGlobal + 3, 1, 0);
  await(&copy);
  out[11] = inLocal[0];
}

kernel void acrossBarrier(global int* out) {
  local int shared[8];
  const int id = get_local_id(0);
  int own = 100 + id;
  shared[id] = id;
  int* p = id % 2 ? (int*)&own : shared + 7 - id;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = *p;
}
