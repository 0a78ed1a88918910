// Conjugate gradients for the five-point Laplacian on a square grid of `side` * `side` unknowns, four to a work-item.
// A dot product is left as one part for each work-group, and the kernel that needs it adds the parts up.
#define GROUP 256
#define IN_GROUPS __attribute__((reqd_work_group_size(GROUP, 1, 1)))

void storeGroupSum(float value, local float* scratch, global float* parts) {
  const uint lane = get_local_id(0);
  scratch[lane] = value;
  for (uint width = GROUP / 4; width > 0; width /= 4) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < width) scratch[lane] += scratch[lane + width] + scratch[lane + 2 * width] + scratch[lane + 3 * width];
  }
  if (lane == 0) parts[get_group_id(0)] = scratch[0];
}

float total(global const float* parts, uint count) {
  float sum = 0;
  for (uint i = 0; i < count; ++i) sum += parts[i];
  return sum;
}

// q = A p, and the parts of p.q
IN_GROUPS kernel void multiply(global const float4* p, global float4* q, global float* pqParts, uint side) {
  local float scratch[GROUP];
  const uint i = get_global_id(0), row = side / 4, column = i % row;
  const float4 here = p[i];
  const float4 left = (float4)(column > 0 ? p[i - 1].w : 0, here.xyz);
  const float4 right = (float4)(here.yzw, column + 1 < row ? p[i + 1].x : 0);
  const float4 above = i >= row ? p[i - row] : (float4)0, below = i + row < row * side ? p[i + row] : (float4)0;
  const float4 product = 4 * here - left - right - above - below;
  q[i] = product;
  storeGroupSum(dot(here, product), scratch, pqParts);
}

// Moves x along p, and leaves the parts of the new r.r
IN_GROUPS kernel void advance(global float4* x, global float4* r, global const float4* p, global const float4* q,
                              global const float* pqParts, global const float* rr, global float* rrParts) {
  local float scratch[GROUP];
  const uint i = get_global_id(0);
  const float4 oldX = x[i], oldR = r[i], direction = p[i], product = q[i];
  const float alpha = *rr / total(pqParts, get_num_groups(0));
  const float4 residual = oldR - alpha * product;
  x[i] = oldX + alpha * direction;
  r[i] = residual;
  storeGroupSum(dot(residual, residual), scratch, rrParts);
}

// The next direction, and the test for convergence. `rr` and `nextRr` change places after each iteration.
IN_GROUPS kernel void turn(global float4* p, global const float4* r, global const float* rrParts,
                           global const float* rr, global float* nextRr, float tolerableRr, global uint* converged) {
  const uint i = get_global_id(0);
  const float4 residual = r[i], direction = p[i];
  const float last = *rr, next = total(rrParts, get_num_groups(0));
  p[i] = residual + next / last * direction;
  if (i == 0) {
    *nextRr = next;
    *converged = next <= tolerableRr;
  }
}
