#include "runtime/queues/staging.hpp"

#include <algorithm>
#include <cstring>

#include "driver/capabilities.hpp"
#include "runtime/objects/driver_memory.hpp"
#include "support/settings.hpp"

namespace reprise::runtime {
namespace {

constexpr std::size_t kRingBytes = 4U << 20;
// Above this, the driver's own staging overlaps the copy with the transfer, and is the faster.
constexpr std::size_t kLargestStaged = 1U << 20;
constexpr std::size_t kStagedAlignment = 256;

bool isRead(const Transfer& transfer) { return transfer.from != nullptr; }

}  // namespace

bool stagesTransfers(cl_device_id device) {
  return settings().transfers == Transfers::Auto ? driver::capabilities(device).quirks.enqueueCanBlock
                                                 : settings().transfers == Transfers::Staged;
}

Staging::Staging(cl_context context, cl_device_id device) : context_(context), wanted_(stagesTransfers(device)) {}

Staging::~Staging() {
  if (ring_ == nullptr) return;
  driver::api().clEnqueueUnmapMemObject(queue_.get(), buffer_.get(), ring_, 0, nullptr, nullptr);
  driver::api().clFinish(queue_.get());
}

// Without the ring, transfers still work.
void Staging::pin(cl_command_queue queue) {
  const auto& api = driver::api();
  queue_ = driver::Queue::retain(queue);
  buffer_ = driver::Memory::adopt(api.clCreateBuffer(context_, CL_MEM_ALLOC_HOST_PTR, kRingBytes, nullptr, nullptr));
  if (!buffer_) return;
  ring_ = static_cast<std::byte*>(api.clEnqueueMapBuffer(queue, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                         kRingBytes, 0, nullptr, nullptr, nullptr));
}

bool Staging::Pending::overlaps(const Transfer& transfer) const {
  const auto* start = static_cast<const std::byte*>(transfer.host);
  return host < start + transfer.size && start < host + size;
}

const Staging::Pending* Staging::lastReadInto(const Transfer& transfer) const {
  const auto found = std::find_if(pending_.rbegin(), pending_.rend(),
                                  [&](const Pending& earlier) { return earlier.isRead && earlier.overlaps(transfer); });
  return found == pending_.rend() ? nullptr : &*found;
}

std::size_t Staging::placeFor(std::size_t size) const {
  return head_ % kRingBytes + size <= kRingBytes ? head_ : (head_ / kRingBytes + 1) * kRingBytes;
}

bool Staging::admits(const Transfer& transfer) const {
  if (!wanted_) return true;
  const bool asItIs = driver_memory::contains(transfer.host);
  if (!asItIs && (ring_ == nullptr || transfer.size > kLargestStaged)) return false;
  // The driver's copies and the ring's keep no order with each other.
  const auto clashes = [&](const Pending& other) {
    return (other.pinned == nullptr) != asItIs && other.overlaps(transfer);
  };
  if (std::ranges::any_of(pending_, clashes)) return false;
  if (asItIs) return true;
  if (const auto* read = isRead(transfer) ? nullptr : lastReadInto(transfer)) {
    const auto* start = static_cast<const std::byte*>(transfer.host);
    return read->host <= start && start + transfer.size <= read->host + read->size;
  }
  if (pending_.empty()) return true;
  const auto oldest = std::ranges::min_element(pending_, {}, &Pending::keepsFrom)->keepsFrom;
  return placeFor(transfer.size) + transfer.size - oldest <= kRingBytes;
}

cl_int Staging::enqueue(cl_command_queue queue, const Transfer& transfer, cl_event* event) {
  const bool stages = wanted_ && transfer.size <= kLargestStaged && !driver_memory::contains(transfer.host);
  if (stages && !queue_) pin(queue);
  Pending staged{isRead(transfer), static_cast<std::byte*>(transfer.host), transfer.size, nullptr, head_};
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
  const auto& api = driver::api();
  const cl_int status = staged.isRead ? api.clEnqueueReadBuffer(queue, transfer.from, CL_FALSE, transfer.fromOffset,
                                                                transfer.size, address, 0, nullptr, event)
                                      : api.clEnqueueWriteBuffer(queue, transfer.to, CL_FALSE, transfer.toOffset,
                                                                 transfer.size, address, 0, nullptr, event);
  if (status != CL_SUCCESS) pending_.pop_back();
  return status;
}

void Staging::retire(bool succeeded) {
  const auto ended = pending_.front();
  pending_.pop_front();
  if (succeeded && ended.isRead && ended.pinned != nullptr) std::memcpy(ended.host, ended.pinned, ended.size);
}

}  // namespace reprise::runtime
