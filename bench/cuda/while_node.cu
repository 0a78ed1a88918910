// The twin of examples/conjugate_gradients.cl, as a CUDA graph with a conditional WHILE node.
#include "bench/cuda/device.cuh"
#include "bench/same_bits.hpp"
#include "examples/poisson.hpp"

namespace bench {
namespace {

using example::Poisson;
constexpr Word kGroup = Poisson::kGroup;

__device__ void storeGroupSum(float value, float* parts) {
  __shared__ float scratch[kGroup];
  const Word lane = threadIdx.x;
  scratch[lane] = value;
  for (Word width = kGroup / 4; width > 0; width /= 4) {
    __syncthreads();
    if (lane < width) scratch[lane] += scratch[lane + width] + scratch[lane + 2 * width] + scratch[lane + 3 * width];
  }
  if (lane == 0) parts[blockIdx.x] = scratch[0];
}

__device__ float total(const float* parts) {
  float sum = 0;
  for (Word i = 0; i < gridDim.x; ++i) sum += parts[i];
  return sum;
}

__device__ float4 plusScaled(float4 a, float scale, float4 b) {
  return {a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z, a.w + scale * b.w};
}

__device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

__global__ void __launch_bounds__(kGroup) multiply(const float4* p, float4* q, float* pqParts, Word side) {
  const Word i = blockIdx.x * kGroup + threadIdx.x, row = side / 4, column = i % row;
  const float4 here = p[i];
  const float left = column > 0 ? p[i - 1].w : 0, right = column + 1 < row ? p[i + 1].x : 0;
  const float4 above = i >= row ? p[i - row] : float4{}, below = i + row < row * side ? p[i + row] : float4{};
  const float4 product{4 * here.x - left - here.y - above.x - below.x, 4 * here.y - here.x - here.z - above.y - below.y,
                       4 * here.z - here.y - here.w - above.z - below.z,
                       4 * here.w - here.z - right - above.w - below.w};
  q[i] = product;
  storeGroupSum(dot(here, product), pqParts);
}

__global__ void __launch_bounds__(kGroup) advance(float4* x, float4* r, const float4* p, const float4* q,
                                                  const float* pqParts, const float* rr, float* rrParts) {
  const Word i = blockIdx.x * kGroup + threadIdx.x;
  const float4 oldX = x[i], oldR = r[i], direction = p[i], product = q[i];
  const float alpha = *rr / total(pqParts);
  const float4 residual = plusScaled(oldR, -alpha, product);
  x[i] = plusScaled(oldX, alpha, direction);
  r[i] = residual;
  storeGroupSum(dot(residual, residual), rrParts);
}

__global__ void __launch_bounds__(kGroup) turn(float4* p, const float4* r, const float* rrParts, const float* rr,
                                               float* nextRr, float tolerableRr, cudaGraphConditionalHandle goesOn) {
  const Word i = blockIdx.x * kGroup + threadIdx.x;
  const float4 residual = r[i], direction = p[i];
  const float last = *rr, next = total(rrParts);
  p[i] = plusScaled(residual, next / last, direction);
  if (i == 0) {
    *nextRr = next;
    // A residual that is not a number ends the loop too, since the node has no limit of its own.
    if (!(next > tolerableRr)) cudaGraphSetConditional(goesOn, 0);
  }
}

// converge:SIDE:ITERATIONS_IN_BODY. A graph cannot swap buffers, so the body holds an even number of iterations.
void converge(Device& device, const Job& job) {
  const Poisson system(job.number(1));
  const Word inBody = job.number(2), groups = system.groups();
  if (inBody == 0 || inBody % 2 != 0) throw std::runtime_error("the iterations in the body must be even");
  const auto floats = [&](std::size_t count) { return reinterpret_cast<float*>(device.buffer(count)); };
  const auto write = [&](void* to, const std::vector<float>& values) {
    device.write(static_cast<Word*>(to), sameBits<Word>(values));
  };
  const std::size_t unknowns = system.b.size();
  const auto vector = [&] { return reinterpret_cast<float4*>(device.buffer(unknowns)); };
  float4 *x = vector(), *r = vector(), *p = vector(), *q = vector();
  float *pqParts = floats(groups), *rrParts = floats(groups), *rr = floats(2);

  cudaStream_t stream = nullptr;
  cudaGraphExec_t executable = nullptr;
  device.setUp([&] {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0));
    cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
    check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
    loop.conditional.type = cudaGraphCondTypeWhile;
    loop.conditional.size = 1;
    cudaGraphNode_t node = nullptr;
    check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));

    check(cudaStreamCreate(&stream));
    check(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                        cudaStreamCaptureModeGlobal));
    for (Word i = 0; i < inBody; ++i) {
      float *now = rr + i % 2, *next = rr + (i + 1) % 2;
      multiply<<<groups, kGroup, 0, stream>>>(p, q, pqParts, system.side);
      advance<<<groups, kGroup, 0, stream>>>(x, r, p, q, pqParts, now, rrParts);
      turn<<<groups, kGroup, 0, stream>>>(p, r, rrParts, now, next, system.tolerableRr(), loop.conditional.handle);
    }
    check(cudaStreamEndCapture(stream, nullptr));
    check(cudaGraphInstantiate(&executable, graph));
    check(cudaGraphUpload(executable, stream));
  });

  device.measure({[&] {
                    write(x, std::vector<float>(unknowns));
                    write(r, system.b);
                    write(p, system.b);
                    write(rr, {system.bb});
                  },
                  [&] { check(cudaGraphLaunch(executable, stream)); },
                  [&] {
                    std::vector<float> solution(unknowns);
                    check(cudaMemcpy(solution.data(), x, unknowns * sizeof(float), cudaMemcpyDeviceToHost));
                    return system.isSolvedBy(solution);
                  }});
}

const Cases<Device> kCases{{"converge", converge}};

}  // namespace
}  // namespace bench
