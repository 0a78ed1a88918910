#include "bench/opencl/device.hpp"

namespace bench {
namespace {

// Does nothing, so that run.py learns the device's name and type.
void identify(Device& device, const Job& /*job*/) {
  device.measure({[] {}, [] {}, [] { return true; }});
}

const Cases<Device> kCases{{"identify", identify}};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::runJobs<bench::Device>(argc, argv); }
