#include "backend/staging.hpp"

#include <algorithm>
#include <cstring>

#include "driver/capabilities.hpp"
#include "runtime/objects/driver_memory.hpp"
#include "support/settings.hpp"

namespace reprise::backend {
namespace {

constexpr std::size_t kRingBytes = 4U << 20;
// Above this, the driver's own staging overlaps the copy with the transfer, and is the faster.
constexpr std::size_t kLargestStaged = 1U << 20;
constexpr std::size_t kStagedAlignment = 256;
constexpr std::size_t kTransfersBeforePinning = 32;

}  // namespace

bool stagesTransfers(cl_device_id device) {
  return settings().transfers == Transfers::Auto ? driver::capabilities(device).quirks.enqueueCanBlock
                                                 : settings().transfers == Transfers::Staged;
}

cl_int enqueueTransfer(cl_command_queue queue, const graph::Transfer& transfer, void* host, cl_event* event) {
  const auto& api = driver::api();
  auto* const buffer = transfer.buffer.handle;
  return transfer.isRead
             ? api.clEnqueueReadBuffer(queue, buffer, CL_FALSE, transfer.offset, transfer.size, host, 0, nullptr, event)
             : api.clEnqueueWriteBuffer(queue, buffer, CL_FALSE, transfer.offset, transfer.size, host, 0, nullptr,
                                        event);
}

Staging::Staging(cl_context context, cl_device_id device) : context_(context), wanted_(stagesTransfers(device)) {}

// Without the ring, transfers still work.
void Staging::pin(cl_command_queue queue) try {
  triedToPin_ = true;
  ring_ = pinned_.emplace(context_, queue, kRingBytes).data();
} catch (const driver::Error&) {
  ring_ = nullptr;
}

const Staging::Pending* Staging::lastReadInto(const graph::Transfer& transfer) const {
  const auto found = std::find_if(pending_.rbegin(), pending_.rend(), [&](const Pending& earlier) {
    return earlier.isRead && transfer.overlaps(earlier.host, earlier.size);
  });
  return found == pending_.rend() ? nullptr : &*found;
}

std::size_t Staging::placeFor(std::size_t size) const {
  return head_ % kRingBytes + size <= kRingBytes ? head_ : (head_ / kRingBytes + 1) * kRingBytes;
}

bool Staging::admits(const graph::Node& node) const {
  if (!wanted_ || !std::holds_alternative<graph::Transfer>(node)) return true;
  const auto& transfer = std::get<graph::Transfer>(node);
  const bool asItIs = runtime::driver_memory::contains(transfer.host);
  if (!asItIs && (ring_ == nullptr || transfer.size > kLargestStaged)) return false;
  // The driver's copies and the ring's keep no order with each other.
  const auto clashes = [&](const Pending& other) {
    return (other.pinned == nullptr) != asItIs && transfer.overlaps(other.host, other.size);
  };
  if (std::ranges::any_of(pending_, clashes)) return false;
  if (asItIs) return true;
  if (const auto* read = transfer.isRead ? nullptr : lastReadInto(transfer)) {
    return read->host <= transfer.host && transfer.host + transfer.size <= read->host + read->size;
  }
  if (pending_.empty()) return true;
  const auto oldest = std::ranges::min_element(pending_, {}, &Pending::keepsFrom)->keepsFrom;
  return placeFor(transfer.size) + transfer.size - oldest <= kRingBytes;
}

cl_int Staging::enqueue(cl_command_queue queue, const graph::Transfer& transfer, cl_event* event) {
  const bool stages = wanted_ && transfer.size <= kLargestStaged && !runtime::driver_memory::contains(transfer.host);
  // Pinning takes milliseconds, which a few transfers would not repay.
  if (stages && !triedToPin_ && (++unpinned_ > kTransfersBeforePinning || settings().transfers == Transfers::Staged)) {
    pin(queue);
  }
  Pending staged{transfer.isRead, transfer.host, transfer.size, nullptr, head_};
  if (stages && ring_ != nullptr) {
    if (const auto* read = staged.isRead ? nullptr : lastReadInto(transfer)) {
      // The bytes will pass through the ring on their way to the application, so the device need not wait for that.
      staged.pinned = read->pinned + (staged.host - read->host);
      staged.keepsFrom = read->keepsFrom;
    } else {
      staged.keepsFrom = placeFor(transfer.size);
      staged.pinned = ring_ + staged.keepsFrom % kRingBytes;
      head_ = staged.keepsFrom + (transfer.size + kStagedAlignment - 1) / kStagedAlignment * kStagedAlignment;
      if (!staged.isRead) std::memcpy(staged.pinned, staged.host, staged.size);
    }
  }
  pending_.push_back(staged);
  void* const address = staged.pinned != nullptr ? staged.pinned : staged.host;
  const cl_int status = enqueueTransfer(queue, transfer, address, event);
  if (status != CL_SUCCESS) pending_.pop_back();
  return status;
}

void Staging::retire(bool succeeded) {
  const auto ended = pending_.front();
  pending_.pop_front();
  if (succeeded && ended.isRead && ended.pinned != nullptr) std::memcpy(ended.host, ended.pinned, ended.size);
}

}  // namespace reprise::backend
