// Loops that wait for their commands, and so run in the live kernel. The folder has its buffers and its life.
#include <array>
#include <list>
#include <numeric>

#include "tests/support/forced_loop.hpp"
#include "tests/support/forms.hpp"

namespace reprise::test {
namespace {

using testing::HasSubstr;

constexpr const char* kShapes = R"(
uint place(void) {
  uint at = 0;
  for (int d = 2; d >= 0; --d) at = at * get_global_size(d) + get_global_id(d) - get_global_offset(d);
  return at;
}
kernel void label(global uint* words, uint salt) {
  uint sum = salt + get_work_dim();
  for (int d = 0; d < 3; ++d) sum = sum * 31 + get_global_id(d);
  words[place()] = words[place()] * 3 + sum;
}
kernel void mirror(global uint* words, local uint* scratch) {
  uint at = 0, size = 1, group = 0;
  for (int d = 2; d >= 0; --d) {
    at = at * get_local_size(d) + get_local_id(d);
    size *= get_local_size(d);
    group = group * 17 + get_group_id(d) * 5 + get_num_groups(d);
  }
  scratch[at] = words[place()];
  barrier(CLK_LOCAL_MEM_FENCE);
  words[place()] = scratch[size - 1 - at] + group;
})";

struct Shape {
  Sizes global, local, offset;

  // Unused dimensions are filled in.
  template <class Visit>
  void forEachItem(Visit visit) const {
    auto [items, group, start] = *this;
    items.resize(3, 1), group.resize(3, 1), start.resize(3, 0);
    for (size_t at = 0; at < items[0] * items[1] * items[2]; ++at) {
      visit(at, Sizes{at % items[0], at / items[0] % items[1], at / items[0] / items[1]}, Shape{items, group, start});
    }
  }
};

void modelLabelAndMirror(Words& words, const Shape& shape, cl_uint salt) {
  shape.forEachItem([&](size_t at, const Sizes& id, const Shape& full) {
    cl_uint sum = salt + shape.global.size();
    for (int d = 0; d < 3; ++d) sum = sum * 31 + id[d] + full.offset[d];
    words[at] = words[at] * 3 + sum;
  });
  const Words before = words;
  shape.forEachItem([&](size_t at, const Sizes& id, const Shape& full) {
    size_t opposite = 0, group = 0;
    for (int d = 2; d >= 0; --d) {
      const size_t size = full.local[d];
      opposite = opposite * full.global[d] + id[d] / size * size + size - 1 - id[d] % size;
      group = group * 17 + id[d] / size * 5 + full.global[d] / size;
    }
    words[at] = before[opposite] + group;
  });
}

void expectEveryShape() {
  const std::vector<Shape> shapes{{{1}, {1}, {}},
                                  {{8}, {8}, {70000}},
                                  {{240}, {6}, {3}},
                                  {{12, 10}, {4, 2}, {}},
                                  {{2, 30}, {2, 3}, {5, 1U << 20}},
                                  {{4, 6, 10}, {2, 2, 2}, {1, 2, 3}},
                                  {{1, 1, 14}, {1, 1, 2}, {0, 0, 9}}};
  Words model(240);
  const Buffer words = rig().buffer(model);
  const Kernel label = kernelOf(rig().build(kShapes), "label", words, 0U);
  const Kernel mirror = kernelOf(rig().build(kShapes), "mirror", words, Local{8 * sizeof(cl_uint)});
  const auto runAll = [&](cl_uint salt) {
    setArgument(label, 1, salt);
    for (const auto& shape : shapes) {
      rig().launch(label, shape.global, {}, shape.offset);
      rig().launch(mirror, shape.global, shape.local, shape.offset);
      modelLabelAndMirror(model, shape, salt);
      ASSERT_EQ(rig().read(words), model) << testing::PrintToString(shape.global);
    }
  };
  runAll(0);
  expectFusedBy("live", [&] {
    for (cl_uint salt = 1; salt < 12; ++salt) runAll(salt);
  });
}

TEST(LiveLoops, RunEveryShapeOfRange) {
  if (!rerunWith(forcedOn("live"))) expectEveryShape();
}

TEST(LiveLoops, RunEveryShapeOfRangeInSeveralGroups) {
  if (!rerunWith(forcedOn("live", {"REPRISE_MODE=resident"}))) expectEveryShape();
}

TEST(LiveLoops, RunEveryShapeOfRangeInTeams) {
  if (!rerunWith(forcedOn("live", {executorForm("teams")}))) expectEveryShape();
}

TEST(LiveLoops, JoinProgramsWhoseNamesClash) {
  if (rerunWith(forcedOn("live"))) return;
  const Buffer word = rig().zeros(1);
  std::vector<Kernel> kernels;
  for (cl_uint own = 1; own <= 5; ++own) {
    const std::string source = "uint own(void) { return " + std::to_string(own) +
                               "; } kernel void add(global uint* word) { *word = *word * 7 + own(); }";
    kernels.push_back(kernelOf(rig().build(source), "add", word));
  }
  cl_uint model = 0;
  const auto round = [&] {
    for (cl_uint i = 0; i < kernels.size(); ++i) rig().launch(kernels[i], {1}), model = model * 7 + i + 1;
    ASSERT_EQ(rig().read(word), Words{model});
  };
  round();
  expectFusedBy("live", [&] {
    for (int i = 0; i < 30; ++i) round();
  });
}

TEST(LiveLoops, GoOnAroundAKernelThatIsLeftOut) {
  const auto child = rerunWith(forcedOn("live"));
  if (child) {
    EXPECT_THAT(child->err, HasSubstr("kernel 'flip' is left out"));
    return;
  }
  Stirring loop;
  const Kernel flip = kernelOf(rig().build(R"(kernel void flip(global uint* words, int loud) {
    if (loud) printf("flip");
    words[get_global_id(0)] ^= 0x55;
  })"),
                               "flip", loop.words, 0);
  const auto rounds = [&] {
    for (int i = 0; i < 40; ++i) {
      loop.launchMany(2);
      rig().launch(flip, {Stirring::kWords});
      loop.expected ^= 0x55;
      loop.launch();
      ASSERT_TRUE(loop.isRight());
    }
  };
  rounds();
  expectFusedBy("live", rounds);
}

