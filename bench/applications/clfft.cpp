#include <clFFT.h>

#include "bench/applications/output.hpp"

namespace bench {
namespace {

// fft:SIDE:ROUNDS. A square of complex numbers, forwards and back in each round.
void transforms(Device& device, const Job& job) {
  const std::size_t sides[] = {job.number(1), job.number(1)};
  clfftPlanHandle plan = 0;
  device.setUp([&] {
    clfftSetupData setup;
    check(clfftInitSetupData(&setup), "clfftInitSetupData");
    check(clfftSetup(&setup), "clfftSetup");
    check(clfftCreateDefaultPlan(&plan, device.context, CLFFT_2D, sides), "clfftCreateDefaultPlan");
    check(clfftBakePlan(plan, 1, &device.queue, nullptr, nullptr), "clfftBakePlan");
  });
  const Words start = randomFloats(2 * sides[0] * sides[1]);
  cl_mem data = device.buffer(start.size());
  const auto submit = [&] {
    for (Word round = 0; round < job.number(2); ++round) {
      for (const auto direction : {CLFFT_FORWARD, CLFFT_BACKWARD}) {
        check(clfftEnqueueTransform(plan, direction, 1, &device.queue, 0, nullptr, nullptr, &data, nullptr, nullptr),
              "clfftEnqueueTransform");
      }
    }
  };
  Output output;
  device.measure(
      {[&] { device.write(data, start); }, submit, [&] { return output.isAsBefore(readFloats(device, data)); }});
  clfftTeardown();
}

const Cases<Device> kCases{{"fft", transforms}};

}  // namespace
}  // namespace bench
