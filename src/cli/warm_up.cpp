#include "cli/warm_up.hpp"

#include <map>

#include "driver/calls.hpp"
#include "driver/info.hpp"

namespace reprise::cli {
namespace {

using driver::api;

cl_mem smallestImage(cl_context context, const std::string& typeName) {
  const std::map<std::string, cl_mem_object_type> types{
      {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
      {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
      {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
      {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
      {"image2d_depth_t", CL_MEM_OBJECT_IMAGE2D},
      {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
      {"image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
      {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
  };
  const auto type = types.find(typeName);
  if (type == types.end()) return nullptr;
  const bool isDepth = typeName.ends_with("depth_t");
  const cl_image_format format{static_cast<cl_channel_order>(isDepth ? CL_DEPTH : CL_RGBA), CL_FLOAT};
  cl_image_desc shape{};
  shape.image_type = type->second;
  shape.image_width = shape.image_height = shape.image_depth = shape.image_array_size = 2;
  cl_int status = CL_SUCCESS;
  if (type->second == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    shape.buffer = api().clCreateBuffer(context, CL_MEM_READ_WRITE, 2 * sizeof(cl_float4), nullptr, &status);
  }
  auto* const image = api().clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, &status);
  driver::check(status, "clCreateImage");
  return image;
}

// No query gives a parameter's size. The largest is tried first, since a driver may take too few bytes for a struct.
void setZeros(cl_kernel kernel, cl_uint index, std::size_t largest) {
  const std::vector<char> zeros(largest);
  for (auto size = largest; size != 0; --size) {
    if (api().clSetKernelArg(kernel, index, size, zeros.data()) == CL_SUCCESS) return;
  }
  throw driver::Error(CL_INVALID_ARG_VALUE, "parameter " + std::to_string(index) + " does not take zeros");
}

void setIdleArgument(cl_context context, cl_device_id device, cl_kernel kernel, cl_uint index) {
  const auto space = driver::info<cl_uint>(api().clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  const auto type = driver::info<std::string>(api().clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (auto* const image = smallestImage(context, type)) {
    driver::setArgument(kernel, index, image);
  } else if (type == "sampler_t") {
    driver::setArgument(kernel, index,
                        api().clCreateSampler(context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr));
  } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    driver::check(api().clSetKernelArg(kernel, index, sizeof(cl_long16), nullptr), "clSetKernelArg");
  } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    driver::setArgument(kernel, index, cl_mem{});
  } else {
    // Some drivers check no size at all, so a built-in scalar gets its own.
    const std::map<std::string, std::size_t> scalars{{"char", 1},  {"uchar", 1}, {"short", 2}, {"ushort", 2},
                                                     {"int", 4},   {"uint", 4},  {"float", 4}, {"long", 8},
                                                     {"ulong", 8}, {"double", 8}};
    setZeros(kernel, index,
             scalars.contains(type) ? scalars.at(type)
                                    : driver::deviceInfo<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE));
  }
}

}  // namespace

void warmUp(cl_context context, cl_device_id device, cl_program program, const runtime::WarmUp& launch) {
  const auto kernel = driver::createKernel(program, launch.kernel);
  const auto count = driver::info<cl_uint>(api().clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count; ++index) setIdleArgument(context, device, kernel.get(), index);
  const auto queue = driver::createQueue(context, device);
  const std::size_t items = launch.groupSize * launch.groups;
  driver::check(api().clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, &launch.groupSize, 0,
                                             nullptr, nullptr),
                "clEnqueueNDRangeKernel");
  driver::check(api().clFinish(queue.get()), "clFinish");
}

}  // namespace reprise::cli
