#include "capture/transfers.hpp"

#include <algorithm>
#include <bit>
#include <new>

#include "runtime/objects/memory.hpp"

namespace reprise::capture {
namespace {

// The driver keeps a buffer in step with the application's memory only if it sees the address.
constexpr cl_mem_flags kNotForHost = CL_MEM_HOST_NO_ACCESS | CL_MEM_USE_HOST_PTR;
constexpr cl_mem_flags kImmutableBuffer = 1 << 6;  // Of cl_ext_immutable_memory_objects.
constexpr std::align_val_t kMapAlignment{sizeof(cl_long16)};

graph::Buffer usable(BufferRules rules, Place place, std::size_t size, cl_mem_flags forbidden) {
  auto* const memory = runtime::Memory::find(place.buffer);
  const bool isValid = memory != nullptr && memory->isBuffer() && memory->context() == rules.context &&
                       (memory->flags() & forbidden) == 0 && memory->origin() % rules.alignment == 0 && size != 0 &&
                       place.offset <= memory->size() && size <= memory->size() - place.offset;
  return isValid ? graph::Buffer{place.buffer, runtime::share(*memory)} : graph::Buffer{};
}

}  // namespace

graph::NodeRef captureTransfer(BufferRules rules, bool isRead, Place place, std::size_t size, void* host) {
  auto buffer = usable(rules, place, size,
                       kNotForHost | (isRead ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY | kImmutableBuffer));
  if (!buffer.memory || host == nullptr) return nullptr;
  return std::make_shared<graph::Node>(
      graph::Transfer{isRead, std::move(buffer), place.offset, size, static_cast<std::byte*>(host), nullptr});
}

graph::NodeRef captureCopy(BufferRules rules, Place from, Place to, std::size_t size) {
  auto source = usable(rules, from, size, 0), destination = usable(rules, to, size, kImmutableBuffer);
  if (!source.memory || !destination.memory) return nullptr;
  const auto first = source.memory->origin() + from.offset, second = destination.memory->origin() + to.offset;
  if (source.memory->whole() == destination.memory->whole() &&
      std::max(first, second) - std::min(first, second) < size) {
    return nullptr;
  }
  return std::make_shared<graph::Node>(
      graph::Copy{std::move(source), std::move(destination), from.offset, to.offset, size});
}

graph::NodeRef captureFill(BufferRules rules, Place to, std::size_t size, const void* pattern,
                           std::size_t patternSize) {
  auto buffer = usable(rules, to, size, kImmutableBuffer);
  if (!buffer.memory || pattern == nullptr || !std::has_single_bit(patternSize) || patternSize > sizeof(cl_long16) ||
      (to.offset | size) % patternSize != 0) {
    return nullptr;
  }
  const auto* bytes = static_cast<const std::byte*>(pattern);
  return std::make_shared<graph::Node>(graph::Fill{std::move(buffer), to.offset, size, {bytes, bytes + patternSize}});
}

// Programs keep using the address of a buffer that has host memory, so that must stay the driver's.
graph::NodeRef captureMap(BufferRules rules, cl_map_flags flags, Place place, std::size_t size) {
  const bool hasValidFlags =
      flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags != 0 && (flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0);
  const cl_mem_flags forWriting = flags == CL_MAP_READ ? 0 : CL_MEM_HOST_READ_ONLY | kImmutableBuffer;
  auto buffer = usable(rules, place, size, kNotForHost | CL_MEM_ALLOC_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | forWriting);
  if (!buffer.memory || !hasValidFlags) return nullptr;
  // The address is aligned as the offset is.
  const std::size_t skipped = place.offset % static_cast<std::size_t>(kMapAlignment);
  const std::shared_ptr<void> memory(operator new(skipped + size, kMapAlignment),
                                     [](void* it) { operator delete(it, kMapAlignment); });
  return std::make_shared<graph::Node>(graph::Transfer{true, std::move(buffer), place.offset, size,
                                                       static_cast<std::byte*>(memory.get()) + skipped, memory});
}

}  // namespace reprise::capture
