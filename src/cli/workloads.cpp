#include "cli/workloads.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <stdexcept>

#include "driver/calls.hpp"
#include "driver/info.hpp"

namespace reprise::cli {
namespace {

using driver::api;
using driver::check;

constexpr const char* kWorkloadSource =
#include "embedded/workloads.cl.inc"
    ;
constexpr cl_uint kWidth = 8;  // Work-items in each launch of a loop.
constexpr cl_uint kTimedRounds = 5000;
// Processes that share a GPU take turns, so a round trip to the host can cost milliseconds.
constexpr cl_uint kCheckedRounds = 25;
constexpr cl_uint kMostWaitedRounds = 200;
constexpr cl_uint kFanItems = 65536;

cl_uint wordAfter(cl_uint rounds) {
  cl_uint word = 1;
  for (cl_uint round = 0; round < rounds; ++round) word = (word * 3) + round;
  return word;
}

}  // namespace

Workloads::Workloads(const Session& session, bool areTimed)
    : session_(session),
      rounds_(areTimed ? kTimedRounds : kCheckedRounds),
      queue_(driver::createQueue(session.context.get(), session.device)) {
  cl_int status = CL_SUCCESS;
  words_ = driver::Memory::adopt(
      api().clCreateBuffer(session.context.get(), CL_MEM_READ_WRITE, kFanItems * sizeof(cl_uint), nullptr, &status));
  check(status, "clCreateBuffer");
}

driver::Program Workloads::build(const std::string& options) const {
  const char* source = kWorkloadSource;
  cl_int status = CL_SUCCESS;
  auto program =
      driver::Program::adopt(api().clCreateProgramWithSource(session_.context.get(), 1, &source, nullptr, &status));
  check(status, "clCreateProgramWithSource");
  if (api().clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
    throw std::runtime_error("the kernels did not build: " + driver::info<std::string>(api().clGetProgramBuildInfo,
                                                                                       program.get(), session_.device,
                                                                                       CL_PROGRAM_BUILD_LOG));
  }
  return program;
}

driver::Kernel Workloads::newKernel(const driver::Program& program, const char* name, const Words& numbers) const {
  auto kernel = driver::createKernel(program.get(), name);
  cl_uint index = 0;
  driver::setArgument(kernel.get(), index++, words_.get());
  for (const cl_uint number : numbers) driver::setArgument(kernel.get(), index++, number);
  return kernel;
}

void Workloads::launch(const driver::Kernel& kernel, std::size_t items) const {
  check(api().clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
        "clEnqueueNDRangeKernel");
}

Workloads::Words Workloads::read(std::size_t count) const {
  Words words(count);
  check(api().clEnqueueReadBuffer(queue_.get(), words_.get(), CL_TRUE, 0, count * sizeof(cl_uint), words.data(), 0,
                                  nullptr, nullptr),
        "clEnqueueReadBuffer");
  return words;
}

Workload Workloads::checked(const std::string& name, cl_uint launches, Words expected,
                            std::function<void()> submit) const {
  return {name, [=, this, expected = std::move(expected), submit = std::move(submit)] {
            const Words ones(expected.size(), 1);
            check(api().clEnqueueWriteBuffer(queue_.get(), words_.get(), CL_TRUE, 0, ones.size() * sizeof(cl_uint),
                                             ones.data(), 0, nullptr, nullptr),
                  "clEnqueueWriteBuffer");
            const auto start = std::chrono::steady_clock::now();
            submit();
            check(api().clFinish(queue_.get()), "clFinish");
            const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
            if (read(expected.size()) != expected) throw std::runtime_error("wrong result from \"" + name + "\"");
            return time.count() / launches;
          }};
}

std::vector<Workload> Workloads::fromHost() {
  const auto program = build("");
  const auto round = [this, scale = newKernel(program, "scale", {}), add = newKernel(program, "add", {})](cl_uint i) {
    launch(scale, kWidth);
    driver::setArgument(add.get(), 1, i);
    launch(add, kWidth);
  };
  const auto loop = [=, this] {
    for (cl_uint i = 0; i < rounds_; ++i) round(i);
  };
  const cl_uint waitedRounds = std::min(rounds_, kMostWaitedRounds);
  const auto waitedLoop = [=, this] {
    for (cl_uint i = 0; i < waitedRounds; ++i) {
      round(i);
      static_cast<void>(read(1));
    }
  };
  return {checked("host: a loop of two kernels", 2 * rounds_, Words(kWidth, wordAfter(rounds_)), loop),
          checked("host: the same, with a blocking read", 2 * waitedRounds, Words(kWidth, wordAfter(waitedRounds)),
                  waitedLoop)};
}

std::vector<Workload> Workloads::fromDevice() {
  constexpr std::array<cl_queue_properties, 3> kDefaultDeviceQueue{
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_int status = CL_SUCCESS;
  deviceQueue_ = driver::Queue::adopt(api().clCreateCommandQueueWithProperties(session_.context.get(), session_.device,
                                                                               kDefaultDeviceQueue.data(), &status));
  check(status, "clCreateCommandQueueWithProperties");
  nested_ = build("-cl-std=CL2.0 -DNESTED -DWIDTH=" + std::to_string(kWidth));
  const auto parent = [&](const char* name, const Words& numbers, std::size_t items) {
    return [this, kernel = newKernel(nested_, name, numbers), items] { launch(kernel, items); };
  };
  return {
      checked("device: the loop, chained by events", 2 * rounds_, Words(kWidth, wordAfter(rounds_)),
              parent("rounds", {rounds_}, 1)),
      checked("device: a kernel enqueues itself", rounds_, {wordAfter(rounds_)}, parent("chain", {rounds_, 0}, 1)),
      checked("device: a child for each work-item", kFanItems, Words(kFanItems, 2), parent("fan", {}, kFanItems)),
  };
}

}  // namespace reprise::cli
