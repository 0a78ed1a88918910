#include <clblast_c.h>

#include "bench/applications/output.hpp"

namespace bench {
namespace {

constexpr auto kRows = CLBlastLayoutRowMajor;
constexpr auto kAsIs = CLBlastTransposeNo;

// power:SIZE:ITERATIONS. Many small calls: a product, a norm and a sum in each iteration.
void powerIteration(Device& device, const Job& job) {
  const std::size_t n = job.number(1);
  const Words start = randomFloats(n);
  cl_mem matrix = device.buffer(randomFloats(n * n)), x = device.buffer(n), y = device.buffer(start);
  cl_mem norms = device.buffer(job.number(2));
  const auto submit = [&] {
    for (Word i = 0; i < job.number(2); ++i) {
      check(CLBlastSgemv(kRows, kAsIs, n, n, 0.01F / n, matrix, 0, n, x, 0, 1, 0, y, 0, 1, &device.queue, nullptr),
            "gemv");
      check(CLBlastSnrm2(n, norms, i, y, 0, 1, &device.queue, nullptr), "nrm2");
      check(CLBlastSaxpy(n, 1, y, 0, 1, x, 0, 1, &device.queue, nullptr), "axpy");
    }
  };
  Output output;
  device.measure(
      {[&] { device.write(x, start); }, submit, [&] { return output.isAsBefore(readFloats(device, norms)); }});
}

// gemm:SIZE:PRODUCTS
void products(Device& device, const Job& job) {
  const std::size_t n = job.number(1);
  const Words start = randomFloats(n * n);
  cl_mem a = device.buffer(start), c = device.buffer(n * n);
  const auto submit = [&] {
    for (Word i = 0; i < job.number(2); ++i) {
      check(CLBlastSgemm(kRows, kAsIs, kAsIs, n, n, n, 1, a, 0, n, a, 0, n, 0.5F, c, 0, n, &device.queue, nullptr),
            "gemm");
    }
  };
  Output output;
  device.measure({[&] { device.write(c, start); }, submit, [&] { return output.isAsBefore(readFloats(device, c)); }});
}

const Cases<Device> kCases{{"power", powerIteration}, {"gemm", products}};

}  // namespace
}  // namespace bench
