// Which way a command takes. The layer takes one only if it is surely valid, and only where that pays or is needed.
#include <algorithm>

#include "capture/launch.hpp"
#include "capture/own_maps.hpp"
#include "capture/queue.hpp"
#include "runtime/exit.hpp"
#include "runtime/objects/driver_memory.hpp"

namespace reprise::capture {
namespace {

using graph::Argument;
using plan::Route;
using runtime::EventReference;

std::uint64_t localBytesOf(const graph::Arguments& arguments) {
  std::uint64_t bytes = 0;
  for (const auto& argument : arguments.list) {
    if (argument.kind == Argument::Kind::Null) bytes += (std::min<std::uint64_t>(argument.value, ~0U) + 127) & ~127UL;
  }
  return bytes;
}

bool isUnsetOrReleased(const Argument& argument) {
  return argument.kind == Argument::Kind::Unset ||
         (argument.isHandle() && runtime::Memory::find(argument.address()) == nullptr);
}

}  // namespace

bool Queue::mayHoldBack(const Call& call) const {
  return !user_events::noteWaits(info_, call.waits) && !runtime::driverIsCalledDirectly.load(std::memory_order_relaxed);
}

std::uint64_t Queue::sendToRing(const Route& route, const Call& call, const graph::NodeRef& node) {
  if (route.kind != Route::ToRing) return 0;
  const auto& [loop, live] = *route.ring;
  const auto* launch = std::get_if<graph::Launch>(node.get());
  if (!live->takes(*node)) {
    if (launch != nullptr) loop->explanations().explainLeftOut(*launch, live->program->whyNot(*launch));
    return 0;
  }
  auto& ring = *live->ring;
  if (!order_.beforeRing() ||
      !std::ranges::all_of(call.waits.all(), [&](cl_event wait) { return order_.isMetInRing(wait); })) {
    return 0;
  }

  const auto event = call.event != nullptr ? order_.newEvent(ring, call.type) : EventReference();
  const auto number = ring.push(
      live->program, {node.get(), node, event.get() ? EventReference::retain(event.get()) : EventReference()});
  if (number == 0) {
    if (ring.isBroken()) loop->noteRefusal(plan::Live, ring.whyBroken());
    return 0;
  }
  order_.noteInRing(number);
  noteOtherQueues(call.waits);
  event.giveTo(call.event);
  if (launch != nullptr && !ring.isBroken()) loop->noteLiveLaunch();
  return number;
}

template <class Capture>
bool Queue::takesShortcut(const Route& route, const Call& call, Capture capture) {
  if (route.kind != Route::ToBacklog || !shortcut_.isOpen()) return false;
  const auto lag = [](const runtime::Timeline& line) {
    const auto finished = line.finished();
    return line.appended() - finished;
  };
  const auto direct = lag(order_.backlog()) <= Shortcut::kLongestLag / 2 ? device().planner().routeShortcut() : Route{};
  if (!direct.ring) {
    shortcut_.postpone();
    return false;
  }
  auto& ring = *direct.ring->live->ring;
  if (lag(ring) >= Shortcut::kLongestLag) ring.waitAtMost(ring.appended(), 0);
  const bool isSent = lag(ring) < Shortcut::kLongestLag && sendToRing(direct, call, capture()) != 0;
  isSent ? shortcut_.noteSuccess() : shortcut_.noteFailure();
  return isSent;
}

bool Queue::goesToBacklog(const Route& route) {
  if (route.kind == Route::ToBacklog) return true;
  // Forced fusion must not depend on whether earlier commands end in a moment.
  if (route.kind == Route::ToRing && settings().fuse == Fuse::Always) return true;
  // A loop that waits for one command while later ones are pending would otherwise never leave the backlog.
  return order_.isHoldingBack() && !(device().waitsOften() && order_.drainBacklog());
}

Command Queue::commandFor(const Call& call, Backlog& backlog, const std::shared_ptr<void>& attachment) {
  Command command;
  command.waits.reserve(call.waits.count);
  for (auto* const wait : call.waits.all()) command.waits.push_back(EventReference::retain(wait));
  if (call.event != nullptr) command.event = order_.newEvent(backlog, call.type, attachment);
  noteOtherQueues(call.waits);
  return command;
}

void Queue::holdBack(const Call& call, graph::NodeRef node, bool isHindered) {
  order_.beforeBacklog(isHindered);
  auto command = commandFor(call, order_.backlog());
  command.node = std::move(node);
  command.event.giveTo(call.event);
  order_.backlog().append(std::move(command), isHindered);
}

void Queue::submit(const Call& call, graph::NodeRef node, std::shared_ptr<Playback> playback,
                   const std::shared_ptr<void>& attachment) {
  if (const cl_int status = call.waits.check(info_.context); status != CL_SUCCESS) {
    throw driver::Error(status, "the event wait list is not valid for this queue");
  }
  EventReference event;
  const auto make = [&](Backlog& backlog) {
    auto command = commandFor(call, backlog, attachment);
    command.node = std::move(node);
    command.playback = std::move(playback);
    if (call.event != nullptr) event = EventReference::retain(command.event.get());
    return command;
  };
  const bool isHindered = user_events::noteWaits(info_, call.waits);
  if (info_.isInOrder() || !isHindered) {
    order_.beforeBacklog(isHindered);
    const auto number = order_.backlog().append(make(order_.backlog()), isHindered);
    if (runtime::driverIsCalledDirectly) order_.holdUpDriver();
    if (!isHindered && isSingleThreaded_) order_.backlog().waitFor(number);
  } else {
    order_.appendAside(make);
  }
  device().planner().noteBreak();
  event.giveTo(call.event);
}

bool Queue::takeLaunch(const Call& call, const runtime::KernelTarget& target, graph::Range range) {
  if (!mayHoldBack(call)) {
    if (!runtime::driverIsCalledDirectly) target.function->record().hindered.add();
    return false;
  }
  const auto route = device().planner().routeLaunch(target.function);
  if (route.kind == Route::ToDriver && !order_.isHoldingBack()) {
    if (route.probe == Route::Probe::Mark) lagProbe_.mark(info_.handle);
    if (route.probe == Route::Probe::Look && lagProbe_.hasPassedMark()) {
      device().planner().noteKeptUp(call.event != nullptr && info_.profiles());
    }
    return false;
  }

  const auto& arguments = target.kernel->arguments();
  if (std::ranges::any_of(arguments.list, isUnsetOrReleased) || !arguments.execInfo.empty() ||
      target.kernel->context() != info_.context || call.waits.check(info_.context) != CL_SUCCESS ||
      !target.function->hasAccepted(range, localBytesOf(arguments))) {
    return false;
  }
  if (range.group[0] == 0 && route.kind != Route::ToDriver) device().planner().completeRange(target, range);
  const auto capture = [&] { return captureLaunch(target, range); };
  if (route.kind == Route::ToRing && sendToRing(route, call, capture()) != 0) return true;
  if (takesShortcut(route, call, capture)) return true;
  if (!goesToBacklog(route)) return false;
  order_.beforeBacklog(false);
  auto command = commandFor(call, order_.backlog());
  command.event.giveTo(call.event);
  order_.backlog().appendLaunch(target, range, std::move(command));
  return true;
}

cl_int Queue::routeLaunch(const Call& call, const runtime::KernelTarget& target, const runtime::NdRange& given) {
  auto& kernel = *target.kernel;
  target.function->record().launches.add();

  graph::Range range;
  const bool isOrdinary = given.toOrdinary(range);
  if (kernel.isParent() || (!isOrdinary && given.isNonUniform() && target.layerServesNonUniform())) {
    submit(call, std::make_shared<graph::Node>(checkedLaunch(kernel.handle(), info_, given)));
    target.function->record().served.add();
    return CL_SUCCESS;
  }
  if (isOrdinary && takeLaunch(call, target, range)) return CL_SUCCESS;

  // Behind a user event, one driver accepts a launch with an unset argument, and later fails it and those after it.
  if ((kernel.isRevived() || !order_.backlog().isIdle() || device().ring() != nullptr) &&
      !runtime::driverIsCalledDirectly) {
    driver::require(kernel.arguments().isComplete(), CL_INVALID_KERNEL_ARGS, "an argument is not set");
  }
  return pass(Manner::PartOfLoop, call.waits, call.event, [&](cl_uint count, const cl_event* events) {
    const cl_int status = kernel.enqueue(target, info_.handle, given, count, events, call.event);
    if (status == CL_SUCCESS && isOrdinary) target.function->noteAccepted(range, localBytesOf(kernel.arguments()));
    return status;
  });
}

template <class Capture>
bool Queue::takeDeviceCommand(const Call& call, Capture capture) {
  if (!mayHoldBack(call)) return false;
  const auto route = device().planner().routeOther();
  if ((route.kind == Route::ToDriver && !order_.isHoldingBack()) || call.waits.check(info_.context) != CL_SUCCESS)
    return false;
  graph::NodeRef node = capture();
  if (!node) return false;
  if (sendToRing(route, call, node) != 0 || takesShortcut(route, call, [&] { return node; })) return true;
  if (!goesToBacklog(route)) return false;
  holdBack(call, std::holds_alternative<graph::Marker>(*node) ? nullptr : std::move(node));
  return true;
}

bool Queue::copy(const Call& call, Place from, Place to, std::size_t size) {
  return takeDeviceCommand(call, [&] { return captureCopy(rules_, from, to, size); });
}

bool Queue::fill(const Call& call, Place to, std::size_t size, const void* pattern, std::size_t patternSize) {
  return takeDeviceCommand(call, [&] { return captureFill(rules_, to, size, pattern, patternSize); });
}

bool Queue::marker(const Call& call) {
  if (call.waits.count == 0) order_.showAsideToDriver();
  return takeDeviceCommand(call, [] { return std::make_shared<graph::Node>(); });
}

// Transfers do not count. They end soon, and a loop on NVIDIA's driver can be slower for good once a command has been
// held back.
bool Queue::mayHaveWorkInDriver() const { return order_.passed() != lastFreeTransfer_ && order_.mayBeBusyInDriver(); }

bool Queue::holdsBackTransfer(const void* host) {
  using Advice = plan::TransferChoice::Advice;
  constexpr std::uint64_t kDeep = 512;
  if (!stagesTransfers_) return false;
  if (runtime::driver_memory::contains(host)) return order_.depthInDriver() >= kDeep;
  const auto advice = settings().transfers == Transfers::Auto ? device().adviseOnTransfer() : Advice::Held;
  return advice == Advice::Held || (advice == Advice::HeldIfBusy && mayHaveWorkInDriver() && !order_.drainDriver());
}

std::optional<cl_int> Queue::transfer(const Call& call, bool blocks, Place place, std::size_t size, void* host) {
  const bool isRead = call.type == CL_COMMAND_READ_BUFFER;
  const bool isFree = mayHoldBack(call);
  const auto route = isFree ? device().planner().routeTransfer(size) : Route{};
  const bool mayWait = !blocks && settings().transfers != Transfers::Direct;
  // Behind a barrier of the layer's, a driver whose transfers block would touch the host's memory too early.
  const bool isHindered = mayWait && !isFree && stagesTransfers_ && info_.isInOrder() &&
                          order_.backlog().isHindered() && !runtime::driverIsCalledDirectly;
  const auto wantsBacklog = [&] {
    return isHindered || (mayWait && isFree && (goesToBacklog(route) || holdsBackTransfer(host)));
  };
  if (route.kind != Route::ToRing && !wantsBacklog()) {
    const bool staysPending = !(blocks && isRead);
    if (staysPending && isFree && call.waits.count == 0 && !mayHaveWorkInDriver())
      lastFreeTransfer_ = order_.passed() + 1;
    return std::nullopt;
  }

  auto node = captureTransfer(rules_, isRead, place, size, host);
  if (!node || call.waits.check(info_.context) != CL_SUCCESS) return std::nullopt;
  if (const auto number = sendToRing(route, call, node)) {
    // The ring has taken a write's bytes.
    return blocks && (isRead || call.event != nullptr) ? awaitInRing(number) : CL_SUCCESS;
  }
  if (route.kind == Route::ToRing && !wantsBacklog()) return std::nullopt;
  if (takesShortcut(route, call, [&] { return node; })) return CL_SUCCESS;
  holdBack(call, std::move(node), isHindered);
  if (!isHindered) lastHostTransfer_ = order_.backlog().appended();
  return CL_SUCCESS;
}

cl_int Queue::awaitInRing(std::uint64_t command) {
  const runtime::Waiting waiting;
  device().ring()->waitFor(command);
  waitedAt_ = commandsSoFar();
  device().noteWait();
  return order_.takeFailure();
}

// Only where a map is a copy anyway. Elsewhere, programs get away with using an address while kernels run.
void* Queue::mapAndWait(const Call& call, cl_map_flags flags, Place place, std::size_t size) {
  if (!stagesTransfers_ || size > backend::live::kLargestTransfer || !mayHoldBack(call)) return nullptr;
  const auto route = device().planner().routeTransfer(size);
  if (route.kind != Route::ToRing || call.waits.check(info_.context) != CL_SUCCESS) return nullptr;
  const auto node = captureMap(rules_, flags, place, size);
  const auto number = node ? sendToRing(route, call, node) : 0;
  if (number == 0) return nullptr;
  driver::check(awaitInRing(number), "A command");
  const auto& read = std::get<graph::Transfer>(*node);
  own_maps::add(read, flags != CL_MAP_READ);
  return read.host;
}

bool Queue::unmap(const Call& call, cl_mem buffer, void* address) {
  auto node = own_maps::unmapping(buffer, address);
  if (!node) return false;
  driver::require(runtime::Memory::find(buffer)->context() == info_.context, CL_INVALID_CONTEXT,
                  "the buffer and the queue have different contexts");
  const bool mayUseRing = mayHoldBack(call) && call.waits.check(info_.context) == CL_SUCCESS;
  if (!mayUseRing || sendToRing(device().planner().routeOther(), call, node) == 0) {
    submit(call, std::holds_alternative<graph::Marker>(*node) ? nullptr : std::move(node));
  }
  own_maps::remove(buffer, address);
  return true;
}

}  // namespace reprise::capture
