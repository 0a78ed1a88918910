#include "tests/api/host_streams/stream.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <functional>
#include <random>
#include <string_view>
#include <thread>

#include "tests/support/paths.hpp"

namespace reprise::test {
namespace {

constexpr size_t kBufferWords = 256, kBytes = kBufferWords * sizeof(cl_uint);
// Beyond the largest transfer that the live kernel takes.
constexpr size_t kLargeBytes = 300 << 10;
constexpr unsigned kBuffers = 5;
constexpr unsigned kWaysToWait = 8;

enum Routine : unsigned { Stir, OtherStir, Blend, Reduce, Place, kRoutines };
constexpr std::array<const char*, kRoutines> kNames{"stir", "stir", "blend", "reduce", "place"};

struct BlendArgument {
  cl_uint shift;
  cl_float scale;
  cl_ulong salt;
};

std::string hashOf(const void* bytes, size_t size = kBytes) {
  return std::to_string(std::hash<std::string_view>()({static_cast<const char*>(bytes), size})) + " ";
}

class RandomStream {
 public:
  RandomStream(const Stage& stage, cl_command_queue queue, unsigned seed)
      : stage_(stage), queue_(queue), random_(seed), isSteady_(seed % kSteadySeeds == 0), waitsOften_(seed % 2 == 1) {
    Words start(2 * kBufferWords);
    for (unsigned i = 0; i < kBuffers; ++i) {
      for (auto& word : start) word = random_();
      buffers_.push_back(rig().buffer(start));
    }
    std::ranges::generate(largeHost_, [next = seed]() mutable { return static_cast<char>(++next % 251); });
    for (auto& buffer : large_) buffer = rig().buffer(largeHost_);
    // The last is the second half of a buffer.
    const cl_buffer_region half{kBytes, kBytes};
    whole_ = std::move(buffers_.back());
    buffers_.back() = Buffer(clCreateSubBuffer(whole_, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr));
    for (unsigned routine = 0; routine < kRoutines; ++routine) renew(routine);
  }

  void launchEveryKernel() {
    for (unsigned i = 0; i < 8 * kRoutines; ++i) launch({i % kRoutines, i % 2, 1 - i % 2, 1}, i);
    check(clFinish(queue_));
  }

  Outcome run() {
    const unsigned phases = isSteady_ ? 1 : 1 + pick(3);
    for (unsigned phase = 0; phase < phases; ++phase) {
      runLoop();
      for (unsigned more = pick(4); more != 0; --more) interrupt();
    }
    openGate();
    for (const auto& queue : stage_.queues) note(clFinish(queue));
    for (const auto& buffer : buffers_) {
      note(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, 0, kBytes, host_.emplace_back(kBufferWords).data(), 0, nullptr,
                               nullptr));
    }
    for (const auto& words : host_) seen_ += hashOf(words.data());
    seen_ += hashOf(largeHost_.data(), kLargeBytes);
    for (const auto& buffer : large_) seen_ += hashOf(rig().read(buffer).data(), kLargeBytes);
    noteEvents();
    return {seen_, launches_};
  }

 private:
  struct Step {
    unsigned routine, from, to, salt;
  };
  struct Habits {
    bool counts, resizes, swaps, renewsKernels, renewsBuffers, chainsEvents, flushes, barriers, leavesGroupsOpen,
        pauses;
  };
  struct Span {
    size_t offset, size;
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
    const size_t items = habits_.resizes ? kBufferWords >> round % 3 : kBufferWords;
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
      if (habits_.leavesGroupsOpen && items == kBufferWords && (step.routine != Place || round % 16 == 0))
        local.clear();
    }
    ++launches_;
    enqueue([&](cl_uint count, const cl_event* waits, cl_event* event) {
      return clEnqueueNDRangeKernel(queue_, kernel, global.size(), offset.empty() ? nullptr : offset.data(),
                                    global.data(), local.empty() ? nullptr : local.data(), count, waits, event);
    });
  }

  void runLoop() {
    habits_ = {sometimes(2), sometimes(3), sometimes(2), sometimes(6), sometimes(6),
               sometimes(3), sometimes(4), sometimes(4), sometimes(4), sometimes(2)};
    if (isSteady_) {
      habits_.counts = habits_.resizes = habits_.renewsKernels = habits_.renewsBuffers = false;
      habits_.leavesGroupsOpen = habits_.pauses = false;
    }
    std::vector<Step> body(1 + pick(sometimes(5) && !isSteady_ ? 64 : 5));
    for (auto& step : body) {
      step = {pick(kRoutines), pick(kBuffers), 0, pick(100)};
      step.to = (step.from + 1 + pick(kBuffers - 1)) % kBuffers;
    }
    const unsigned rounds = 1 + (isSteady_ ? 1500 : pick(600)) / body.size();
    const unsigned interruptEvery = isSteady_ ? 50 + pick(50) : sometimes(2) ? 1000 : 2 + pick(40);
    const unsigned waitEvery = 1 + pick(4), usualWait = pick(kWaysToWait);
    for (unsigned round = 1; round <= rounds; ++round) {
      for (const auto& step : body) launch(step, round);
      if (habits_.swaps) std::swap(buffers_[0], buffers_[1]);
      if (habits_.renewsBuffers) renewBuffer(round);
      if (habits_.barriers) enqueue(std::bind_front(clEnqueueBarrierWithWaitList, queue_));
      if (round % interruptEvery == 0) interrupt();
      if (habits_.pauses && sometimes(8)) pause();
      if (!waitsOften_ || round % waitEvery != 0) continue;
      if (sometimes(3)) transfer();
      wait(sometimes(4) ? pick(kWaysToWait) : usualWait);
      if (habits_.pauses && sometimes(4)) pause();
    }
  }

