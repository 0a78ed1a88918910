// Exit handlers, static destructors and the threads that they join may go on using OpenCL.
#include <future>

#include "tests/support/forced_loop.hpp"
#include "tests/support/work.hpp"

namespace reprise::test {
namespace {

// Only the layer's threads can run a parent that nobody waits for.
Event launchParent() {
  Event event = rig().launch(kernelOf(rig().buildNested(nestedSource()), "descend", rig().zeros(1), 0U, 100U), {1});
  check(clFlush(rig().queue));
  return event;
}

// Never destroyed, so that any handler may use it.
Stirring& loopAtExit() {
  static Stirring& loop = *new Stirring;
  return loop;
}

void report(bool isRight) {
  std::puts(isRight && loopAtExit().isRight() ? "@right" : "@wrong");
  std::fflush(stdout);
}

// The new process exits with fused launches pending. Each handler that `arrange` registers reports once.
void expectRightAtExit(void (*arrange)(), int handlers = 1) {
  if (isRerun()) {
    check(finalStatus(launchParent()));
    loopAtExit().run();
    loopAtExit().launchMany(1000);
    check(clFinish(rig().queue));
    arrange();
    loopAtExit().launchMany(1000);
    return;
  }
  for (const std::string backend : {"live", "interpreter"}) {
    const Finished end = Process(rerunCommand(), forcedOn(backend)).wait(200);
    EXPECT_EQ(end.status, 0) << end.out << end.err;
    EXPECT_THAT(end.err, testing::HasSubstr("(" + backend + ")"));
    std::string reports;
    for (int i = 0; i < handlers; ++i) reports += "@right\n";
    EXPECT_THAT(end.out, testing::EndsWith(reports)) << backend;
  }
}

void enqueueAndWait() {
  loopAtExit().run();
  report(finalStatus(launchParent()) == CL_COMPLETE);
}

void enqueueAndPoll() {
  loopAtExit().launchMany(100);
  const Event parent = launchParent();
  report(comesTrue([&] { return statusOf(parent) == CL_COMPLETE; }));
}

void enqueueAndExpectCallback() {
  static std::atomic<bool> isCalled = false;
  check(clSetEventCallback(launchParent(), CL_COMPLETE, [](cl_event, cl_int, void*) { isCalled = true; }, nullptr));
  report(comesTrue([] { return isCalled.load(); }));
}

TEST(Exit, HandlersEnqueueAndThenWaitPollOrAreCalledBack) {
  expectRightAtExit(
      [] {
        for (const auto handler : {enqueueAndPoll, enqueueAndWait, enqueueAndExpectCallback, enqueueAndPoll}) {
          std::atexit(handler);
        }
      },
      4);
}

// Its thread has a loop of its own, and goes on for a while after it is told to stop.
class Service {
 public:
  Service() = default;
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service() {
    stops_ = true;
    report(thread_.get());
  }

 private:
  bool serve() {
    const Rig own = rig().withOwnQueue();
    bool isRight = true;
    for (int more = 20; more > 0; more -= stops_ ? 1 : 0) {
      loop_.launchMany(50, own.queue);
      isRight = isRight && runChain(own, nested_, 10) && own.read(loop_.words) == loop_.expectedWords();
    }
    return isRight;
  }

  Stirring loop_;
  cl_program nested_ = rig().buildNested(nestedSource());
  std::atomic<bool> stops_ = false;
  std::future<bool> thread_ = std::async(std::launch::async, [this] { return serve(); });
};

TEST(Exit, AStaticDestructorJoinsAThreadThatRunsALoop) {
  expectRightAtExit([] { static const Service kService; });
}

}  // namespace
}  // namespace reprise::test
