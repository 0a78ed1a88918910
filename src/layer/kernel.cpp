// Kernels. A lowered program's show the application's program and parameters.
#include "runtime/kernels/kernel.hpp"

#include <algorithm>
#include <vector>

#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "module/kernels.hpp"
#include "runtime/programs/build.hpp"

namespace reprise::layer {
namespace {

using driver::api;
using runtime::Kernel;

cl_kernel kernelNamed(const std::shared_ptr<const runtime::KernelOrigin>& origin, const char* name) {
  cl_int status = CL_SUCCESS;
  auto kernel = driver::Kernel::adopt(api().clCreateKernel(origin->driverProgram, name, &status));
  driver::check(status, "The driver");
  return Kernel::track(std::move(kernel), origin).handle();
}

cl_kernel CL_API_CALL createKernel(cl_program program, const char* name, cl_int* errorCode) {
  return guard("clCreateKernel", errorCode, [&] {
    const auto* revived = Kernel::revive(program, name);
    return revived != nullptr ? revived->handle() : kernelNamed(runtime::kernelOrigin(program), name);
  });
}

cl_int CL_API_CALL createKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count) {
  return guard("clCreateKernelsInProgram", [&] {
    const auto origin = runtime::kernelOrigin(program);
    const auto names = origin->lowered ? kernelNamesOf(*origin->lowered) : std::vector<std::string>();
    auto found = static_cast<cl_uint>(names.size());
    if (!origin->lowered) driver::check(api().clCreateKernelsInProgram(program, room, kernels, &found), "The driver");
    require(kernels == nullptr || room >= found, CL_INVALID_VALUE, "the program has more kernels than fit");
    cl_uint made = 0;
    try {
      for (; kernels != nullptr && made < found; ++made) {
        kernels[made] = origin->lowered ? kernelNamed(origin, names[made].c_str())
                                        : Kernel::track(driver::Kernel::adopt(kernels[made]), origin).handle();
      }
    } catch (...) {
      while (made != 0) Kernel::registry().release(kernels[--made]);
      throw;
    }
    if (count != nullptr) *count = found;
  });
}

cl_kernel CL_API_CALL cloneKernel(cl_kernel kernel, cl_int* errorCode) {
  return guard("clCloneKernel", errorCode, [&] { return Kernel::of(kernel).clone().handle(); });
}

cl_int CL_API_CALL retainKernel(cl_kernel kernel) {
  return Kernel::registry().retain(kernel) ? api().clRetainKernel(kernel) : CL_INVALID_KERNEL;
}

cl_int CL_API_CALL releaseKernel(cl_kernel kernel) {
  return guard("clReleaseKernel", [&] {
    Kernel::of(kernel);
    auto last = Kernel::registry().release(kernel);
    if (!last) return api().clReleaseKernel(kernel);
    Kernel::retire(std::move(last));
    return CL_SUCCESS;
  });
}

[[gnu::flatten]] cl_int CL_API_CALL setKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return guard("clSetKernelArg", [&] { return Kernel::of(kernel).setArgument(index, size, value); });
}

cl_int CL_API_CALL setKernelArgSvmPointer(cl_kernel kernel, cl_uint index, const void* address) {
  return guard("clSetKernelArgSVMPointer",
               [&] { return Kernel::of(kernel).setAddress(index, graph::Argument::Kind::Svm, address); });
}

cl_int CL_API_CALL setKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  return guard("clSetKernelExecInfo", [&] { return Kernel::of(kernel).setExecInfo(name, size, value); });
}

cl_int CL_API_CALL getKernelInfo(cl_kernel handle, cl_kernel_info name, size_t size, void* value,
                                 size_t* sizeReturned) {
  return guard("clGetKernelInfo", [&] {
    const auto& kernel = Kernel::of(handle);
    const Reply reply{size, value, sizeReturned};
    if (name == CL_KERNEL_PROGRAM) return reply.value<cl_program>(kernel.origin().program);
    if (name == CL_KERNEL_NUM_ARGS) return reply.value<cl_uint>(kernel.arguments().list.size());
    return api().clGetKernelInfo(handle, name, size, value, sizeReturned);
  });
}

cl_int CL_API_CALL getKernelArgInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size, void* value,
                                    size_t* sizeReturned) {
  return guard("clGetKernelArgInfo", [&] {
    if (const auto* entry = Kernel::of(handle).entry()) {
      require(index < entry->parameters.size(), CL_INVALID_ARG_INDEX, "the kernel has no such parameter");
      const auto& parameter = entry->parameters[index];
      const Reply reply{size, value, sizeReturned};
      if (name == CL_KERNEL_ARG_NAME) return reply.text(parameter.name);
      if (name == CL_KERNEL_ARG_TYPE_NAME) return reply.text(parameter.typeName);
      if (name == CL_KERNEL_ARG_ADDRESS_QUALIFIER && parameter.isConstant) {
        return reply.value<cl_kernel_arg_address_qualifier>(CL_KERNEL_ARG_ADDRESS_CONSTANT);
      }
      if (name == CL_KERNEL_ARG_TYPE_QUALIFIER && parameter.pipeAccess != PipeAccess::None) {
        return reply.value<cl_kernel_arg_type_qualifier>(CL_KERNEL_ARG_TYPE_PIPE);
      }
      if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER && parameter.pipeAccess != PipeAccess::None) {
        return reply.value<cl_kernel_arg_access_qualifier>(parameter.pipeAccess == PipeAccess::Read
                                                               ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                                               : CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
      }
    }
    return api().clGetKernelArgInfo(handle, index, name, size, value, sizeReturned);
  });
}

cl_int CL_API_CALL getKernelWorkGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name,
                                          size_t size, void* value, size_t* sizeReturned) {
  return guard("clGetKernelWorkGroupInfo", [&] {
    auto& kernel = Kernel::of(handle);
    if (name == CL_KERNEL_LOCAL_MEM_SIZE && kernel.isParent()) {
      // The driver has an empty kernel in its place.
      const auto bytes = driver::info<cl_ulong>(api().clGetKernelWorkGroupInfo, handle, device, name);
      return Reply{size, value, sizeReturned}.value<cl_ulong>(bytes + kernel.entry()->staticLocalBytes);
    }
    return api().clGetKernelWorkGroupInfo(handle, device, name, size, value, sizeReturned);
  });
}

}  // namespace

void installKernel(cl_icd_dispatch& table) {
  table.clCreateKernel = createKernel;
  table.clCreateKernelsInProgram = createKernelsInProgram;
  table.clCloneKernel = cloneKernel;
  table.clRetainKernel = retainKernel;
  table.clReleaseKernel = releaseKernel;
  table.clSetKernelArg = setKernelArg;
  table.clSetKernelArgSVMPointer = setKernelArgSvmPointer;
  table.clSetKernelExecInfo = setKernelExecInfo;
  table.clGetKernelInfo = getKernelInfo;
  table.clGetKernelArgInfo = getKernelArgInfo;
  table.clGetKernelWorkGroupInfo = getKernelWorkGroupInfo;
}

}  // namespace reprise::layer
