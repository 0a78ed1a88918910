// Kernels of one device, from any number of programs, compiled into one executable.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "executor/executable.hpp"
#include "runtime/kernels/arguments.hpp"
#include "runtime/kernels/routine.hpp"

namespace reprise::runtime {

using Routines = std::vector<std::shared_ptr<Routine>>;

class Fusion {
 public:
  // Compiles, unless another caller has one that serves. Kernels that cannot be fused safely are left out.
  static std::shared_ptr<const Fusion> of(const Routines& routines);
  explicit Fusion(const Routines& routines);

  // Empty if the launch must run unfused.
  [[nodiscard]] std::optional<std::uint32_t> entryFor(const LaunchView& launch) const {
    const auto* member = find(launch.routine);
    if (member == nullptr || !member->entry || (member->seesGroups && launch.range->group[0] == 0)) return std::nullopt;
    return member->entry;
  }
  [[nodiscard]] std::string whyNot(const LaunchView& launch) const;
  [[nodiscard]] bool isEmpty() const { return !executable_; }
  [[nodiscard]] const executor::Executable& executable() const { return *executable_; }
  [[nodiscard]] cl_context context() const { return members_.front().routine->context(); }
  [[nodiscard]] cl_device_id device() const { return members_.front().routine->device(); }
  // Builds other source that was generated from the executable's modules.
  [[nodiscard]] driver::Program build(const std::string& source) const;

 private:
  struct Member {
    std::shared_ptr<Routine> routine;
    std::optional<std::uint32_t> entry;
    bool seesGroups = false;  // It would show that the driver did not choose the local size.
    std::string obstacle;
  };

  [[nodiscard]] const Member* find(const Routine* routine) const {
    for (const auto& member : members_) {
      if (member.routine.get() == routine) return &member;
    }
    return nullptr;
  }
  [[nodiscard]] bool covers(const Routines& routines) const;
  void leaveOutClashingOptions();
  executor::Modules selectEntries();
  void compile();

  std::vector<Member> members_;
  std::string options_;
  std::shared_ptr<const executor::Executable> executable_;
};

}  // namespace reprise::runtime
