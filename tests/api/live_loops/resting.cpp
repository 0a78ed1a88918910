// A loop that stays on the driver skips the routing, but must still follow the commands that the layer runs itself.
// FIRST_SEED and SEEDS choose other streams.
#include <random>
#include <regex>

#include "tests/support/forced_loop.hpp"
#include "tests/support/seeds.hpp"

namespace reprise::test {
namespace {

class RestingLoop {
 public:
  void step() {
    launch();
    check(clFinish(rig().queue));
  }

  void randomStep(std::mt19937& random) {
    if (random() % 2 == 0) setArgument(blend_, 1, word_ = random() % 3);
    if (random() % 2 == 0) setArgument(blend_, 2, wide_ = cl_ulong{random() % 3} << 32);
    if (random() % 8 == 0) setArgument(blend_, 0, buffers_[current_ = random() % 2]);
    switch (random() % 24) {
      case 0:
        stirFromDevice();
        return launch();
      case 1:
        return launch(stirFromDevice());
      case 2:
        return launchBehindUserEvent();
      case 3:
        return launch(nullptr, kNonUniformGroup);
      case 4:
        return makeBadCalls();
      case 5:
        launch();
        return check(clWaitForEvents(1, last_.address()));
      case 6:
        launch();
        return expectRight();
      case 7:
        return launch(last_);
      default:
        return step();
    }
  }

  void expectRight() const {
    for (size_t i = 0; i < 2; ++i) EXPECT_EQ(rig().read(buffers_[i]), Words(kItems, expected_[i]));
  }

 private:
  static constexpr size_t kItems = 64, kGroup = 16, kNonUniformGroup = 24;
  static constexpr const char* kBlend = R"(
      kernel void blend(global uint* words, uint word, ulong wide) {
        words[get_global_id(0)] = words[get_global_id(0)] * 3 + word + 5 * (uint)(wide >> 32) + 1;
      })";
  static constexpr const char* kParent = R"(
      kernel void parent(global uint* words) {
        enqueue_kernel(get_default_queue(), 0, ndrange_1D(64), ^{ words[get_global_id(0)] ^= 0x55; });
      })";

  void launch(cl_event after = nullptr, size_t group = kGroup) {
    Event event;
    check(clEnqueueNDRangeKernel(rig().queue, blend_, 1, nullptr, &kItems, &group, after ? 1 : 0,
                                 after ? &after : nullptr, event.out()));
    last_ = std::move(event);
    expected_[current_] = expected_[current_] * 3 + word_ + 5 * static_cast<cl_uint>(wide_ >> 32) + 1;
  }

  Event stirFromDevice() {
    setArgument(parent_, 0, buffers_[current_]);
    expected_[current_] ^= 0x55;
    return rig().launch(parent_, {1});
  }

  void launchBehindUserEvent() {
    const Event gate(clCreateUserEvent(rig().context, nullptr));
    launch(gate);
    EXPECT_GT(statusOf(last_), CL_COMPLETE);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
  }

  void makeBadCalls() const {
    EXPECT_EQ(clEnqueueNDRangeKernel(rig().queue, blend_, 0, nullptr, &kItems, nullptr, 0, nullptr, nullptr),
              CL_INVALID_WORK_DIMENSION);
    EXPECT_EQ(clSetKernelArg(blend_, 3, sizeof(word_), &word_), CL_INVALID_ARG_INDEX);
    EXPECT_EQ(clSetKernelArg(blend_, 2, sizeof(word_), &word_), CL_INVALID_ARG_SIZE);
  }

  std::array<Buffer, 2> buffers_{rig().zeros(kItems), rig().zeros(kItems)};
  std::array<cl_uint, 2> expected_{};
  size_t current_ = 0;
  cl_uint word_ = 0;
  cl_ulong wide_ = 0;
  Kernel blend_ = kernelOf(rig().build(kBlend, "-cl-std=CL2.0"), "blend", buffers_[0], word_, wide_);
  Kernel parent_ = kernelOf(rig().buildNested(kParent), "parent");
  Event last_;
};

TEST(Resting, KeepsArgumentsErrorsAndOrder) {
  if (!isRerun()) {
    rerunWithStall(ScratchFolder(), 100'000, "auto", false);
    return;
  }
  RestingLoop loop;
  // A watched period ends at the first wait after 32 launches.
  const std::regex longPeriod(": [0-9]{3} launches unfused");
  const auto rests = [&] {
    return std::regex_search(messagesDuring([&] {
                               for (int i = 0; i < 300; ++i) loop.step();
                             }),
                             longPeriod);
  };
  const unsigned first = numberFrom("FIRST_SEED", 1);
  for (unsigned seed = first; seed < first + numberFrom("SEEDS", 20); ++seed) {
    SCOPED_TRACE(seed);
    ASSERT_TRUE(comesTrue(rests));
    std::mt19937 random(seed);
    for (int i = 0; i < 200; ++i) loop.randomStep(random);
    loop.expectRight();
  }
}

}  // namespace
}  // namespace reprise::test
