#include "backend/compiled.hpp"

#include <algorithm>

#include "backend/packing.hpp"
#include "driver/calls.hpp"
#include "driver/completion.hpp"
#include "executor/device_sources.hpp"
#include "executor/generator.hpp"
#include "runtime/programs/compile_service.hpp"

namespace reprise::backend {
namespace {

// Launches between two looks at the clock. A launch with loops may grow long at any time, and hold up events.
constexpr std::uint32_t kLaunchesPerStride = 256;
constexpr std::uint32_t kShortestStride = 2;

class CompiledTicket : public Ticket {
 public:
  CompiledTicket(cl_command_queue queue, cl_mem outcome, std::size_t launches)
      : queue_(queue), outcome_(outcome), launches_(launches), completion_(queue) {}

  bool advance(bool mayBlock) override {
    if (!mayBlock && completion_.status(false) > CL_COMPLETE) return false;
    std::uint64_t packed = 0;
    driver::download(queue_, outcome_, 0, std::as_writable_bytes(std::span(&packed, 1)));
    progress.ended = (packed >> 1) * launches_;
    progress.flagIsSet = (packed & 1) != 0;
    return true;
  }

 private:
  cl_command_queue queue_;
  cl_mem outcome_;
  std::size_t launches_;
  driver::Completion completion_;
};

executor::InlinedLoop compileLoop(cl_context context, cl_device_id device, const Fusion& fusion,
                                  const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape) {
  const auto traits = loopShape.traits(layout);
  auto form = executor::deviceSources().inlined;
  form.kernel.insert(0, loopShape.definitions(layout));
  const auto source = executor::generateSource(fusion.modules, traits, {.form = &form});
  const auto program =
      runtime::buildOptional(context, device, source, fusion.options, {{executor::kInlinedKernel, traits.lanes, 1}});
  return {program.get(), loopShape, traits.lanes};
}

}  // namespace

std::optional<executor::LoopShape> loopShapeOf(const graph::Run& run, const Fusion& fusion,
                                               const executor::ExecutorLayout& layout) {
  if (run.body.size() > executor::kMostInlinedLaunches) return std::nullopt;
  const auto batch = pack(run, fusion, layout);
  return batch.launches.size() == run.body.size() ? executor::LoopShape::of(layout, batch) : std::nullopt;
}

Compiled::Compiled(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion,
                   const executor::ExecutorLayout& layout, const executor::LoopShape& loopShape)
    : fusion_(std::move(fusion)), layout_(layout), loop_(compileLoop(context, device, *fusion_, layout, loopShape)) {}

std::unique_ptr<Ticket> Compiled::submit(const graph::Run& run, Workspace& workspace, bool isObserved) const {
  const auto batch = pack(run, *fusion_, layout_);
  const auto launches = batch.launches.size();
  const std::uint32_t stride =
      isObserved && layout_.anyLoops ? kShortestStride : executor::roundUp(kLaunchesPerStride / launches, 2);
  auto* const outcome = workspace.executor.controlBuffer(sizeof(std::uint64_t));
  loop_.enqueue(batch, stride, outcome, workspace.queue.get());
  return std::make_unique<CompiledTicket>(workspace.queue.get(), outcome, launches);
}

}  // namespace reprise::backend
