// Breadth-first search with no return to the host. Each level starts the next, and a vertex with many edges starts a
// launch with one work-item for each. `order` lists the vertices as they are reached, and `reached` counts them.
#define UNSEEN 0xffffffffu
#define MANY_EDGES 32

void visit(uint vertex, uint depth, global uint* depths, global uint* order, global uint* reached) {
  if (depths[vertex] == UNSEEN && atomic_cmpxchg(depths + vertex, UNSEEN, depth) == UNSEEN) {
    order[atomic_inc(reached)] = vertex;
  }
}

// Visits the neighbours of the vertices from order[begin] on, which puts them at `depth`.
kernel void search(global const uint* firstEdges, global const uint* targets, global uint* depths, global uint* order,
                   global uint* reached, uint begin, uint depth) {
  uint end = *reached;
  if (begin == end) return;
  queue_t queue = get_default_queue();
  clk_event_t level;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(end - begin), 0, NULL, &level, ^{
    uint vertex = order[begin + get_global_id(0)], degree = firstEdges[vertex + 1] - firstEdges[vertex];
    global const uint* edges = targets + firstEdges[vertex];
    if (degree >= MANY_EDGES) {
      enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(degree),
                     ^{ visit(edges[get_global_id(0)], depth, depths, order, reached); });
    } else {
      for (uint edge = 0; edge < degree; ++edge) visit(edges[edge], depth, depths, order, reached);
    }
  });
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &level, NULL,
                 ^{ search(firstEdges, targets, depths, order, reached, end, depth + 1); });
  release_event(level);
}
