// Copies and fills of images.
#include <cstring>

#include "capture/command_buffers/memory_checks.hpp"

namespace reprise::capture {
namespace {

using driver::api;

void requireMatchingBuffer(Target target, const CheckedImage& image, const Triple& region, cl_mem buffer,
                           std::size_t offset) {
  CheckedBuffer(target, buffer).requireRange(offset, region[0] * region[1] * region[2] * image.pixelBytes);
  require(image.buffer != buffer, CL_INVALID_MEM_OBJECT, "the image was made from the same buffer");
}

}  // namespace

graph::Node copyImage(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin, const std::size_t* toOrigin,
                      const std::size_t* region) {
  const CheckedImage source(target, from), destination(target, to);
  const Triple first = tripleAt(fromOrigin), second = tripleAt(toOrigin), size = tripleAt(region);
  require(source.format.image_channel_order == destination.format.image_channel_order &&
              source.format.image_channel_data_type == destination.format.image_channel_data_type,
          CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
  source.requireRegion(first, size);
  destination.requireRegion(second, size);
  requireWritable(to);
  bool meet = from == to;
  for (std::size_t i = 0; i < 3; ++i) meet = meet && overlap(first[i], second[i], size[i]);
  require(!meet, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return graph::DriverCall{recorded(from), recorded(to), [=](cl_command_queue queue, cl_mem a, cl_mem b) {
                             return api().clEnqueueCopyImage(queue, a, b, first.data(), second.data(), size.data(), 0,
                                                             nullptr, nullptr);
                           }};
}

graph::Node copyBufferToImage(Target target, cl_mem from, cl_mem to, std::size_t fromOffset,
                              const std::size_t* toOrigin, const std::size_t* region) {
  const CheckedImage image(target, to);
  const Triple origin = tripleAt(toOrigin), size = tripleAt(region);
  image.requireRegion(origin, size);
  requireMatchingBuffer(target, image, size, from, fromOffset);
  requireWritable(to);
  return graph::DriverCall{recorded(from), recorded(to), [=](cl_command_queue queue, cl_mem a, cl_mem b) {
                             return api().clEnqueueCopyBufferToImage(queue, a, b, fromOffset, origin.data(),
                                                                     size.data(), 0, nullptr, nullptr);
                           }};
}

graph::Node copyImageToBuffer(Target target, cl_mem from, cl_mem to, const std::size_t* fromOrigin,
                              const std::size_t* region, std::size_t toOffset) {
  const CheckedImage image(target, from);
  const Triple origin = tripleAt(fromOrigin), size = tripleAt(region);
  image.requireRegion(origin, size);
  requireMatchingBuffer(target, image, size, to, toOffset);
  requireWritable(to);
  return graph::DriverCall{recorded(from), recorded(to), [=](cl_command_queue queue, cl_mem a, cl_mem b) {
                             return api().clEnqueueCopyImageToBuffer(queue, a, b, origin.data(), size.data(), toOffset,
                                                                     0, nullptr, nullptr);
                           }};
}

graph::Node fillImage(Target target, cl_mem image, const void* colour, const std::size_t* origin,
                      const std::size_t* region) {
  const CheckedImage checked(target, image);
  const Triple start = tripleAt(origin), size = tripleAt(region);
  checked.requireRegion(start, size);
  require(colour != nullptr, CL_INVALID_VALUE, "the colour is null");
  requireWritable(image);
  cl_uint4 channels{};
  std::memcpy(&channels, colour, checked.format.image_channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(channels));
  return graph::DriverCall{{}, recorded(image), [=](cl_command_queue queue, cl_mem /*from*/, cl_mem to) {
                             return api().clEnqueueFillImage(queue, to, &channels, start.data(), size.data(), 0,
                                                             nullptr, nullptr);
                           }};
}

}  // namespace reprise::capture
