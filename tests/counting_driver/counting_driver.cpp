#include "tests/counting_driver/counting_driver.hpp"

#include <array>
#include <string_view>

#include "tests/support/mock_layer.hpp"

extern "C" {
[[gnu::visibility("default")]] reprise::test::DriverCounts counts;
}

namespace {

using reprise::test::below;

bool isLayers(cl_kernel kernel) {
  std::array<char, 256> name{};
  below.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  return std::string_view(name.data()).starts_with("__rp");
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if (counts.bufferBytes + size > counts.mostBufferBytes) {
    if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  cl_mem buffer = below.clCreateBuffer(context, flags, size, host, status);
  if (buffer == nullptr) return nullptr;
  ++counts.buffersCreated;
  counts.bufferBytes += size;
  below.clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void* bytes) { counts.bufferBytes -= reinterpret_cast<size_t>(bytes); },
      reinterpret_cast<void*>(size));
  return buffer;
}

}  // namespace

void reprise::test::installMock(cl_icd_dispatch& table) {
  table.clCreateBuffer = createBuffer;
  table.clEnqueueMarkerWithWaitList = [](auto... arguments) {
    ++counts.markers;
    return below.clEnqueueMarkerWithWaitList(arguments...);
  };
  table.clEnqueueWriteBuffer = [](cl_command_queue queue, auto... rest) {
    counts.latestQueue = queue;
    return below.clEnqueueWriteBuffer(queue, rest...);
  };
  table.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
    if (name != nullptr && std::string_view(name) == "__rp_live") ++counts.liveKernelsCreated;
    return below.clCreateKernel(program, name, status);
  };
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    if (isLayers(kernel)) {
      ++counts.layerLaunches;
    } else if (counts.launchesToRefuse > 0) {
      --counts.launchesToRefuse;
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    counts.latestQueue = queue;
    return below.clEnqueueNDRangeKernel(queue, kernel, rest...);
  };
}
