// The executor's copies between the host and its own buffers. An upload does not wait, and a download does.
#pragma once

#include <cstddef>
#include <span>

#include "driver/api.hpp"

namespace reprise::executor {

inline void upload(cl_command_queue queue, cl_mem to, std::size_t offset, std::span<const std::byte> bytes) {
  driver::check(
      driver::api().clEnqueueWriteBuffer(queue, to, CL_FALSE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
      "clEnqueueWriteBuffer");
}

inline void download(cl_command_queue queue, cl_mem from, std::size_t offset, std::span<std::byte> bytes) {
  driver::check(
      driver::api().clEnqueueReadBuffer(queue, from, CL_TRUE, offset, bytes.size(), bytes.data(), 0, nullptr, nullptr),
      "clEnqueueReadBuffer");
}

}  // namespace reprise::executor