TEST(LiveLoops, OrderTwoQueuesByEventsMarkersAndBarriers) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  const Queue other = rig().newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  loop.run();
  expectFusedBy("live", [&] {
    for (int i = 0; i < 60; ++i) {
      Event first, second, third, marker;
      loop.launch(rig().queue, first.out());
      loop.launch(other, second.out(), first);
      check(clEnqueueBarrierWithWaitList(other, 0, nullptr, nullptr));
      loop.launch(other, third.out());
      check(clEnqueueMarkerWithWaitList(other, 0, nullptr, marker.out()));
      check(clEnqueueBarrierWithWaitList(rig().queue, 1, marker.address(), nullptr));
      loop.launch();
      ASSERT_TRUE(loop.isRight());
      for (const Event* event : {&first, &second, &third, &marker}) ASSERT_EQ(statusOf(*event), CL_COMPLETE);
      ASSERT_EQ(info<cl_command_queue>(clGetEventInfo, second.get(), CL_EVENT_COMMAND_QUEUE), other.get());
      ASSERT_EQ(info<cl_uint>(clGetEventInfo, marker.get(), CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
    }
  });
}

TEST(LiveLoops, CallBackOnceWithNoFurtherCall) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  loop.run();
  std::atomic<int> calls = 0;
  expectFusedBy("live", [&] {
    for (int i = 1; i <= 80; ++i) {
      Event event;
      loop.launch(rig().queue, event.out());
      const auto count = [](cl_event, cl_int status, void* calls) {
        *static_cast<std::atomic<int>*>(calls) += status == CL_COMPLETE ? 1 : 1000;
      };
      check(clSetEventCallback(event, CL_COMPLETE, count, &calls));
      ASSERT_TRUE(comesTrue([&] { return calls >= i; }));
    }
    ASSERT_TRUE(loop.isRight());
  });
  EXPECT_EQ(calls, 80);
}

TEST(LiveLoops, HaveProfilingTimesInOrder) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  const Queue queue = rig().newQueue(CL_QUEUE_PROFILING_ENABLE);
  loop.run(80, queue);
  expectFusedBy("live", [&] {
    cl_ulong lastEnd = 0;
    for (int i = 0; i < 40; ++i) {
      std::array<Event, 3> events;
      for (Event& event : events) loop.launch(queue, event.out());
      check(clFinish(queue));
      for (const Event& event : events) {
        const auto time = [&](cl_profiling_info name) {
          return info<cl_ulong>(clGetEventProfilingInfo, event.get(), name);
        };
        ASSERT_GT(time(CL_PROFILING_COMMAND_QUEUED), 0U);
        ASSERT_LE(time(CL_PROFILING_COMMAND_QUEUED), time(CL_PROFILING_COMMAND_SUBMIT));
        ASSERT_LE(time(CL_PROFILING_COMMAND_SUBMIT), time(CL_PROFILING_COMMAND_START));
        ASSERT_LE(lastEnd, time(CL_PROFILING_COMMAND_START));
        ASSERT_LT(time(CL_PROFILING_COMMAND_START), lastEnd = time(CL_PROFILING_COMMAND_END));
      }
    }
  });
  EXPECT_TRUE(loop.isRight());
}

