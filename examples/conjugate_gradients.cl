// Conjugate gradients for the five-point Laplacian on a square grid of `side` * `side` unknowns.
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
IN_GROUPS kernel void multiply(global const float* p, global float* q, global float* pqParts, uint side) {
  local float scratch[GROUP];
  const uint i = get_global_id(0), column = i % side;
  const float product = 4 * p[i] - (column > 0 ? p[i - 1] : 0) - (column + 1 < side ? p[i + 1] : 0) -
                        (i >= side ? p[i - side] : 0) - (i + side < side * side ? p[i + side] : 0);
  q[i] = product;
  storeGroupSum(p[i] * product, scratch, pqParts);
}

// Moves x along p, and leaves the parts of the new r.r
IN_GROUPS kernel void advance(global float* x, global float* r, global const float* p, global const float* q,
                              global const float* pqParts, global const float* rr, global float* rrParts) {
  local float scratch[GROUP];
  const uint i = get_global_id(0);
  const float alpha = *rr / total(pqParts, get_num_groups(0));
  const float residual = r[i] - alpha * q[i];
  x[i] += alpha * p[i];
  r[i] = residual;
  storeGroupSum(residual * residual, scratch, rrParts);
}

// The next direction, and the test for convergence. `rr` and `nextRr` change places after each iteration.
IN_GROUPS kernel void turn(global float* p, global const float* r, global const float* rrParts, global const float* rr,
                           global float* nextRr, float tolerableRr, global uint* converged) {
  const uint i = get_global_id(0);
  const float next = total(rrParts, get_num_groups(0));
  p[i] = r[i] + next / *rr * p[i];
  if (i == 0) {
    *nextRr = next;
    *converged = next <= tolerableRr;
  }
}