  // The layer may hand out a released buffer again, if neither has host memory.
  void renewBuffer(cl_uint word) {
    if (sometimes(4)) {
      buffers_[2] = rig().buffer(Words(kBufferWords, word));
      return;
    }
    if (sometimes(2)) buffers_[2] = Buffer();
    buffers_[2] = Buffer(clCreateBuffer(rig().context, CL_MEM_READ_WRITE, kBytes, nullptr, nullptr));
    enqueue(std::bind_front(clEnqueueFillBuffer, queue_, buffers_[2].get(), &word, sizeof(word), 0, kBytes));
  }

  // The next command comes about when an idle live kernel leaves, which is after 300 us. A sleep ends 50 us late.
  void pause() { std::this_thread::sleep_for(std::chrono::microseconds(170 + pick(160))); }

  // Whole, of whole words, or of any bytes.
  Span anySpan() {
    if (sometimes(3)) return {0, kBytes};
    const size_t unit = sometimes(2) ? 1 : sizeof(cl_uint), units = kBytes / unit, first = pick(units / 2);
    return {first * unit, (1 + pick(sometimes(2) ? 20 : units - first)) * unit};
  }

  void openGate() {
    if (gate_ != nullptr) note(clSetUserEventStatus(gate_, CL_COMPLETE));
    gate_ = Event();
  }

  // The same host memory comes back often, so a write may depend on a read that has not run yet.
  cl_uint* hostWords() {
    return (host_.empty() || sometimes(3) ? host_.emplace_back(kBufferWords, 7) : host_.back()).data();
  }

  void fill(cl_mem buffer) {
    std::array<cl_uint, 32> pattern{};
    std::ranges::generate(pattern, std::ref(random_));
    const size_t unit = sometimes(2) ? sizeof(cl_uint) : 1U << pick(8), units = kBytes / unit, first = pick(units);
    const size_t size = (1 + pick(units - first)) * unit;
    enqueue(std::bind_front(clEnqueueFillBuffer, queue_, buffer, pattern.data(), unit, first * unit, size));
  }

