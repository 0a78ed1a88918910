#include "backend/overlapped.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/buffer_parameters.hpp"
#include "backend/driver_backend.hpp"
#include "backend/packing.hpp"
#include "backend/queued_ticket.hpp"
#include "executor/device_layout.hpp"
#include "executor/generator.hpp"
#include "runtime/programs/compile_service.hpp"

namespace reprise::backend {
namespace {

constexpr const char* kOverlapKernel = "__rp_overlap";
constexpr cl_uint kFirstOverlapBuffer = 4;
constexpr std::string_view kOverlapSource = "#line 1 \"reprise/overlapped.cl\"\n"
#include "embedded/overlapped.cl.inc"
    ;
// Some drivers' enqueue calls block once their queue is deep.
constexpr std::uint64_t kMostDriverCalls = 512;

// As in cl/overlapped.cl.
struct OverlappedLaunch {
  std::uint32_t entry, dimensions, members, localBytes;
  std::uint64_t arguments;
  executor::device::__rp_extent extent;
};

// The nodes of one driver call, by their indices.
using Company = std::vector<std::uint32_t>;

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

// The launches' arguments, a row for each launch that has company, and the list of the fields that name a buffer.
class OverlapTable {
 public:
  struct Rows {
    cl_uint at = 0;
    cl_uint widest = 1;
  };

  OverlapTable(const executor::ExecutorLayout& layout, const executor::Batch& batch) : layout_(layout), batch_(batch) {}

  // The device's compute units are shared out by the launches' sizes.
  Rows add(const Company& company) {
    double total = 0;
    for (const auto index : company) total += batch_.launches[index].range.itemCount();
    std::vector<OverlappedLaunch> rows;
    for (const auto index : company) rows.push_back(rowFor(batch_.launches[index], total));
    const Rows added{append(std::as_bytes(std::span(rows))),
                     std::ranges::max(rows, {}, &OverlappedLaunch::members).members};
    return added;
  }

  [[nodiscard]] cl_uint fieldCount() const { return fields_.size(); }
  // Returns the list's place.
  cl_uint close() {
    const auto at = append(std::as_bytes(std::span(fields_)));
    words.resize(words.size() + layout_.bufferCount);
    return at;
  }

  std::vector<std::uint64_t> words;

 private:
  cl_uint append(std::span<const std::byte> bytes) {
    const auto at = words.size();
    words.resize(at + (bytes.size() + 7) / 8);
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(words.data() + at));
    return at;
  }

  OverlappedLaunch rowFor(const executor::Batch::Launch& launch, double total) {
    const auto& member = layout_.entries[launch.entry];
    const auto arguments =
        append(std::span(batch_.arguments).subspan(launch.firstArgument, member.entry->argumentBytes));
    for (const auto offset : member.bufferOffsets) {
      if (batch_.bufferIn(words[arguments + offset / 8])) fields_.push_back(arguments + offset / 8);
    }
    auto range = layout_.rangeOf(launch);
    // Only an entry that never sees its group may have been given none.
    if (range.group[0] == 0) range.group = {1, 1, 1};
    const double items = range.itemCount();
    const double parts =
        items / static_cast<double>(member.entry->cooperative ? range.groupSize() : layout_.traits.warp);
    const double members = std::clamp(std::floor(layout_.traits.computeUnits * items / total), 1.0, std::ceil(parts));
    OverlappedLaunch row{launch.entry,
                         range.dimensions,
                         static_cast<std::uint32_t>(members),
                         static_cast<std::uint32_t>(executor::roundUp(launch.localBytes, executor::kLocalAlignment)),
                         arguments,
                         {}};
    std::ranges::copy(range.items, row.extent.items);
    std::ranges::copy(range.group, row.extent.group);
    std::ranges::copy(range.offset, row.extent.offset);
    return row;
  }

