#include "capture/command_buffers/memory_checks.hpp"

#include <algorithm>

#include "runtime/objects/memory.hpp"

namespace reprise::capture {
namespace {

constexpr cl_mem_flags kImmutable = 1 << 6;  // Of cl_ext_immutable_memory_objects.

cl_mem_object_type typeIn(cl_context context, cl_mem memory) {
  require(memory != nullptr, CL_INVALID_MEM_OBJECT, "a memory object is null");
  require(memoryInfo<cl_context>(memory, CL_MEM_CONTEXT) == context, CL_INVALID_CONTEXT,
          "a memory object belongs to another context than the command buffer");
  return memoryInfo<cl_mem_object_type>(memory, CL_MEM_TYPE);
}

}  // namespace

CheckedBuffer::CheckedBuffer(Target target, cl_mem buffer) {
  require(typeIn(target.context, buffer) == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "an image is not a buffer");
  size = memoryInfo<std::size_t>(buffer, CL_MEM_SIZE);
  root = memoryInfo<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  if (root == nullptr) {
    root = buffer;
    return;
  }
  offsetInRoot = memoryInfo<std::size_t>(buffer, CL_MEM_OFFSET);
  require(offsetInRoot * 8 % driver::deviceInfo<cl_uint>(target.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) == 0,
          CL_MISALIGNED_SUB_BUFFER_OFFSET, "a sub-buffer is not aligned for the device");
}

void CheckedBuffer::requireRange(std::size_t offset, std::size_t bytes) const {
  require(offset <= size && bytes <= size - offset, CL_INVALID_VALUE, "a range lies outside its buffer");
}

CheckedImage::CheckedImage(Target target, cl_mem image) {
  const auto type = typeIn(target.context, image);
  require(type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT,
          "a buffer is not an image");
  require(driver::deviceInfo<cl_bool>(target.device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE, CL_INVALID_OPERATION,
          "the device has no images");
  const auto sizeOf = [&](cl_image_info name) {
    return std::max<std::size_t>(driver::info<std::size_t>(driver::api().clGetImageInfo, image, name), 1);
  };
  extent = {sizeOf(CL_IMAGE_WIDTH), sizeOf(CL_IMAGE_HEIGHT), sizeOf(CL_IMAGE_DEPTH)};
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) extent[1] = sizeOf(CL_IMAGE_ARRAY_SIZE);
  if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) extent[2] = sizeOf(CL_IMAGE_ARRAY_SIZE);
  format = driver::info<cl_image_format>(driver::api().clGetImageInfo, image, CL_IMAGE_FORMAT);
  pixelBytes = sizeOf(CL_IMAGE_ELEMENT_SIZE);
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) buffer = memoryInfo<cl_mem>(image, CL_MEM_ASSOCIATED_MEMOBJECT);
}

void CheckedImage::requireRegion(const Triple& origin, const Triple& region) const {
  for (std::size_t i = 0; i < 3; ++i) {
    require(region[i] != 0 && origin[i] <= extent[i] && region[i] <= extent[i] - origin[i], CL_INVALID_VALUE,
            "a region is empty, or lies outside its image");
  }
}

graph::Buffer recorded(cl_mem handle) {
  auto memory = runtime::Memory::registry().hold(handle);
  // An object that the application has from a function past the layer is not listed.
  if (!memory) {
    runtime::Memory::track(driver::Memory::retain(handle).detach());
    memory = runtime::Memory::registry().release(handle);
  }
  memory->hasHistory = true;
  return {handle, std::move(memory)};
}

Triple tripleAt(const std::size_t* values) {
  require(values != nullptr, CL_INVALID_VALUE, "an origin or a region is null");
  return {values[0], values[1], values[2]};
}

void requireWritable(cl_mem memory) {
  require((memoryInfo<cl_mem_flags>(memory, CL_MEM_FLAGS) & kImmutable) == 0, CL_INVALID_OPERATION,
          "the destination is immutable");
}

}  // namespace reprise::capture
