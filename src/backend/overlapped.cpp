#include "backend/overlapped.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/buffer_parameters.hpp"
#include "backend/driver_backend.hpp"
#include "backend/overlap_table.hpp"
#include "backend/packing.hpp"
#include "backend/queued_ticket.hpp"
#include "executor/generator.hpp"
#include "runtime/programs/compile_service.hpp"

namespace reprise::backend {
namespace {

constexpr const char* kOverlapKernel = "__rp_overlap";
constexpr cl_uint kFirstOverlapBuffer = 5;
constexpr std::string_view kOverlapTableSource = "#line 1 \"reprise/overlap_table.cl\"\n"
#include "embedded/overlap_table.cl.inc"
    ;
constexpr std::string_view kOverlapSource = "#line 1 \"reprise/overlapped.cl\"\n"
#include "embedded/overlapped.cl.inc"
    ;
// Some drivers' enqueue calls block once their queue is deep.
constexpr std::uint64_t kMostDriverCalls = 512;
// Tasks are counted in 32 bits.
constexpr std::uint64_t kMostLevels = 1 << 12;

bool isLaunch(const graph::Node* node) { return std::holds_alternative<graph::Launch>(*node); }

// Such a launch is best left to its own kernel.
bool fillsDevice(const executor::ExecutorLayout& layout, const graph::Node& node) {
  constexpr double kItemsPerUnit = 1 << 14;
  const auto* launch = std::get_if<graph::Launch>(&node);
  const double items = launch != nullptr ? launch->range.itemCount() : asWordLaunch(node)->range.itemCount();
  return items == 0 || items > kItemsPerUnit * layout.traits.computeUnits;
}

// In an order that keeps every dependence.
std::vector<Company> companiesOf(const Fusion& fusion, const executor::ExecutorLayout& layout, graph::Body nodes) {
  RegionFinder finder(fusion, layout);
  graph::Levels levels;
  graph::Regions regions;
  std::vector<Company> byLevel;
  for (std::uint32_t index = 0; index < nodes.size(); ++index) {
    regions.clear();
    const auto level = finder.addWhole(*nodes[index], regions) ? levels.add(regions) : levels.addUnknown();
    byLevel.resize(levels.count());
    byLevel[level].push_back(index);
  }
  std::vector<Company> companies;
  for (auto& level : byLevel) {
    std::erase_if(level, [&](std::uint32_t index) {
      const bool isAlone = fillsDevice(layout, *nodes[index]);
      if (isAlone) companies.push_back({index});
      return isAlone;
    });
    if (!level.empty()) companies.push_back(std::move(level));
  }
  return companies;
}

class OverlapTicket : public QueuedTicket {
 public:
  using QueuedTicket::QueuedTicket;

  bool advance(bool mayBlock) override {
    if (failure) std::rethrow_exception(failure);
    return QueuedTicket::advance(mayBlock);
  }

  std::vector<std::uint64_t> table;  // The driver may still be reading it.
  std::exception_ptr failure;
};

executor::ExecutorLayout withMostBuffers(executor::ExecutorLayout layout) {
  layout.bufferCount = bindingCount(layout.traits);
  return layout;
}

}  // namespace

bool mayGainFromOverlap(const Fusion& fusion, const executor::ExecutorLayout& layout, graph::Body nodes,
                        const ObstacleListener& onObstacle) {
  for (const auto* node : nodes) {
    const auto* launch = std::get_if<graph::Launch>(node);
    const char* unknown = launch != nullptr ? whyRegionsAreUnknown(fusion.entryOf(*node, layout), *launch) : nullptr;
    if (unknown != nullptr) onObstacle(*node, unknown);
  }
  return 3 * companiesOf(fusion, layout, nodes).size() <= 2 * nodes.size();
}

std::string overlappedSource(const executor::ExecutorLayout& layout) {
  const executor::DeviceSources::Form form{
      fmt::format("{}{}{}", kOverlapTableSource, executor::deviceSources().inlined.entry, kOverlapSource),
      fmt::format("#define __RP_BINDINGS(X){}\n#define __RP_OVERLAPPED_ENTRIES(X){}\n{}",
                  everyNumberBelow(bindingCount(layout.traits)), everyNumberBelow(layout.entries.size()),
                  kOverlapSource)};
  return executor::generateSource(layout.modules, layout.traits, {.form = &form});
}

Overlapped::Overlapped(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
                       const executor::ExecutorLayout& layout)
    : fusion_(std::move(fusion)), layout_(withMostBuffers(layout)), bound_(layout_.bufferCount) {
  const auto program = runtime::buildOptional(context, device, overlappedSource(layout_), fusion_->options,
                                              {{kOverlapKernel, layout_.traits.lanes, 1}});
  kernel_ = driver::createKernel(program.get(), kOverlapKernel);
}

bool Overlapped::takes(const graph::Node& node) const {
  const auto* launch = std::get_if<graph::Launch>(&node);
  return fusion_->whyNot(node, layout_) == nullptr && driverBackend()->takes(node) &&
         (launch == nullptr || (launch->arguments.execInfo.empty() &&
                                std::ranges::none_of(launch->arguments.list, &graph::Argument::isAddress)));
}

void Overlapped::bind(cl_mem table, std::span<const cl_mem> buffers) const {
  driver::setArgument(kernel_.get(), 0, table);
  bound_ = std::max(bound_, buffers.size());
  for (std::size_t i = 0; i < bound_; ++i) {
    driver::setArgument(kernel_.get(), kFirstOverlapBuffer + i, i < buffers.size() ? buffers[i] : nullptr);
  }
  bound_ = buffers.size();
}

cl_int Overlapped::launch(cl_command_queue queue, std::size_t groups, const std::array<cl_uint, 4>& scalars) const {
  for (std::size_t i = 0; i < scalars.size(); ++i) driver::setArgument(kernel_.get(), 1 + i, scalars[i]);
  const std::size_t lanes = layout_.traits.lanes, items = groups * lanes;
  return driver::api().clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &items, &lanes, 0, nullptr, nullptr);
}

