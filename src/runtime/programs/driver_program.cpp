#include "runtime/programs/driver_program.hpp"

#include <algorithm>

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "runtime/programs/build.hpp"
#include "support/disk_cache.hpp"

namespace reprise::runtime {
namespace {

using driver::api;
using driver::check;

}  // namespace

driver::Program loadBinary(cl_context context, cl_device_id device, const std::string& binary,
                           const std::string& options) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  auto program =
      driver::Program::adopt(api().clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr));
  if (program && api().clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS) {
    return program;
  }
  return {};
}

driver::Program programFromSource(cl_context context, const std::string& source) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  auto program = driver::Program::adopt(api().clCreateProgramWithSource(context, 1, &text, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  return program;
}

void buildInDriver(cl_program program, const Devices& devices, const std::string& options) {
  const cl_int status =
      api().clBuildProgram(program, devices.size(), devices.data(), options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return;
  std::string log = "error: the driver's clBuildProgram returned " + std::to_string(status) +
                    " for the lowered program, with the options: " + options + "\n";
  for (auto* device : devices) {
    log += driver::info<std::string>(api().clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }
  throw driver::Error(status, log);
}

std::string driverBinary(cl_program program, cl_device_id device) {
  const auto devices = driver::info<Devices>(api().clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = driver::info<std::vector<std::size_t>>(api().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  auto found = std::ranges::find(devices, device);
  // A driver may list a sub-device's parent in its place.
  if (found == devices.end()) {
    found = std::ranges::find(devices, &driver::capabilities(device),
                              [](cl_device_id listed) { return &driver::capabilities(listed); });
  }
  const auto index = static_cast<std::size_t>(found - devices.begin());
  if (index >= sizes.size() || sizes[index] == 0) return "";

  // Not every driver skips a null pointer, so each device gets room.
  std::vector<std::string> binaries(sizes.size());
  std::vector<char*> pointers(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    binaries[i].resize(sizes[i]);
    pointers[i] = binaries[i].data();
  }
  check(api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, pointers.size() * sizeof(char*), pointers.data(), nullptr),
        "clGetProgramInfo");
  return std::move(binaries[index]);
}

std::string runOnce(cl_context context, cl_device_id device, cl_program program, const char* kernelName, cl_mem buffer,
                    std::size_t readBytes) {
  const auto queue = driver::createQueue(context, device);
  const auto kernel = driver::createKernel(program, kernelName);
  driver::setArgument(kernel.get(), 0, buffer);
  driver::enqueueOneGroup(queue.get(), kernel.get(), 1);
  std::string bytes(readBytes, '\0');
  if (readBytes != 0) driver::download(queue.get(), buffer, 0, std::as_writable_bytes(std::span(bytes)));
  check(api().clFinish(queue.get()), "clFinish");
  return bytes;
}

driver::Program buildGenerated(cl_context context, cl_device_id device, const std::string& source,
                               const std::string& options) {
  const auto& capabilities = driver::capabilities(device);
  const bool cached = !capabilities.quirks.cachesBuilds && !diskCache().folder().empty();
  const auto key = digest({"generated", capabilities.identity, options, source});
  if (const auto binary = cached ? diskCache().find(key) : std::nullopt) {
    if (auto program = loadBinary(context, device, *binary, options)) return program;
  }
  auto program = programFromSource(context, source);
  buildInDriver(program.get(), {device}, options);
  if (cached) diskCache().store(key, driverBinary(program.get(), device));
  return program;
}

}  // namespace reprise::runtime
