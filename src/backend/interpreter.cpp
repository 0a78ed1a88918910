#include "backend/interpreter.hpp"

#include <algorithm>

#include "backend/packing.hpp"
#include "driver/capabilities.hpp"
#include "module/kernels.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/compile_service.hpp"

namespace reprise::backend {
namespace {

class InterpreterTicket : public Ticket {
 public:
  InterpreterTicket(std::shared_ptr<const executor::Executable> executable, executor::Batch batch, Workspace& workspace)
      : executable_(std::move(executable)),
        batch_(std::move(batch)),
        run_(workspace.executor, *executable_, batch_, workspace.queue.get()) {}

  bool advance(bool mayBlock) override {
    const bool isOver = run_.advance(mayBlock);
    const auto& outcome = run_.outcome();
    progress = {outcome.launches, outcome.status, outcome.message, outcome.flagIsSet};
    return isOver;
  }

 private:
  std::shared_ptr<const executor::Executable> executable_;
  executor::Batch batch_;
  executor::BatchRun run_;
};

std::shared_ptr<const executor::Executable> compileExecutor(cl_context context, cl_device_id device,
                                                            const Fusion& fusion) {
  auto traits = driver::executionTraits(device);
  // Such a driver would compile each wave in the application's process. The tuner leaves large launches to the driver.
  if (driver::capabilities(device).quirks.compilesAtLaunch) traits.aloneNanoseconds = traits.chainNanoseconds = 1e12F;
  const executor::ExecutorLayout layout(fusion.modules, traits);
  const runtime::WarmUp warmUp{"__rp_execute", traits.lanes, layout.resident ? traits.computeUnits : 1};
  const auto source = executor::generateSource(fusion.modules, traits, {.executor = true});
  return std::make_shared<const executor::Executable>(
      runtime::buildOptional(context, device, source, fusion.options, {warmUp}), device, fusion.modules, traits);
}

bool mayPrintTooMuch(const graph::Launch& launch) try {
  const auto& target = *launch.kernel;
  const auto* entry = launch.printfCalls == 0 ? nullptr : findKernel(*target.build->module(), target.kernel->name());
  if (entry == nullptr || !entry->usesPrintf) return false;
  return (entry->loops || entry->weight * launch.range.itemCount() > launch.printfCalls) &&
         target.build->executable({target.kernel->name()});
} catch (const driver::Error&) {
  // What Reprise cannot compile is left to the driver.
  return false;
}

}  // namespace

Interpreter::Interpreter(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion)
    : fusion_(std::move(fusion)), executable_(compileExecutor(context, device, *fusion_)) {}

Interpreter::Interpreter(std::shared_ptr<const executor::Executable> executable, std::vector<Fusion::Member> kernels)
    : executable_(std::move(executable)) {
  for (auto& kernel : kernels) {
    const auto entry = executable_->layout().kernelEntry(kernel.name);
    kernel.entry = entry.value_or(0);
    if (!entry) kernel.obstacle = "it is not in its program's executor";
  }
  fusion_ = std::make_shared<const Fusion>(Fusion{std::move(kernels), {}, ""});
}

// A program's own executable can give any launch a wave of its own.
bool Interpreter::takes(const graph::Node& node) const {
  if (!fusion_->modules.empty()) return fusion_->whyNot(node, executable_->layout()) == nullptr;
  const auto* member = fusion_->find(graph::functionOf(node));
  return member != nullptr && member->obstacle.empty();
}

std::unique_ptr<Ticket> Interpreter::submit(const graph::Run& run, Workspace& workspace, bool /*isObserved*/) const {
  auto batch = pack(run, *fusion_, executable_->layout());
  driver::require(!batch.launches.empty(), CL_OUT_OF_RESOURCES, "it needs more local memory than the device has left");
  return std::make_unique<InterpreterTicket>(executable_, std::move(batch), workspace);
}

std::shared_ptr<const Backend> executorFor(const graph::Launch& launch) {
  if (launch.range.itemCount() == 0 || !(launch.needsExecutor || mayPrintTooMuch(launch))) return nullptr;
  const auto& name = launch.kernel->kernel->name();
  return std::make_shared<const Interpreter>(launch.kernel->build->executable({name}),
                                             std::vector<Fusion::Member>{{launch.function, name, 0, false, ""}});
}

}  // namespace reprise::backend
