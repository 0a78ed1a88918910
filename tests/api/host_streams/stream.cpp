#include "tests/api/host_streams/stream.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <random>
#include <string_view>

#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

constexpr size_t kWords = 256, kBytes = kWords * sizeof(cl_uint);
constexpr unsigned kBuffers = 5;

enum Routine : unsigned { Stir, OtherStir, Blend, Reduce, Place, kRoutines };
constexpr std::array<const char*, kRoutines> kNames{"stir", "stir", "blend", "reduce", "place"};

struct BlendArgument {
  cl_uint shift;
  cl_float scale;
  cl_ulong salt;
};

std::string hashOf(const void* bytes) {
  return std::to_string(std::hash<std::string_view>()({static_cast<const char*>(bytes), kBytes})) + " ";
}

class Script {
 public:
  Script(const Stage& stage, cl_command_queue queue, unsigned seed) : stage_(stage), queue_(queue), random_(seed) {
    Words start(2 * kWords);
    for (unsigned i = 0; i < kBuffers; ++i) {
      for (auto& word : start) word = random_();
      buffers_.push_back(rig().buffer(start));
    }
    // The last is the second half of a buffer.
    const cl_buffer_region half{kBytes, kBytes};
    whole_ = std::move(buffers_.back());
    buffers_.back() = Buffer(clCreateSubBuffer(whole_, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr));
    for (unsigned routine = 0; routine < kRoutines; ++routine) renew(routine);
  }

  void launchEveryKernel() {
    for (unsigned i = 0; i < 200 * kRoutines; ++i) launch({i % kRoutines, i % 2, 1 - i % 2, 1}, i);
    check(clFinish(queue_));
  }

