// Pipes are the driver's where it has them, and otherwise buffers that answer as pipes.
#include "runtime/pipe.hpp"

#include <algorithm>
#include <vector>

#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "runtime/features.hpp"

namespace reprise::layer {
namespace {

using driver::api;

constexpr cl_mem_flags kPipeFlags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;

bool driverHasPipes(cl_device_id device) { return driver::capabilities(device).features.pipes; }
bool advertisesPipes(cl_device_id device) { return runtime::advertisedFeatures(driver::capabilities(device)).pipes; }

cl_mem CL_API_CALL createPipe(cl_context context, cl_mem_flags flags, cl_uint packetBytes, cl_uint maxPackets,
                              const cl_pipe_properties* properties, cl_int* errorCode) {
  return guard("clCreatePipe", errorCode, [&] {
    const auto devices = driver::info<std::vector<cl_device_id>>(api().clGetContextInfo, context, CL_CONTEXT_DEVICES);
    require(std::ranges::any_of(devices, advertisesPipes), CL_INVALID_OPERATION,
            "no device of the context has pipes; `reprise doctor` says why");
    if (std::ranges::any_of(devices, driverHasPipes)) {
      cl_int status = CL_SUCCESS;
      cl_mem pipe = api().clCreatePipe(context, flags, packetBytes, maxPackets, properties, &status);
      driver::check(status, "The driver");
      return pipe;
    }
    require((flags & ~kPipeFlags) == 0, CL_INVALID_VALUE,
            "a pipe takes no flags but CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS");
    require(properties == nullptr, CL_INVALID_VALUE, "a pipe's properties must be null");
    require(packetBytes != 0 && packetBytes <= runtime::kMaxPipePacketBytes, CL_INVALID_PIPE_SIZE,
            "the packet size is 0 or more than CL_DEVICE_PIPE_MAX_PACKET_SIZE");
    require(maxPackets != 0, CL_INVALID_PIPE_SIZE, "the number of packets is 0");
    return runtime::createPipe(context, kPipeFlags, {packetBytes, maxPackets}).detach();
  });
}

cl_int CL_API_CALL getPipeInfo(cl_mem pipe, cl_pipe_info name, size_t size, void* value, size_t* sizeReturned) {
  return guard("clGetPipeInfo", [&] {
    const auto shape = runtime::findPipe(pipe);
    if (!shape) {
      require(driver::info<cl_mem_object_type>(api().clGetMemObjectInfo, pipe, CL_MEM_TYPE) == CL_MEM_OBJECT_PIPE,
              CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
      return api().clGetPipeInfo(pipe, name, size, value, sizeReturned);
    }
    const Reply reply{size, value, sizeReturned};
    switch (name) {
      case CL_PIPE_PACKET_SIZE:
        return reply.value<cl_uint>(shape->packetBytes);
      case CL_PIPE_MAX_PACKETS:
        return reply.value<cl_uint>(shape->maxPackets);
      case CL_PIPE_PROPERTIES:
        return reply.bytes(nullptr, 0);
      default:
        throw driver::Error(CL_INVALID_VALUE, "the query is unknown");
    }
  });
}

cl_int CL_API_CALL getMemObjectInfo(cl_mem memory, cl_mem_info name, size_t size, void* value, size_t* sizeReturned) {
  return guard("clGetMemObjectInfo", [&] {
    if (name == CL_MEM_TYPE && runtime::findPipe(memory)) {
      return Reply{size, value, sizeReturned}.value<cl_mem_object_type>(CL_MEM_OBJECT_PIPE);
    }
    return api().clGetMemObjectInfo(memory, name, size, value, sizeReturned);
  });
}

}  // namespace

void installPipe(cl_icd_dispatch& table) {
  table.clCreatePipe = createPipe;
  table.clGetPipeInfo = getPipeInfo;
  table.clGetMemObjectInfo = getMemObjectInfo;
}

}  // namespace reprise::layer
