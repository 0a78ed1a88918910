#include "backend/live/program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "driver/calls.hpp"
#include "driver/ring_traits.hpp"
#include "executor/device_sources.hpp"
#include "executor/generator.hpp"
#include "runtime/objects/driver_memory.hpp"
#include "runtime/programs/compile_service.hpp"

namespace reprise::backend::live {
namespace {

constexpr const char* kKernelName = "__rp_live";
constexpr std::uint32_t kMostGroups = 0xfffe;

constexpr std::string_view kLayout =
#include "embedded/ring_layout.h.inc"
    ;
// It must follow the executor's own support for entries, and so stands before the first of them.
constexpr std::string_view kEntry =
    "#ifndef __RP_HAS_TURNS\n#define __RP_HAS_TURNS\n#line 1 \"reprise/ring_turns.cl\"\n"
#include "embedded/ring_turns.cl.inc"
    "#endif\n#line 1 \"reprise/entry_live.cl\"\n"
#include "embedded/entry_live.cl.inc"
    ;
constexpr std::string_view kKernel =
    "#line 1 \"reprise/ring_memory.cl\"\n"
#include "embedded/ring_memory.cl.inc"
    "#line 1 \"reprise/ring_batches.cl\"\n"
#include "embedded/ring_batches.cl.inc"
    "#line 1 \"reprise/live.cl\"\n"
#include "embedded/live.cl.inc"
    ;

// The table of addresses is in local memory too.
driver::ExecutionTraits liveTraits(cl_device_id device) {
  auto traits = driver::executionTraits(device);
  traits.localBytes -= bindingCount(traits) * sizeof(std::uint64_t);
  traits.canReside = driver::ringMayUseGrid(device);
  return traits;
}

// The live kernel has copies and fills of its own.
executor::Modules withoutWordKernels(const executor::Modules& modules) { return {modules.begin(), modules.end() - 1}; }

bool isOrdinarySize(std::size_t bytes) { return (bytes - 1) >> 30 == 0; }

}  // namespace

bool isPossible(cl_device_id device) {
  return settings().mode != Mode::Waves && !driver::ringPrimitives(device).empty();
}

std::string generateSource(const executor::ExecutorLayout& layout, std::string_view primitives) {
  auto traits = layout.traits;
  traits.primitives.append(primitives).append(kLayout);
  const auto bindings = bindingCount(traits);
  const executor::DeviceSources::Form form{
      std::string(kEntry),
      fmt::format("#define __RP_BINDING_COUNT {}\n#define __RP_BINDINGS(X){}\n#define __RP_LIVE_ENTRIES(X){}\n{}",
                  bindings, everyNumberBelow(bindings), everyNumberBelow(layout.entries.size()), kKernel)};
  return executor::generateSource(layout.modules, traits, {.form = &form});
}

Program::Program(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion)
    : fusion_(std::move(fusion)),
      layout_(withoutWordKernels(fusion_->modules), liveTraits(device)),
      groups_(layout_.resident ? std::min(layout_.traits.computeUnits, kMostGroups) : 1),
      placement_(layout_, groups_),
      company_(layout_, groups_) {
  const auto program = runtime::buildOptional(context, device, generateSource(layout_, driver::ringPrimitives(device)),
                                              fusion_->options, {{kKernelName, traits().lanes, groups_}});
  kernel_ = driver::createKernel(program.get(), kKernelName);
  boundSerials.assign(bindingCount(layout_.traits), ~std::uint64_t{0});
  for (const auto& member : layout_.entries) {
    asksForDimensions_.push_back(member.module->source.find("__rp_get_work_dim") != std::string::npos);
  }
}

const char* Program::whyNot(const graph::Launch& launch) const {
  if (const char* reason = fusion_->whyNot(launch, layout_)) return reason;
  const auto& range = launch.range;
  if (range.itemCount() == 0 || range.itemCount() > 1U << 31 ||
      (range.offset[0] | range.offset[1] | range.offset[2]) >> 32 != 0) {
    return "its range is empty or too large";
  }
  const auto& entry = *layout_.entries[fusion_->find(launch.function)->entry].entry;
  if (entry.argumentBytes > Record::kMostPayloadBytes) return "its arguments are too large";
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    const auto& argument = launch.arguments.list[i];
    const bool isNull = argument.kind == graph::Argument::Kind::Null || argument.value == 0;
    if (entry.parameters[i].kind == ParameterKind::Buffer && !isNull && !launch.memory[i]) {
      return "it takes shared virtual memory";
    }
  }
  return launch.arguments.execInfo.empty() ? nullptr : "it has execution information";
}

bool Program::takes(const graph::Node& node) const {
  if (const auto* launch = std::get_if<graph::Launch>(&node)) return whyNot(*launch) == nullptr;
  if (whyUnshareable(node) != nullptr) return false;
  if (const auto* copy = std::get_if<graph::Copy>(&node)) return isOrdinarySize(copy->size);
  if (const auto* fill = std::get_if<graph::Fill>(&node)) return isOrdinarySize(fill->size);
  if (const auto* transfer = std::get_if<graph::Transfer>(&node)) {
    return transfer->size <= kLargestTransfer &&
           runtime::driver_memory::kindOf(transfer->host) != runtime::driver_memory::Kind::Svm;
  }
  return std::holds_alternative<graph::Marker>(node);
}

}  // namespace reprise::backend::live
