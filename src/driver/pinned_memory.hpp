// Host memory that the driver has allocated, and that stays mapped.
#pragma once

#include <cstddef>

#include "driver/handle.hpp"

namespace reprise::driver {

class PinnedMemory {
 public:
  // Waits for the queue. Throws Error.
  PinnedMemory(cl_context context, cl_command_queue queue, std::size_t bytes) : queue_(Queue::retain(queue)) {
    cl_int status = CL_SUCCESS;
    buffer_ = Memory::adopt(api().clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &status));
    check(status, "clCreateBuffer, for pinned memory,");
    data_ = static_cast<std::byte*>(api().clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                             0, bytes, 0, nullptr, nullptr, &status));
    check(status, "clEnqueueMapBuffer");
  }
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() {
    api().clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), data_, 0, nullptr, nullptr);
    api().clFinish(queue_.get());
  }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  Queue queue_;
  Memory buffer_;
  std::byte* data_ = nullptr;
};

}  // namespace reprise::driver
