#include "backend/live/bindings.hpp"

#include <algorithm>

#include "driver/calls.hpp"

namespace reprise::backend::live {

std::optional<std::uint32_t> Bindings::find(const runtime::Memory& memory) const {
  const auto hint = memory.bindingHint.load(std::memory_order_relaxed);
  if (hint < slots_.size() && slots_[hint].serial == memory.serial()) return hint;
  const auto found = std::ranges::find(slots_, memory.serial(), &Slot::serial);
  return found == slots_.end() ? std::nullopt : std::optional<std::uint32_t>(found - slots_.begin());
}

std::optional<std::uint32_t> Bindings::bind(const std::shared_ptr<runtime::Memory>& memory, std::uint64_t command,
                                            std::uint64_t finished) {
  auto index = find(*memory);
  if (!index) {
    const auto oldest = std::ranges::min_element(slots_, {}, &Slot::lastCommand);
    if (oldest->lastCommand > finished) return std::nullopt;
    *oldest = {memory->serial(), 0, true, memory};
    memory->bindingHint.store(*(index = oldest - slots_.begin()), std::memory_order_relaxed);
  }
  auto& slot = slots_[*index];
  haveGrown_ |= std::exchange(slot.isWithdrawn, false);
  slot.lastCommand = command;
  return index;
}

void Bindings::withdraw(const runtime::Memory& memory) {
  if (const auto index = find(memory)) slots_[*index].isWithdrawn = true;
}

std::vector<std::shared_ptr<runtime::Memory>> Bindings::passTo(cl_kernel kernel, cl_uint first,
                                                               std::vector<std::uint64_t>& serials,
                                                               std::uint64_t finished) {
  std::vector<std::shared_ptr<runtime::Memory>> held;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    auto& slot = slots_[i];
    const bool isUnwanted = slot.isWithdrawn && slot.lastCommand <= finished;
    const auto* memory = slot.serial == 0 || isUnwanted ? nullptr : held.emplace_back(slot.memory.lock()).get();
    if (memory == nullptr) slot = {};
    if (serials[i] == slot.serial) continue;
    driver::setArgument(kernel, first + i, memory == nullptr ? nullptr : memory->handle());
    serials[i] = slot.serial;
  }
  haveGrown_ = false;
  return held;
}

}  // namespace reprise::backend::live
