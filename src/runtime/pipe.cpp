#include "runtime/pipe.hpp"

#include <array>
#include <bit>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "driver/calls.hpp"
#include "driver/info.hpp"
#include "support/immortal.hpp"

namespace reprise::runtime {
namespace {

using driver::api;

constexpr std::size_t kHeaderBytes = 128;
constexpr cl_uint kMaxPackets = 1U << 30;  // The device's counters are signed.

// __rp_pipe_header, padded to a size that a fill accepts as its pattern.
struct alignas(64) Header {
  struct End {
    cl_uint available = 0;
    std::array<cl_uint, 3> positions{};
  };
  PipeShape shape;
  cl_uint slotMask = 0;
  cl_uint unused = 0;
  End read;
  End write;
};

struct Pipes {
  std::mutex mutex;
  std::unordered_map<cl_mem, PipeShape> shapes;
};

void CL_CALLBACK forget(cl_mem pipe, void* /*userData*/) {
  auto& pipes = immortal<Pipes>();
  const std::lock_guard lock(pipes.mutex);
  pipes.shapes.erase(pipe);
}

// A fill is the one way for the host to write to a buffer with CL_MEM_HOST_NO_ACCESS.
void writeHeader(cl_context context, cl_mem pipe, const Header& header) {
  const auto devices = driver::info<std::vector<cl_device_id>>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES);
  const auto queue = driver::createQueue(context, devices.at(0));
  driver::check(
      api().clEnqueueFillBuffer(queue.get(), pipe, &header, sizeof(header), 0, sizeof(header), 0, nullptr, nullptr),
      "clEnqueueFillBuffer");
  driver::check(api().clFinish(queue.get()), "clFinish");
}

}  // namespace

driver::Memory createPipe(cl_context context, cl_mem_flags flags, PipeShape shape) {
  if (shape.maxPackets > kMaxPackets) {
    throw driver::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "a pipe holds at most 2^30 packets");
  }
  const cl_uint slots = std::bit_ceil(shape.maxPackets);
  const std::size_t bytes = kHeaderBytes + std::size_t{slots} * shape.packetBytes;
  cl_int status = CL_SUCCESS;
  auto pipe = driver::Memory::adopt(api().clCreateBuffer(context, flags, bytes, nullptr, &status));
  if (status == CL_INVALID_BUFFER_SIZE) {
    throw driver::Error(CL_MEM_OBJECT_ALLOCATION_FAILURE, "the pipe is larger than the device's largest buffer");
  }
  driver::check(status, "clCreateBuffer");
  writeHeader(context, pipe.get(),
              {.shape = shape, .slotMask = slots - 1, .read = {}, .write = {.available = shape.maxPackets}});

  driver::check(api().clSetMemObjectDestructorCallback(pipe.get(), forget, nullptr),
                "clSetMemObjectDestructorCallback");
  auto& pipes = immortal<Pipes>();
  const std::lock_guard lock(pipes.mutex);
  pipes.shapes[pipe.get()] = shape;
  return pipe;
}

std::optional<PipeShape> findPipe(cl_mem memory) {
  auto& pipes = immortal<Pipes>();
  const std::lock_guard lock(pipes.mutex);
  const auto found = pipes.shapes.find(memory);
  return found == pipes.shapes.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace reprise::runtime
