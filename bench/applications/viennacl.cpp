#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>

#include "bench/applications/output.hpp"

namespace bench {
namespace {

// cg:SIDE. Conjugate gradients on Poisson's equation in a square.
void conjugateGradients(Device& device, const Job& job) {
  const Word side = job.number(1), unknowns = side * side;
  std::vector<std::map<unsigned, float>> rows(unknowns);
  for (Word i = 0; i < unknowns; ++i) {
    rows[i][i] = 4;
    if (i % side != 0) rows[i][i - 1] = rows[i - 1][i] = -1;
    if (i >= side) rows[i][i - side] = rows[i - side][i] = -1;
  }
  viennacl::ocl::setup_context(0, device.context, device.id, device.queue);
  viennacl::compressed_matrix<float> matrix;
  viennacl::vector<float> source, solution;
  device.setUp([&] {
    viennacl::copy(rows, matrix);
    source = viennacl::scalar_vector<float>(unknowns, 1);
  });
  Output output;
  device.measure({[] {},
                  [&] { solution = viennacl::linalg::solve(matrix, source, viennacl::linalg::cg_tag(1e-6, 1000)); },
                  [&] {
                    Floats values(unknowns);
                    viennacl::copy(solution, values);
                    return output.isAsBefore(values);
                  }});
}

const Cases<Device> kCases{{"cg", conjugateGradients}};

}  // namespace
}  // namespace bench
