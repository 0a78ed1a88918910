#include "runtime/commands/fused_form.hpp"

#include <algorithm>

#include "executor/executor.hpp"
#include "runtime/objects/device_queue.hpp"
#include "runtime/program.hpp"
#include "runtime/threads.hpp"
#include "support/log.hpp"
#include "support/observe.hpp"
#include "support/settings.hpp"

namespace reprise::runtime::commands {
namespace {

constexpr const char* kWordKernels =
#include "embedded/word_kernels.cl.inc"
    ;

// The kernel's place in its program's own executable, if it may share a batch with others there.
std::optional<std::uint32_t> placeIn(const executor::Executable& whole, const LaunchView& launch) {
  const auto number = whole.blueprint().kernelEntry(launch.routine->name());
  if (!number) return std::nullopt;
  const Entry& entry = *whole.blueprint().entries[*number].entry;
  if (entry.usesPrintf || !entry.isolation.empty()) return std::nullopt;
  return number;
}

}  // namespace

FusedForm::FusedForm(const Commands& commands) {
  for (const auto& command : commands) {
    if (const auto* launch = std::get_if<Launch>(command.get())) {
      const auto routine = share(*launch->view().routine);
      if (std::ranges::count(routines_, routine) != 0) continue;
      routines_.push_back(routine);
      names_ += (names_.empty() ? "" : ", ") + routine->name();
    } else if (std::get<MemoryCommand>(*command).words) {
      needsWordKernels_ = true;
    } else {
      obstacle_ = "only the driver can do one of its copies or fills";
    }
  }
  if (routines_.empty() || !routines_.front()->build()) obstacle_ = "it has no kernel that Reprise can compile";
  if (!settings().fuse) obstacle_ = "REPRISE_FUSE is 0";
  started_ = ready_ = !obstacle_.empty();
}

void FusedForm::startCompiling() {
  if (started_.exchange(true)) return;
  compileInBackground([weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self) return;
    try {
      self->compile();
    } catch (const std::exception& error) {
      self->obstacle_ = error.what();
    }
    self->ready_.store(true, std::memory_order_release);
  });
}

void FusedForm::compile() {
  const auto& build = routines_.front()->build();
  const auto* lowered = build->lowered();
  const bool hasState =
      lowered != nullptr && (lowered->variableBytes != 0 || std::ranges::any_of(lowered->entries, &Entry::usesRuntime));
  const auto isOfBuild = [&](const auto& routine) { return routine->build() == build; };
  if (hasState && !needsWordKernels_ && std::ranges::all_of(routines_, isOfBuild)) {
    whole_ = build->executable();
    return;
  }
  if (needsWordKernels_) addWordKernels();
  fusion_ = Fusion::of(routines_);
  hot_ = std::make_shared<HotLoop>(fusion_, names_);
}

executor::Outcome FusedForm::run(executor::Batch& batch, const JobContext& context) const {
  return whole_ ? context.executor.run(*whole_, batch, context.queue) : hot_->run(batch, context);
}

void FusedForm::addWordKernels() {
  const Routine& first = *routines_.front();
  Recipe recipe;
  auto& unit = recipe.units.emplace_back();
  unit.source = {"word_kernels.cl", kWordKernels};
  // Kernels share an executable only if their options agree.
  unit.options = splitOptions(first.build()->driverOptions());
  const auto build = std::make_shared<const Build>(first.context(), first.device(), std::move(recipe));
  routines_.push_back(copyWords_ = Routine::of(first.context(), first.device(), build, "copy_words"));
  routines_.push_back(fillWords_ = Routine::of(first.context(), first.device(), build, "fill_words"));
}

void FusedForm::noteUnfused(const std::string& obstacle) {
  if (noted_.exchange(true)) return;
  log(LogLevel::Info, "the command buffer of " + names_ + " runs unfused: " + obstacle);
  if (observe::enabled()) observe::noteUnfusedLoop(names_, obstacle);
}

std::string FusedForm::packLaunch(const LaunchView& launch, BatchBuilder& builder) const {
  const auto entry = whole_ ? placeIn(*whole_, launch) : fusion_->entryFor(launch);
  const auto blame = [&](const std::string& reason) { return "kernel '" + launch.routine->name() + "': " + reason; };
  if (!entry) return blame(whole_ ? "it needs a launch of its own" : fusion_->whyNot(launch));
  if (builder.add(executable(), *entry, launch)) return "";
  return blame("the fused kernel has no room for its buffers or its local memory");
}

std::string FusedForm::packWords(const MemoryCommand& command, BatchBuilder& builder) const {
  const auto number = [](std::uint64_t value) { return Argument{Argument::Kind::Value, sizeof(value), value}; };
  const auto buffer = [](const driver::Memory& memory) {
    return Argument{Argument::Kind::Buffer, sizeof(cl_mem), reinterpret_cast<std::uintptr_t>(memory.get())};
  };
  const auto& words = *command.words;
  const Argument arguments[] = {buffer(command.to), number(words.to), number(words.from), buffer(command.from)};
  const executor::Range range{.items = {words.count, 1, 1}};
  auto* const routine = command.from ? copyWords_.get() : fillWords_.get();
  return packLaunch({routine, &range, {arguments, command.from ? 4U : 3U}, nullptr, {}}, builder);
}

std::string FusedForm::pack(const Commands& commands, BatchBuilder& builder) const {
  if (!obstacle_.empty()) return obstacle_;
  for (const auto& command : commands) {
    const auto* launch = std::get_if<Launch>(command.get());
    auto obstacle =
        launch ? packLaunch(launch->view(), builder) : packWords(std::get<MemoryCommand>(*command), builder);
    if (!obstacle.empty()) return obstacle;
  }
  if (!whole_) return "";

  // Equal programs share their routines, but not their variables.
  const Routine& first = *routines_.front();
  const auto variablesOf = [&](const auto& command) {
    return std::get<Launch>(*command).kernel().on(first.device()).variables;
  };
  builder.batch.variables = variablesOf(commands.front());
  builder.batch.defaultQueue =
      reinterpret_cast<std::uintptr_t>(DeviceQueue::defaultOf(first.context(), first.device()));
  const auto agrees = [&](const auto& command) { return variablesOf(command) == builder.batch.variables; };
  return std::ranges::all_of(commands, agrees) ? "" : "its kernels have different program-scope variables";
}

}  // namespace reprise::runtime::commands
