// usage: conjugate_gradients [SIDE]
// Solves a Poisson problem with one enqueue call. The device tests for convergence.
#include "example.hpp"
#include "poisson.hpp"
#include "reprise/loop.hpp"

namespace {

constexpr const char* kSource =
#include "embedded/conjugate_gradients.cl.inc"
    ;

bool solve(const std::vector<std::string>& arguments) {
  using example::Poisson;
  using example::upload;
  const cl_uint side = arguments.empty() ? 64 : example::parseCount(arguments[0], 32, 512);
  if (side % 32 != 0) throw std::runtime_error("the side must be a multiple of 32");
  const Poisson system(side);
  std::printf("On %s\n", cl::Device::getDefault().getInfo<CL_DEVICE_NAME>().c_str());

  const cl::Program program(kSource, true);
  const std::vector<float> zeros(system.b.size()), parts(system.groups());
  const cl::Buffer x = upload(zeros), r = upload(system.b), p = upload(system.b), q = upload(zeros);
  const cl::Buffer pqParts = upload(parts), rrParts = upload(parts);
  const cl::Buffer rr = upload(std::vector{system.bb}), nextRr = upload(std::vector{0.0F});
  const cl::Buffer converged = upload(std::vector<cl_uint>{0});
  const cl::NDRange all(system.items()), group(Poisson::kGroup);

  reprise::Loop loop;
  loop.add({program, "multiply"}, all, group, p, q, pqParts, side);
  loop.add({program, "advance"}, all, group, x, r, p, q, pqParts, rr, rrParts);
  loop.add({program, "turn"}, all, group, p, r, rrParts, rr, nextRr, system.tolerableRr(), converged);
  const reprise::LoopRun run = loop.swap(rr, nextRr).until(converged).run(Poisson::kMostIterations);
  const unsigned long long iterations = run.wait();

  const bool right = run.state() == CL_LOOP_FLAG_SET_REPRISE && system.isSolvedBy(example::download<float>(x));
  std::printf("%zu unknowns, %llu iterations  %s\n", system.b.size(), iterations, right ? "right" : "WRONG");
  return right;
}

}  // namespace

int main(int argc, char** argv) { return example::exitStatusOf(solve, argc, argv); }
