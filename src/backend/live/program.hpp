// A fusion's live kernel, and the records that it reads.
#pragma once

#include "backend/buffer_parameters.hpp"
#include "backend/fusion.hpp"
#include "backend/live/bindings.hpp"
#include "backend/live/company.hpp"
#include "backend/live/placement.hpp"
#include "backend/live/record.hpp"
#include "driver/handle.hpp"

namespace reprise::backend::live {

// Larger reads and writes are the driver's.
constexpr std::size_t kLargestTransfer = __RP_INPUT_BYTES / 4;

// Whether the device can have a live kernel, if it passes the self-test.
bool isPossible(cl_device_id device);
std::string generateSource(const executor::ExecutorLayout& layout, std::string_view primitives);

// It belongs to one ring, whose lock guards all that is not const.
class Program {
 public:
  // Compiles. Throws driver::Error.
  Program(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion);

  [[nodiscard]] bool takes(const graph::Node& node) const;
  [[nodiscard]] const char* whyNot(const graph::Launch& launch) const;

  // The number that the node will have in the ring, and how many of the ring's commands have ended.
  struct Turn {
    Bindings& bindings;
    std::uint64_t command;
    std::uint64_t finished;
    bool isTimed;
    bool followsOwnRecord;  // The ring's last record is this program's, and may not have ended.
  };
  // Empty if the node, which it takes, had better go to the driver now. A large write's source is left open.
  std::optional<Placement::Sample> encode(const graph::Node& node, Turn turn, Record& record);

  [[nodiscard]] cl_kernel kernel() const { return kernel_.get(); }
  [[nodiscard]] const driver::ExecutionTraits& traits() const { return layout_.traits; }
  [[nodiscard]] std::uint32_t groups() const { return groups_; }

  std::vector<std::uint64_t> boundSerials;    // What its buffer arguments are set to.
  std::atomic<std::uint64_t> overlapped = 0;  // Launches that it has put beside others. Any thread may take the count.
  std::atomic<bool> hasRefusedLongLaunch = false;

 private:
  class Encoder;

  std::shared_ptr<const Fusion> fusion_;
  executor::ExecutorLayout layout_;
  std::uint32_t groups_;
  driver::Kernel kernel_;
  Placement placement_;
  Company company_;
  std::vector<bool> asksForDimensions_;  // By entry.
};

}  // namespace reprise::backend::live
