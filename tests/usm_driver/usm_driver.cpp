// A layer, loaded beneath Reprise, that offers the core of cl_intel_unified_shared_memory on a CPU driver with SVM.
#include <map>
#include <mutex>
#include <set>
#include <string_view>

#include "tests/support/mock_layer.hpp"

namespace {

using reprise::test::below;

void* allocate(cl_context context, const cl_ulong* /*properties*/, size_t size, cl_uint alignment, cl_int* status) {
  void* const address = below.clSVMAlloc(context, CL_MEM_READ_WRITE, size, alignment);
  if (status != nullptr) *status = address != nullptr ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
  return address;
}

cl_int setPointer(cl_kernel kernel, cl_uint index, const void* address) {
  return below.clSetKernelArgSVMPointer(kernel, index, address);
}

cl_int copy(cl_command_queue queue, cl_bool blocks, void* to, const void* from, size_t size, cl_uint waitCount,
            const cl_event* waitList, cl_event* event) {
  return below.clEnqueueSVMMemcpy(queue, blocks, to, from, size, waitCount, waitList, event);
}

// As in Intel's runtime, a kernel with a list of host allocations must also be allowed to reach them.
constexpr cl_kernel_exec_info kIndirectHostAccess = 0x4200, kUsmPointers = 0x4203;
std::mutex mutex;  // Guards the map.
std::map<cl_kernel, std::set<cl_kernel_exec_info>> givenInfo;

cl_int setExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  if (name < kIndirectHostAccess || name > kUsmPointers) return below.clSetKernelExecInfo(kernel, name, size, value);
  const std::lock_guard lock(mutex);
  givenInfo[kernel].insert(name);
  return CL_SUCCESS;
}

bool mayRun(cl_kernel kernel) {
  const std::lock_guard lock(mutex);
  return !givenInfo[kernel].contains(kUsmPointers) || givenInfo[kernel].contains(kIndirectHostAccess);
}

void* findFunction(cl_platform_id platform, const char* name) {
  const std::map<std::string_view, void*> own{{"clHostMemAllocINTEL", reinterpret_cast<void*>(allocate)},
                                              {"clSetKernelArgMemPointerINTEL", reinterpret_cast<void*>(setPointer)},
                                              {"clEnqueueMemcpyINTEL", reinterpret_cast<void*>(copy)}};
  const auto found = own.find(name);
  return found != own.end() ? found->second : below.clGetExtensionFunctionAddressForPlatform(platform, name);
}

}  // namespace

void reprise::test::installMock(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = findFunction;
  table.clSetKernelExecInfo = setExecInfo;
  table.clEnqueueNDRangeKernel = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    return mayRun(kernel) ? below.clEnqueueNDRangeKernel(queue, kernel, rest...) : CL_INVALID_OPERATION;
  };
}