  const executor::ExecutorLayout& layout_;
  const executor::Batch& batch_;
  std::vector<std::uint64_t> fields_;
};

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
      "#define __RP_RANGES_ARE_CONSTANT 0\n" + executor::deviceSources().inlined.entry + std::string(kOverlapSource),
      fmt::format("#define __RP_BINDINGS(X){}\n#define __RP_OVERLAPPED_ENTRIES(X){}\n{}",
                  everyNumberBelow(bindingCount(layout.traits)), everyNumberBelow(layout.entries.size()),
                  kOverlapSource)};
  return executor::generateSource(layout.modules, layout.traits, {.form = &form});
}

Overlapped::Overlapped(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
                       const executor::ExecutorLayout& layout)
    : fusion_(std::move(fusion)), layout_(withMostBuffers(layout)) {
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

std::unique_ptr<Ticket> Overlapped::submit(const graph::Run& run, Workspace& workspace, bool /*isObserved*/) const {
  const auto period = run.period() != 0 && run.period() <= run.size() ? run.period() : run.size();
  const graph::Unrolled unrolled(run, period);
  const auto batch = pack({unrolled.nodes(), 0, period}, *fusion_, layout_);
  driver::require(!batch.launches.empty(), CL_OUT_OF_RESOURCES, "it needs more local memory than the device has left");
  const auto nodes = unrolled.nodes().first(batch.launches.size());
  const auto companies = companiesOf(*fusion_, layout_, nodes);
  const auto rounds =
      nodes.size() < period ? 1 : std::clamp(kMostDriverCalls / companies.size(), 1UL, run.size() / period);

  auto* const queue = workspace.queue.get();
  auto ticket = std::make_unique<OverlapTicket>(run, queue);
  auto& fused = ticket->progress.fused.emplace(0);
  OverlapTable table(layout_, batch);
  std::vector<OverlapTable::Rows> rows;
  for (const auto& company : companies) rows.push_back(company.size() > 1 ? table.add(company) : OverlapTable::Rows{});
  const auto fieldsAt = table.close();
  ticket->table = std::move(table.words);

  const std::lock_guard lock(mutex_);
  auto* const kernel = kernel_.get();
  const auto launch = [&](cl_uint at, cl_uint widest, cl_uint fields, std::size_t launches) {
    driver::setArgument(kernel, 1, at);
    driver::setArgument(kernel, 2, widest);
    driver::setArgument(kernel, 3, fields);
    const std::size_t lanes = layout_.traits.lanes, items = launches * widest * lanes;
    return driver::api().clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &lanes, 0, nullptr, nullptr);
  };
  const auto bytes = std::as_bytes(std::span(ticket->table));
  auto* const memory = workspace.executor.controlBuffer(std::bit_ceil(bytes.size()));
  driver::setArgument(kernel, 0, memory);
  for (std::size_t i = 0; i < layout_.bufferCount; ++i) {
    driver::setArgument(kernel, kFirstOverlapBuffer + i, i < batch.buffers.size() ? batch.buffers[i] : nullptr);
  }
  driver::upload(queue, memory, 0, bytes);
  if (const cl_int status = table.fieldCount() == 0 ? CL_SUCCESS : launch(fieldsAt, 1, table.fieldCount(), 1);
      status != CL_SUCCESS) {
    driver::Completion(queue).status(true);
    driver::check(status, "clEnqueueNDRangeKernel");
  }

  // From here on the commands are out of their order, so none can be handed back.
  try {
    for (std::uint64_t call = 0; call < rounds * companies.size(); ++call) {
      const auto& company = companies[call % companies.size()];
      const auto [at, widest] = rows[call % companies.size()];
      const bool isShared = company.size() > 1 && launch(at, widest, 0, company.size()) == CL_SUCCESS;
      for (const auto index : company) {
        if (!isShared) driver::check(enqueueInDriver(*nodes[index], queue, nullptr), "the driver's enqueue call");
        fused += isShared && std::holds_alternative<graph::Launch>(*nodes[index]) ? 1 : 0;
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