TEST(LiveLoops, MapAndCountTheirMaps) {
  if (!isRerun()) {
    for (const char* way : {"REPRISE_TRANSFERS=direct", "REPRISE_TRANSFERS=staged"}) rerunWith(forcedOn("live", {way}));
    return;
  }
  Stirring loop;
  loop.run();
  const auto maps = [&] { return info<cl_uint>(clGetMemObjectInfo, loop.words.get(), CL_MEM_MAP_COUNT); };
  expectFusedBy("live", [&] {
    for (cl_uint i = 0; i < 90; ++i) {
      const auto flags = std::array<cl_map_flags, 3>{CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION}[i % 3];
      loop.launch();
      cl_int status = CL_SUCCESS;
      auto* const words = static_cast<cl_uint*>(clEnqueueMapBuffer(rig().queue, loop.words, CL_TRUE, flags, 0,
                                                                   Stirring::kBytes, 0, nullptr, nullptr, &status));
      check(status, "clEnqueueMapBuffer");
      ASSERT_EQ(maps(), 1U);
      if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        ASSERT_EQ(Words(words, words + Stirring::kWords), loop.expectedWords());
      }
      if (flags != CL_MAP_READ) std::fill_n(words, Stirring::kWords, loop.expected = i);
      check(clEnqueueUnmapMemObject(rig().queue, loop.words, words, 0, nullptr, nullptr));
      loop.run(1);
      // PoCL counts down after the command's event has ended.
      ASSERT_TRUE(comesTrue([&] { return maps() == 0; }));
    }
  });
  EXPECT_TRUE(loop.isRight());
}

TEST(LiveLoops, UseMoreBuffersThanTheKernelHasArguments) {
  if (rerunWith(forcedOn("live"))) return;
  std::list<Stirring> loops(300);
  loops.front().run();
  expectFusedBy("live", [&] {
    for (const int launchesPerWait : {5, 200, 1000}) {
      int launches = 0;
      for (Stirring& loop : loops) {
        loop.launch();
        if (++launches % launchesPerWait == 0) check(clFinish(rig().queue));
      }
    }
    check(clFinish(rig().queue));
  });
  for (const Stirring& loop : loops) ASSERT_TRUE(loop.isRight());
}

// Records, written bytes and read bytes each have a ring. Odd sizes meet its end at ever new places.
TEST(LiveLoops, GoRoundTheRingsManyTimes) {
  if (rerunWith(forcedOn("live"))) return;
  Stirring loop;
  loop.run();
  constexpr size_t kLargest = 200'001;
  const Buffer bytes = newBuffer(kLargest + 16);
  std::vector<unsigned char> pattern(2 * kLargest);
  for (size_t i = 0; i < pattern.size(); ++i) pattern[i] = i * 2654435761U >> 13;
  expectFusedBy("live", [&] {
    for (size_t i = 1; i <= 200; ++i) {
      const size_t size = i * 7919 % kLargest + 1, offset = i % 16;
      std::vector<unsigned char> back(size);
      check(clEnqueueWriteBuffer(rig().queue, bytes, i % 2, offset, size, &pattern[i], 0, nullptr, nullptr));
      loop.launchMany(100);
      check(clEnqueueReadBuffer(rig().queue, bytes, CL_TRUE, offset, size, back.data(), 0, nullptr, nullptr));
      ASSERT_TRUE(std::equal(back.begin(), back.end(), &pattern[i])) << size << " bytes";
    }
    loop.launchMany(20'000);
    ASSERT_TRUE(loop.isRight());
  });
}

TEST(LiveLoops, ShowNothingUnfinishedAfterARelaxedFinish) {
  if (rerunWith(forcedOn("live", {"REPRISE_FINISH=relaxed"}))) return;
  alignas(4096) static std::array<cl_uint, Stirring::kWords> host{};
  Stirring hidden, visible(newBuffer(sizeof(host), CL_MEM_USE_HOST_PTR, host.data()));
  // Any other device works on a copy, which only a map or a read brings back.
  const bool sharesMemory = info<cl_bool>(clGetDeviceInfo, rig().device, CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
  hidden.run();
  expectFusedBy("live", [&] {
    for (int i = 0; i < 100; ++i) {
      Event event;
      hidden.run(5);
      hidden.launch(rig().queue, event.out());
      check(clFinish(rig().queue));
      ASSERT_EQ(statusOf(event), CL_COMPLETE);

      Words words(Stirring::kWords);
      hidden.launch();
      check(clEnqueueReadBuffer(rig().queue, hidden.words, CL_FALSE, 0, Stirring::kBytes, words.data(), 0, nullptr,
                                nullptr));
      check(clFinish(rig().queue));
      ASSERT_EQ(words, hidden.expectedWords());

      visible.run(1);
      ASSERT_EQ(sharesMemory ? host.back() : rig().read(visible.words).back(), visible.expected);
    }
  });
}

}  // namespace
}  // namespace reprise::test