  // Bytes move between two large buffers and the host's memory, and now and then a few to or from the loop's.
  void transferMuch() {
    const size_t size = 1 + pick(kLargeBytes >> pick(6)), unit = sometimes(2) ? 1 : 16;
    const auto anyOffset = [&] { return pick(kLargeBytes - size + 1) / unit * unit; };
    const size_t at = anyOffset(), elsewhere = anyOffset();
    const unsigned which = pick(2);
    cl_mem one = large_[which], other = large_[1 - which];
    char* const host = &largeHost_[elsewhere];
    const cl_uchar pattern = random_();
    switch (pick(6)) {
      case 0:
        return enqueue(std::bind_front(clEnqueueReadBuffer, queue_, one, CL_FALSE, at, size, host));
      case 1:
        return enqueue(std::bind_front(clEnqueueWriteBuffer, queue_, one, CL_FALSE, at, size, host));
      case 2:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, one, other, at, elsewhere, size));
      case 3:
        return enqueue(std::bind_front(clEnqueueFillBuffer, queue_, one, &pattern, 1, at, 1 + size / 8));
      case 4:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, one, buffers_[0].get(), at / 2, 0, kBytes / 2));
      default:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, buffers_[1].get(), one, 0, at / 2, kBytes));
    }
  }

  void transfer() {
    if (sometimes(4)) return transferMuch();
    cl_mem one = buffers_[pick(2)], other = buffers_[2 + pick(3)];
    if (sometimes(2)) std::swap(one, other);
    const auto [at, size] = anySpan();
    const size_t elsewhere = sometimes(2) ? 0 : pick(kBytes - size + 1);
    const auto host = [&] { return reinterpret_cast<char*>(hostWords()) + elsewhere; };
    const std::array<size_t, 3> origin{}, region{kBytes / 4, 4, 1};
    switch (pick(10)) {
      case 0:
      case 1:
        return enqueue(std::bind_front(clEnqueueReadBuffer, queue_, one, CL_FALSE, at, size, host()));
      case 2:
      case 3:
        return enqueue(std::bind_front(clEnqueueWriteBuffer, queue_, other, CL_FALSE, at, size, host()));
      case 4:
      case 5:
        return enqueue(std::bind_front(clEnqueueCopyBuffer, queue_, one, other, at, elsewhere, size));
      case 6:
      case 7:
        return fill(one);
      // Only the driver runs rectangles. PoCL 3.1 crashes on a copy of one in a sub-buffer.
      case 8:
        return enqueue(std::bind_front(clEnqueueCopyBufferRect, queue_, buffers_[0].get(), buffers_[2].get(),
                                       origin.data(), origin.data(), region.data(), 0, 0, 0, 0));
      default:
        return enqueue(std::bind_front(clEnqueueReadBufferRect, queue_, one, CL_FALSE, origin.data(), origin.data(),
                                       region.data(), 0, 0, 0, 0, hostWords()));
    }
  }

  void makeMistake() {
    const size_t items = kBufferWords, odd = 7, huge = size_t{1} << 20;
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

  void scribble(void* bytes, size_t size) {
    std::generate_n(static_cast<unsigned char*>(bytes), size, [next = random_()]() mutable { return next += 37; });
  }

  void map(cl_bool blocking) {
    constexpr std::array<cl_map_flags, 4> kFlags{CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                                 CL_MAP_WRITE_INVALIDATE_REGION};
    const cl_map_flags flags = kFlags[pick(kFlags.size())];
    void* mapped = nullptr;
    cl_mem buffer = buffers_[pick(kBuffers)];
    const Span span = anySpan();
    enqueue([&](cl_uint count, const cl_event* waits, cl_event* event) {
      cl_int status = CL_SUCCESS;
      mapped =
          clEnqueueMapBuffer(queue_, buffer, blocking, flags, span.offset, span.size, count, waits, event, &status);
      return status;
    });
    if (!blocking) note(clFinish(queue_));
    if (mapped == nullptr) return;
    const bool isBlank = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    if (!isBlank) seen_ += hashOf(mapped, span.size);
    if (flags != CL_MAP_READ) scribble(mapped, isBlank ? span.size : 1 + pick(span.size));
    enqueue(std::bind_front(clEnqueueUnmapMemObject, queue_, buffer, mapped));
  }

  void transferAndWait(bool isRead) {
    cl_mem buffer = buffers_[pick(kBuffers)];
    const auto [at, size] = anySpan();
    std::vector<char> bytes(size);
    if (isRead) {
      enqueue(std::bind_front(clEnqueueReadBuffer, queue_, buffer, CL_TRUE, at, size, bytes.data()));
      seen_ += hashOf(bytes.data(), size);
    } else {
      scribble(bytes.data(), size);
      enqueue(std::bind_front(clEnqueueWriteBuffer, queue_, buffer, CL_TRUE, at, size, bytes.data()));
      // The memory is the program's again.
      scribble(bytes.data(), size);
    }
  }

  void wait(unsigned way) {
    openGate();
    if (way < 3) return transferAndWait(way != 0);
    if (way < 5) return map(way == 3 || !sometimes(4) ? CL_TRUE : CL_FALSE);
    if (last_ == nullptr) {
      note(clFinish(queue_));
    } else if (way == 5) {
      note(clFinish(info<cl_command_queue>(clGetEventInfo, last_, CL_EVENT_COMMAND_QUEUE)));
    } else if (way == 6) {
      note(clWaitForEvents(1, &last_));
    } else {
      note(clFlush(queue_));
      while (statusOf(last_) > CL_COMPLETE) std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
    if (last_ != nullptr) note(statusOf(last_));
    for (size_t i = host_.size() - std::min<size_t>(host_.size(), 8); i < host_.size(); ++i) {
      seen_ += hashOf(host_[i].data());
    }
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
    if (what != 7) return wait(pick(kWaysToWait));
    openGate();
    gate_ = Event(clCreateUserEvent(rig().context, nullptr));
    gateIsNew_ = true;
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
  const bool isSteady_, waitsOften_;
  Habits habits_{};
  std::array<Kernel, kRoutines> kernels_;
  Buffer whole_;
  std::vector<Buffer> buffers_;
  std::array<Buffer, 2> large_;
  std::deque<Words> host_;
  std::vector<char> largeHost_ = std::vector<char>(kLargeBytes);
  std::vector<Event> events_;
  cl_event last_ = nullptr;
  bool keepsLast_ = false;
  Event gate_;
  bool gateIsNew_ = false;
  unsigned commands_ = 0;
  std::size_t launches_ = 0;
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

void runEveryKernel(const Stage& stage) { RandomStream(stage, stage.queues[0], 0).launchEveryKernel(); }

Outcome runStream(const Stage& stage, unsigned seed) { return RandomStream(stage, stage.queues[seed % 3], seed).run(); }

}  // namespace reprise::test
