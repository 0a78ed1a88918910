// A kernel function on one device, whatever handles the application has for it.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "graph/node.hpp"
#include "support/report/records.hpp"

namespace reprise::runtime {

class Build;

class KernelFunction {
 public:
  // Equal builds in one context give the same function. `build` is null for a foreign binary.
  static std::shared_ptr<KernelFunction> of(cl_context context, cl_device_id device, std::shared_ptr<const Build> build,
                                            const std::string& name);
  KernelFunction(cl_context context, cl_device_id device, std::shared_ptr<const Build> build, std::string name);

  [[nodiscard]] graph::FunctionId id() const { return id_; }
  [[nodiscard]] cl_context context() const { return context_; }
  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] const std::shared_ptr<const Build>& build() const { return build_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] observe::KernelRecord& record() const { return *record_; }

  // A launch is held back only if the driver has accepted its like, so the driver's errors still come at call time.
  void noteAccepted(const graph::Range& range, std::uint64_t localBytes);
  [[nodiscard]] bool hasAccepted(const graph::Range& range, std::uint64_t localBytes) const {
    const auto shape = shapeOf(range);
    for (const auto& slot : accepted_) {
      const auto known = slot.load(std::memory_order_relaxed);
      if ((known & ~kLocalMask) == shape && localBytes <= (known & kLocalMask)) return true;
    }
    return false;
  }

  // Whether its fused copy would show the local size.
  enum class Sight : std::uint8_t { Unknown, Yes, No };
  std::atomic<Sight> seesGroups = Sight::Unknown;

 private:
  static constexpr std::uint64_t kLocalMask = (1U << 20) - 1;
  static std::uint64_t shapeOf(const graph::Range& range) {
    std::uint64_t shape = range.dimensions;
    for (const auto size : range.group) shape = shape << 14 | size;
    return shape << 20;
  }

  cl_context context_;
  cl_device_id device_;
  std::shared_ptr<const Build> build_;
  std::string name_;
  graph::FunctionId id_;
  observe::KernelRecord* record_;
  std::array<std::atomic<std::uint64_t>, 16> accepted_{};
  std::atomic<std::size_t> nextAccepted_ = 0;
};

}  // namespace reprise::runtime
