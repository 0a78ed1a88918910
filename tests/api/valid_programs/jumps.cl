// Jumps near barriers, after which all work-items of a group still reach each barrier together.
uint neighbours(local uint* cells, uint value) {
  const uint own = get_local_id(0);
  cells[own] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint next = cells[(own + 1) % get_local_size(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  return next;
}

uint afterSteps(local uint* cells, uint value, uint steps) {
  while (true) {
#pragma unroll 1
    for (uint i = 0; i < 2; ++i) {
      if (steps-- == 0) return value;
      value = neighbours(cells, value);
    }
  }
}

kernel void returnInLoop(global uint* out) {
  local uint cells[4];
  const uint value = afterSteps(cells, get_local_id(0), 1 + 2 * get_group_id(0));
  for (uint i = 0; i < 8; ++i) switch (i - value) {
      case 0:
        out[get_global_id(0)] = 10 * i;
        return;
    }
  out[get_global_id(0)] = 99;
}

kernel void ownContinue(global uint* out) {
  local uint cells[4];
  uint value = get_local_id(0);
  for (uint i = 0; i < 3; ++i) {
    if (i == 2 - get_group_id(0)) break;
    value = neighbours(cells, value);
    if (get_local_id(0) > i) continue;
    value += 10;
  }
  out[get_global_id(0)] = value;
}

kernel void parent(global uint* out) {
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(8, 4), ^{ returnInLoop(out); });
  enqueue_kernel(get_default_queue(), 0, ndrange_1D(8, 4), ^{ ownContinue(out + 8); });
}
