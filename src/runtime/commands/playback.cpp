#include "runtime/commands/playback.hpp"

#include <algorithm>
#include <chrono>

#include "runtime/commands/fused_form.hpp"
#include "runtime/threads.hpp"
#include "support/observe.hpp"

namespace reprise::runtime::commands {
namespace {

using Clock = std::chrono::steady_clock;

// Fewer commands than this are done before the executor has started.
constexpr std::uint64_t kFewestFused = 8;
// Unfused iterations go to the driver in strides, which bound its queue and the lag of progress and cancelling.
constexpr std::uint64_t kMostInStride = 1024;
constexpr std::chrono::milliseconds kStrideTime{10};

class Playback {
 public:
  Playback(const Sequence& sequence, const Repetition& repetition, Progress& progress, const JobContext& context)
      : commands_(sequence.commands),
        fused_(*sequence.fused),
        repetition_(repetition),
        progress_(progress),
        context_(context) {}

  executor::Outcome run() {
    if (commands_.empty()) {
      if (goesOn()) progress_.unfused = (flagIsSet_ = readFlag()) ? 1 : repetition_.iterations;
    } else {
      mayFuse_ = repetition_.iterations >= (kFewestFused + commands_.size() - 1) / commands_.size();
      if (mayFuse_) fused_.startCompiling();
      while (goesOn()) {
        if (!runRestFused()) runStride();
      }
    }
    if (observe::enabled()) noteLaunches();
    if (outcome_.status >= 0) progress_.ending = ending();
    return outcome_;
  }

 private:
  [[nodiscard]] bool goesOn() const {
    return outcome_.status >= 0 && !flagIsSet_ && progress_.iterations() < repetition_.iterations &&
           !progress_.cancelled;
  }

  [[nodiscard]] cl_uint ending() const {
    if (flagIsSet_) return CL_LOOP_FLAG_SET_REPRISE;
    return progress_.iterations() == repetition_.iterations ? CL_LOOP_REACHED_MAX_REPRISE : CL_LOOP_CANCELLED_REPRISE;
  }

  [[nodiscard]] bool readFlag() const {
    if (repetition_.flag == nullptr) return false;
    cl_uint word = 0;
    driver::check(driver::api().clEnqueueReadBuffer(context_.queue, repetition_.flag, CL_TRUE, repetition_.flagOffset,
                                                    sizeof(word), &word, 0, nullptr, nullptr),
                  "reading a loop's flag");
    return word != 0;
  }

  bool runRestFused() {
    // The executor starts with the buffers unswapped.
    if (!mayFuse_ || !fused_.isReady() || progress_.unfused % 2 != 0) return false;
    mayFuse_ = false;
    BatchBuilder builder;
    auto obstacle = fused_.pack(commands_, builder);
    if (obstacle.empty()) obstacle = describeLoop(builder);
    if (!obstacle.empty()) {
      fused_.noteUnfused(obstacle);
      return false;
    }
    for (auto& loop = builder.batch.loop; goesOn(); checkpoint()) {
      loop.first = progress_.iterations();
      loop.iterations = repetition_.iterations - loop.first;
      outcome_ = fused_.run(builder.batch, context_);
      flagIsSet_ = outcome_.flagIsSet;
    }
    return true;
  }

  std::string describeLoop(BatchBuilder& builder) const {
    auto& loop = builder.batch.loop;
    loop.progress = &progress_.fused;
    loop.cancelled = &progress_.cancelled;
    builder.batch.checkpoint = checkpoint;
    if (repetition_.flag != nullptr) loop.until = {builder.indexOf(repetition_.flag), repetition_.flagOffset};
    for (const auto& [one, other] : repetition_.swaps)
      loop.swaps.push_back({builder.indexOf(one), builder.indexOf(other)});
    for (const auto& counter : repetition_.counters) {
      const auto& member = fused_.executable().blueprint().entries[builder.batch.launches[counter.position].entry];
      loop.counters.push_back({static_cast<std::uint32_t>(counter.position),
                               member.entry->parameters[counter.argument].offset, counter.size});
    }
    return builder.batch.buffers.size() <= fused_.executable().maxBuffers() ? "" : "it has too many buffers";
  }

  void runStride() {
    const auto began = Clock::now();
    const std::uint64_t first = progress_.unfused;
    // An even end lets the executor take over.
    const std::uint64_t end = first + std::min(stride_ - first % 2 * (stride_ > 1), repetition_.iterations - first);
    std::uint64_t iteration = first;
    for (; iteration < end && !flagIsSet_; ++iteration) {
      checkpoint();
      for (std::size_t position = 0; position < commands_.size() && outcome_.status >= 0; ++position) {
        runCommand(position, iteration);
      }
      if (outcome_.status < 0) break;
      flagIsSet_ = readFlag();
    }
    driver::check(driver::api().clFinish(context_.queue), "a command of a command buffer");
    progress_.unfused = iteration;
    const bool grows = Clock::now() - began < kStrideTime && stride_ * commands_.size() < kMostInStride;
    stride_ = grows ? 2 * stride_ : std::max<std::uint64_t>(stride_ / 2, 1);
  }

  void runCommand(std::size_t position, std::uint64_t iteration) {
    const auto swapped = [&](cl_mem buffer) { return iteration % 2 == 0 ? buffer : repetition_.partnerOf(buffer); };
    if (const auto* command = std::get_if<MemoryCommand>(commands_[position].get())) {
      driver::check(command->enqueue(context_.queue, swapped(command->from.get()), swapped(command->to.get())),
                    "a copy or fill of a command buffer");
      return;
    }
    const auto& recorded = std::get<Launch>(*commands_[position]);
    std::optional<Launch> changed;
    const auto change = [&](cl_uint index, std::size_t size, const void* value) {
      if (!changed) changed = recorded;
      changed->setArgument(index, size, value);
    };
    const auto& arguments = recorded.arguments().list;
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      if (arguments[index].kind != Argument::Kind::Buffer) continue;
      auto* const buffer = static_cast<cl_mem>(arguments[index].address());
      if (auto* const other = swapped(buffer); other != buffer) change(index, sizeof(cl_mem), &other);
    }
    const auto narrow = static_cast<std::uint32_t>(iteration);
    for (const auto& counter : repetition_.counters) {
      const void* const number = counter.size == sizeof(narrow) ? static_cast<const void*>(&narrow) : &iteration;
      if (counter.position == position) change(counter.argument, counter.size, number);
    }
    outcome_ = (changed ? *changed : recorded).run(context_);
  }

  void noteLaunches() const {
    std::uint64_t launches = 0;
    for (const auto& command : commands_) {
      if (const auto* launch = std::get_if<Launch>(command.get())) {
        observe::noteLaunch(launch->kernel().name(), progress_.iterations());
        ++launches;
      }
    }
    if (progress_.fused != 0) observe::noteFusedLoop(fused_.kernelNames(), launches * progress_.fused);
  }

  const Commands& commands_;
  FusedForm& fused_;
  const Repetition& repetition_;
  Progress& progress_;
  const JobContext& context_;

  executor::Outcome outcome_;
  bool mayFuse_ = false;
  bool flagIsSet_ = false;
  std::uint64_t stride_ = 1;
};

}  // namespace

executor::Outcome play(const Sequence& sequence, const Repetition& repetition, Progress& progress,
                       const JobContext& context) {
  return Playback(sequence, repetition, progress, context).run();
}

}  // namespace reprise::runtime::commands