  std::string run() {
    const unsigned phases = 1 + pick(3);
    for (unsigned phase = 0; phase < phases; ++phase) {
      runLoop();
      for (unsigned more = pick(4); more != 0; --more) interrupt();
    }
    openGate();
    for (const auto& queue : stage_.queues) note(clFinish(queue));
    for (const auto& buffer : buffers_) {
      note(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, kBytes, host_.emplace_back(kWords).data(), 0, nullptr,
                               nullptr));
    }
    for (const auto& words : host_) seen_ += hashOf(words.data());
    noteEvents();
    return seen_;
  }

 private:
  struct Step {
    unsigned routine, from, to, salt;
  };
  struct Habits {
    bool counts, resizes, swaps, renewsKernels, renewsBuffers, chainsEvents, flushes, barriers, leavesGroupsOpen;
  };

  unsigned pick(unsigned choices) { return random_() % choices; }
  bool sometimes(unsigned oneIn) { return pick(oneIn) == 0; }
  void note(cl_int status) {
    if (status != CL_SUCCESS)
      seen_ += "error " + std::to_string(status) + " in command " + std::to_string(commands_) + " ";
  }
  void renew(unsigned routine) { kernels_[routine] = kernelOf(stage_.programs[routine % 2], kNames[routine]); }

  // `call` takes a wait list and an event. Each command follows the one before, on whichever queue that was.
  void enqueue(const std::function<cl_int(cl_uint, const cl_event*, cl_event*)>& call) {
    std::vector<cl_event> waits;
    if (last_ != nullptr) waits.push_back(last_);
    if (gate_ != nullptr && std::exchange(gateIsNew_, false)) waits.push_back(gate_);
    const bool chains = habits_.chainsEvents || queue_ == stage_.queues[2];
    Event event;
    const cl_int status = call(waits.size(), waits.empty() ? nullptr : waits.data(), chains ? event.out() : nullptr);
    ++commands_;
    note(status);
    if (status != CL_SUCCESS) return;
    last_ = event;
    if (chains && !keepsLast_ && !events_.empty()) events_.pop_back();
    if (chains) events_.push_back(std::move(event));
    keepsLast_ = sometimes(10);
    if (habits_.flushes) note(clFlush(queue_));
  }

  void launch(const Step& step, unsigned round) {
    if (habits_.renewsKernels) renew(step.routine);
    cl_kernel kernel = kernels_[step.routine];
    const cl_uint salt = step.salt + (habits_.counts ? round : 0);
    const size_t items = habits_.resizes ? kWords >> round % 3 : kWords;
    setArgument(kernel, 0, buffers_[step.from]);
    setArgument(kernel, 1, buffers_[step.to]);
    Sizes global{items}, local{32}, offset;
    if (step.routine == Blend) {
      setArgument(kernel, 2, BlendArgument{salt % 40, 1.0F / static_cast<float>(3 + salt % 7), salt * 0x100000001b3UL});
      global = step.salt % 2 == 0 ? Sizes{16, 2} : Sizes{16, 2, items / 64};
      local = {8, 2, 1};
      offset = {0, 2, 0};
    } else if (step.routine == Reduce) {
      setArgument(kernel, 2, cl_ulong{salt} << 21);
      setArgument(kernel, 3, Local{32 * sizeof(cl_uint)});
    } else {
      step.routine == Place ? setArgument(kernel, 2, static_cast<cl_uchar>(salt)) : setArgument(kernel, 2, salt);
      if (habits_.leavesGroupsOpen && items == kWords && (step.routine != Place || round % 16 == 0)) local.clear();
    }
    enqueue([&](cl_uint count, const cl_event* waits, cl_event* event) {
      return clEnqueueNDRangeKernel(queue_, kernel, global.size(), offset.empty() ? nullptr : offset.data(),
                                    global.data(), local.empty() ? nullptr : local.data(), count, waits, event);
    });
  }

  void runLoop() {
    habits_ = {sometimes(2), sometimes(3), sometimes(2), sometimes(6), sometimes(6),
               sometimes(3), sometimes(4), sometimes(4), sometimes(4)};
    std::vector<Step> body(1 + pick(sometimes(5) ? 64 : 5));
    for (auto& step : body) {
      step = {pick(kRoutines), pick(kBuffers), 0, pick(100)};
      step.to = (step.from + 1 + pick(kBuffers - 1)) % kBuffers;
    }
    const unsigned rounds = 1 + pick(600) / body.size(), interruptEvery = sometimes(2) ? 1000 : 2 + pick(40);
    for (unsigned round = 1; round <= rounds; ++round) {
      for (const auto& step : body) launch(step, round);
      if (habits_.swaps) std::swap(buffers_[0], buffers_[1]);
      if (habits_.renewsBuffers) buffers_[2] = rig().buffer(Words(kWords, round));
      if (habits_.barriers) enqueue(std::bind_front(clEnqueueBarrierWithWaitList, queue_));
      if (round % interruptEvery == 0) interrupt();
    }
  }

  void openGate() {
    if (gate_ != nullptr) note(clSetUserEventStatus(gate_, CL_COMPLETE));
    gate_ = Event();
  }

  // The same host memory comes back often, so a write may depend on a read that has not run yet.
  cl_uint* hostWords() { return (host_.empty() || sometimes(3) ? host_.emplace_back(kWords, 7) : host_.back()).data(); }

  void transfer() {
    cl_mem one = buffers_[pick(2)], other = buffers_[2 + pick(3)];
    const size_t skip = sometimes(2) ? 0 : pick(kWords / 2), at = skip * sizeof(cl_uint), size = kBytes - 2 * at;
    const cl_uint pattern = random_();
    const std::array<size_t, 3> origin{}, region{kBytes / 4, 4, 1};
    switch (pick(7)) {
      case 0:
      case 1:
        return enqueue(std::bind_front(clEnqueueReadBuffer, queue_, one, CL_FALSE, at, size, hostWords() + skip));
      case 2:
      case 3:
        return enqueue(std::bind_front(clEnqueueWriteBuffer, queue_, other, CL_FALSE, 0, size, hostWords() + skip));
      case 4:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, one, other, at, 0, size));
      case 5:
        return enqueue(std::bind_front(clEnqueueFillBuffer, queue_, one, &pattern, sizeof(pattern), at, size));
      default:
        return enqueue(std::bind_front(clEnqueueReadBufferRect, queue_, one, CL_FALSE, origin.data(), origin.data(),
                                       region.data(), 0, 0, 0, 0, hostWords()));
    }
  }

  void makeMistake() {
    const size_t items = kWords, odd = 7, huge = size_t{1} << 20;
    const Kernel unset = kernelOf(stage_.programs[0], "stir");
    const auto launchOf = [&](cl_kernel kernel, cl_uint dimensions, const size_t* global, const size_t* local) {
      return std::bind_front(clEnqueueNDRangeKernel, queue_, kernel, dimensions, nullptr, global, local);
    };
    const Kernel set = kernelOf(stage_.programs[0], "stir", buffers_[0], buffers_[1], 0U);
    switch (pick(8)) {
      case 0:
        return enqueue(launchOf(unset, 1, &items, nullptr));
      case 1:
        return enqueue(launchOf(set, 1, &items, &odd));
      case 2:
        return enqueue(launchOf(set, 0, &items, nullptr));
      case 3:
        return enqueue(launchOf(set, 1, &huge, &huge));
      case 4:
        return enqueue(std::bind_front(clEnqueueFillBuffer, queue_, buffers_[0].get(), &items, 3, 0, 6));
      case 5:
        return enqueue(std::bind_front(clEnqueueReadBuffer, queue_, buffers_[0].get(), CL_FALSE, huge, 4, hostWords()));
      case 6:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, buffers_[0].get(), buffers_[0].get(), 0, 4, 64));
      default:
        note(clSetKernelArg(set, 2, sizeof(items), &items));
        return note(clSetKernelArg(set, 3, sizeof(cl_uint), &items));
    }
  }

  void mapAndLook() {
    void* mapped = nullptr;
    cl_mem buffer = buffers_[pick(kBuffers)];
    const cl_bool blocking = pick(2);
    enqueue([&](cl_uint count, const cl_event* waits, cl_event* event) {
      cl_int status = CL_SUCCESS;
      mapped = clEnqueueMapBuffer(queue_, buffer, blocking, CL_MAP_READ, 0, kBytes, count, waits, event, &status);
      return status;
    });
    if (!blocking) note(clFinish(queue_));
    if (mapped == nullptr) return;
    seen_ += hashOf(mapped);
    enqueue(std::bind_front(clEnqueueUnmapMemObject, queue_, buffer, mapped));
  }

  void changeQueue() {
    const bool chained = std::exchange(habits_.chainsEvents, true);
    enqueue(std::bind_front(clEnqueueMarkerWithWaitList, queue_));
    habits_.chainsEvents = chained;
    note(clFlush(queue_));
    queue_ = stage_.queues[pick(3)];
  }

  void interrupt() {
    const unsigned what = pick(12);
    if (what < 5) {
      for (unsigned count = 1 + pick(4); count != 0; --count) transfer();
      return;
    }
    if (what == 5) return makeMistake();
    if (what == 6) return changeQueue();
    openGate();
    if (what == 7) return mapAndLook();
    if (what == 8) {
      gate_ = Event(clCreateUserEvent(rig().context, nullptr));
      gateIsNew_ = true;
    } else if (what == 9 && last_ != nullptr) {
      note(clWaitForEvents(1, &last_));
      for (const auto& words : host_) seen_ += hashOf(words.data());
    } else {
      Words words(kWords);
      enqueue(std::bind_front(clEnqueueReadBuffer, queue_, buffers_[0].get(), CL_TRUE, 0, kBytes, words.data()));
      seen_ += hashOf(words.data());
    }
  }

  void noteEvents() {
    cl_ulong lastEnd = 0;
    for (const auto& event : events_) {
      auto* const queue = info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
      const auto type = info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
      seen_ += std::to_string(finalStatus(event)) + ":" + std::to_string(type) + " ";
      if (type != CL_COMMAND_NDRANGE_KERNEL) continue;
      std::array<cl_ulong, 4> times{};
      for (cl_uint i = 0; i < times.size(); ++i) {
        note(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED + i, sizeof(cl_ulong), &times[i], nullptr));
      }
      if (queue != stage_.queues[1]) continue;
      if (times[0] == 0 || !std::ranges::is_sorted(times) || times[2] < lastEnd) seen_ += "times out of order ";
      lastEnd = times[3];
    }
  }

  const Stage& stage_;
  cl_command_queue queue_;
  std::mt19937 random_;
  Habits habits_{};
  std::array<Kernel, kRoutines> kernels_;
  Buffer whole_;
  std::vector<Buffer> buffers_;
  std::deque<Words> host_;
  std::vector<Event> events_;
  cl_event last_ = nullptr;
  bool keepsLast_ = false;
  Event gate_;
  bool gateIsNew_ = false;
  unsigned commands_ = 0;
  std::string seen_;
};

}  // namespace

Stage::Stage() {
  const std::string source = readFile(sourcePath("tests/api/host_streams/kernels.cl"));
  programs = {rig().build(source, "-DFACTOR=3"), rig().build(source, "-DFACTOR=1664525u")};
  const auto possible = info<cl_command_queue_properties>(clGetDeviceInfo, rig().device, CL_DEVICE_QUEUE_PROPERTIES);
  queues = {rig().newQueue(), rig().newQueue(CL_QUEUE_PROFILING_ENABLE),
            rig().newQueue(possible & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
}

void runEveryKernel(const Stage& stage, cl_command_queue queue) { Script(stage, queue, 0).launchEveryKernel(); }

std::string runStream(const Stage& stage, unsigned seed) { return Script(stage, stage.queues[seed % 3], seed).run(); }

}  // namespace reprise::test
