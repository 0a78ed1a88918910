#include "plan/group_sizes.hpp"

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "driver/info.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/compile_job.hpp"
#include "runtime/programs/driver_program.hpp"
#include "runtime/threads.hpp"

namespace reprise::plan {
namespace {

// Each costs a process.
constexpr std::size_t kMostQuestions = 32;
// A larger launch takes too long to gain from fusion.
constexpr double kMostProbedItems = 1 << 24;

constexpr const char* kGroupProbe = R"(kernel void probe(global uint* group) {
  if (get_global_id(0) | get_global_id(1) | get_global_id(2)) return;
  for (uint i = 0; i < 3; ++i) group[i] = get_local_size(i);
})";

// What a driver's choice depends on, beside the range.
std::string limitsOf(cl_kernel kernel, cl_device_id device) {
  return runtime::Writer::encode(
      driver::info<std::size_t>(driver::api().clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE),
      driver::deviceInfo<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
}

bool probeWouldAgree(const runtime::KernelTarget& target) {
  const auto& device = driver::capabilities(target.device);
  return device.quirks.groupsFollowRange && device.root == target.device &&
         !target.build->programSource().mentions("work_group_size_hint");
}

}  // namespace

GroupSizes::Group GroupSizes::find(const runtime::KernelTarget& target, const graph::Range& range) {
  const Key key{target.function->id(), range.dimensions, range.items};
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    if (known_.size() == kMostQuestions || range.itemCount() > kMostProbedItems) return {};
    known_[key] = {};
  }
  if (!probeWouldAgree(target)) return {};
  const auto& [x, y, z] = range.items;
  auto question = runtime::Writer::encode(range.dimensions, x, y, z, limitsOf(target.kernel->handle(), target.device));
  if (settings().fuse == Fuse::Always) {
    ask(key, target.device, question);
    return find(target, range);
  }
  runtime::compileInBackground([self = shared_from_this(), key, device = target.device,
                                question = std::move(question)] { self->ask(key, device, question); });
  return {};
}

void GroupSizes::ask(const Key& key, cl_device_id device, const std::string& question) {
  const auto result = runtime::runOptional(device, runtime::JobKind::GroupSize, question);
  if (result.status != CL_SUCCESS) return;
  Group group{};
  runtime::Reader(result.text).decode(group[0], group[1], group[2]);
  const std::lock_guard lock(mutex_);
  known_[key] = group;
}

std::string GroupSizes::answer(cl_context context, cl_device_id device, std::string_view question) {
  cl_uint dimensions = 0;
  std::array<std::size_t, 3> items{};
  std::string limits;
  runtime::Reader(question).decode(dimensions, items[0], items[1], items[2], limits);
  const auto program = runtime::programFromSource(context, kGroupProbe);
  runtime::buildInDriver(program.get(), {device}, "");
  const auto kernel = driver::createKernel(program.get(), "probe");
  driver::require(limitsOf(kernel.get(), device) == limits, CL_INVALID_WORK_GROUP_SIZE, "the probe has other limits");

  Group group{};
  cl_int status = CL_SUCCESS;
  const auto buffer =
      driver::Memory::adopt(driver::api().clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof(group), nullptr, &status));
  driver::check(status, "clCreateBuffer");
  driver::setArgument(kernel.get(), 0, buffer.get());
  const auto queue = driver::createQueue(context, device);
  driver::check(driver::api().clEnqueueNDRangeKernel(queue.get(), kernel.get(), dimensions, nullptr, items.data(),
                                                     nullptr, 0, nullptr, nullptr),
                "clEnqueueNDRangeKernel");
  driver::download(queue.get(), buffer.get(), 0, std::as_writable_bytes(std::span(group)));
  return runtime::Writer::encode(group[0], group[1], group[2]);
}

}  // namespace reprise::plan