std::unique_ptr<Ticket> Overlapped::submit(const graph::Run& run, Workspace& workspace, bool isObserved) const {
  const auto period = run.period() != 0 && run.period() <= run.size() ? run.period() : run.size();
  const graph::Unrolled unrolled(run, period);
  const auto batch = pack({unrolled.nodes(), 0, period}, *fusion_, layout_);
  driver::require(!batch.launches.empty(), CL_OUT_OF_RESOURCES, "it needs more local memory than the device has left");
  const auto nodes = unrolled.nodes().first(batch.launches.size());
  const auto companies = companiesOf(*fusion_, layout_, nodes);
  // Where work-groups can wait for each other, one launch of the kernel runs all levels, and all rounds.
  const bool isOneLaunch =
      layout_.resident && std::ranges::none_of(nodes, [&](const auto* node) { return fillsDevice(layout_, *node); });
  const auto mostRounds = std::max<std::uint64_t>((isOneLaunch ? kMostLevels : kMostDriverCalls) / companies.size(), 1);
  // A launch with loops may grow long at any time, and hold up events.
  const bool mayRepeat = nodes.size() == period && !(isObserved && layout_.anyLoops);
  const auto rounds = !mayRepeat ? 1 : std::min(mostRounds, run.size() / period);

  auto* const queue = workspace.queue.get();
  auto ticket = std::make_unique<OverlapTicket>(run, queue);
  auto& fused = ticket->progress.fused.emplace(0);
  OverlapTable table(layout_, batch);
  std::vector<OverlapTable::Span> tasks;
  if (isOneLaunch) tasks.push_back(table.add(companies));
  for (std::size_t i = 0; i < companies.size() && !isOneLaunch; ++i) {
    tasks.push_back(companies[i].size() > 1 ? table.add({&companies[i], 1}) : OverlapTable::Span{});
  }
  const auto fields = table.close();
  ticket->table = std::move(table.words);

  const std::lock_guard lock(mutex_);
  const auto bytes = std::as_bytes(std::span(ticket->table));
  auto* const memory = workspace.executor.controlBuffer(std::bit_ceil(bytes.size()));
  bind(memory, batch.buffers);
  driver::upload(queue, memory, 0, bytes);
  cl_int status = fields.count == 0 ? CL_SUCCESS : launch(queue, 1, {fields.at, 0, 0, fields.count});
  if (status == CL_SUCCESS && isOneLaunch) {
    const auto [at, count] = tasks.front();
    status = launch(queue, std::min(count, layout_.traits.computeUnits), {at, count, static_cast<cl_uint>(rounds), 0});
    fused = rounds * std::ranges::count_if(nodes, isLaunch);
  }
  if (status != CL_SUCCESS) driver::Completion(queue).status(true);
  driver::check(status, "clEnqueueNDRangeKernel");

  // From here on the commands are out of their order, so none can be handed back.
  try {
    for (std::uint64_t call = 0; call < rounds * companies.size() && !isOneLaunch; ++call) {
      const auto [at, count] = tasks[call % companies.size()];
      const bool isShared = count != 0 && launch(queue, count, {at, count, 0, 0}) == CL_SUCCESS;
      for (const auto index : companies[call % companies.size()]) {
        if (!isShared) driver::check(enqueueInDriver(*nodes[index], queue, nullptr), "the driver's enqueue call");
        fused += isShared && isLaunch(nodes[index]) ? 1 : 0;
      }
      if (call == 0) driver::api().clFlush(queue);
    }
  } catch (const driver::Error&) {
    ticket->failure = std::current_exception();
  }
  ticket->mark(rounds * nodes.size());
  return ticket;
}

}  // namespace reprise::backend
