// The buffers that are arguments of the live kernel. A record names a buffer by its place among them, so the driver
// knows of every buffer that the kernel touches, and no address outlives a launch. One thread at a time uses it.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/objects/memory.hpp"

namespace reprise::backend::live {

// Commands are numbered as the ring numbers them; `finished` of them have ended.
class Bindings {
 public:
  explicit Bindings(std::size_t count) : slots_(count) {}

  // Empty if pending commands need every place.
  std::optional<std::uint32_t> bind(const std::shared_ptr<runtime::Memory>& memory, std::uint64_t command,
                                    std::uint64_t finished);
  // Later launches of the kernel go without it, once no command needs it.
  void withdraw(const runtime::Memory& memory);
  [[nodiscard]] bool contains(const runtime::Memory& memory) const { return find(memory).has_value(); }
  // Whether the kernel's last launch may lack a buffer.
  [[nodiscard]] bool haveGrown() const { return haveGrown_; }

  // Sets the kernel's arguments from `first` on, where `serials` says that it has others. The result keeps the buffers
  // until the launch. Throws driver::Error.
  std::vector<std::shared_ptr<runtime::Memory>> passTo(cl_kernel kernel, cl_uint first,
                                                       std::vector<std::uint64_t>& serials, std::uint64_t finished);

 private:
  struct Slot {
    std::uint64_t serial = 0;
    std::uint64_t lastCommand = 0;
    bool isWithdrawn = false;
    std::weak_ptr<runtime::Memory> memory;
  };

  [[nodiscard]] std::optional<std::uint32_t> find(const runtime::Memory& memory) const;

  std::vector<Slot> slots_;
  bool haveGrown_ = false;
};

}  // namespace reprise::backend::live
