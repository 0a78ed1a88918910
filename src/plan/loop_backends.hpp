// The fused backends of one loop. Each is compiled in the background when it is first asked for.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "backend/compiled.hpp"
#include "backend/live/live_backend.hpp"
#include "backend/merged/merged.hpp"
#include "plan/fusing.hpp"
#include "plan/loop_cache.hpp"
#include "plan/resources.hpp"
#include "plan/tuner.hpp"

namespace reprise::plan {

// Any thread may use it. With REPRISE_FUSE=always, a request waits for its compilation.
class LoopBackends : public std::enable_shared_from_this<LoopBackends> {
 public:
  // What is ready, and has not been withdrawn.
  struct Ready {
    std::shared_ptr<const backend::Fusion> fusion;
    std::shared_ptr<const executor::ExecutorLayout> layout;  // Null if no kernel fuses.
    std::shared_ptr<const backend::Backend> interpreter;
    std::shared_ptr<const backend::live::Live> live;
    std::shared_ptr<backend::merged::Merged> merged;  // It compiles a kernel for each chain that it meets often.
    std::shared_ptr<const backend::Backend> overlapped;
    bool isOwnProgram = false;  // The interpreter is that of the kernels' own program.
  };
  // Called on the compiler's thread, with no lock held: after each step, and with the cause of any failure.
  using Listener = std::function<void(const std::string& failure)>;

  // `fusion` is null unless an earlier process has left it; `functions` is empty if one has.
  LoopBackends(std::shared_ptr<Resources> resources, Functions functions, std::shared_ptr<const backend::Fusion> fusion,
               bool isRecorded, observe::LoopRecord& record, Listener listener);

  // Whether the settings and the device allow it, and it has not failed.
  [[nodiscard]] bool isPossible(Way way) const;
  // Any but the compiled backend. `costs` is for the next process, should this one end first.
  void request(Way way, const PeriodCosts& costs = {});
  // For good. The application's commands never depend on one.
  void withdraw(Way way);
  [[nodiscard]] Ways requested() const { return requested_.load(); }
  // Whether some compilation has ended, well or not.
  [[nodiscard]] bool haveArrived() const { return haveArrived_; }
  [[nodiscard]] bool isCompiling() const { return compilations_ != 0; }
  [[nodiscard]] Ready ready() const;

  // Empty if no run with this shape has been seen; null if its kernel is not ready.
  std::optional<std::shared_ptr<const backend::Backend>> findCompiled(const executor::LoopShape& loopShape, bool isHot);
  std::shared_ptr<const backend::Backend> addCompiled(const executor::LoopShape& loopShape, bool isHot);

 private:
  struct Shape {
    executor::LoopShape loopShape;
    std::uint32_t sightings = 0;
    bool isRequested = false;
    std::shared_ptr<const backend::Backend> backend;
  };

  void inBackground(Way way, std::function<void(LoopBackends&)> compile);
  bool letInliningGoFirst();
  void makeFusion(Way way, const PeriodCosts& costs);
  void setFusion(std::shared_ptr<const backend::Fusion> fusion);
  void openMerged();
  void compile(Way way, const PeriodCosts& costs);

  const std::shared_ptr<Resources> resources_;
  const Functions functions_;
  const bool isRecorded_;  // A command buffer's.
  observe::LoopRecord& record_;
  const Listener listener_;
  std::atomic<unsigned> requested_ = 0;
  std::atomic<unsigned> withdrawn_ = 0;
  std::atomic<bool> haveArrived_ = false;
  std::atomic<unsigned> compilations_ = 0;

  mutable std::mutex mutex_;  // Guards the rest.
  Ready ready_;
  std::list<Shape> shapes_;
  bool hasQueuedShape_ = false;
  std::condition_variable shapeRequested_;
};

}  // namespace reprise::plan
