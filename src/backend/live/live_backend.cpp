#include "backend/live/live_backend.hpp"

#include "backend/live/self_test.hpp"

namespace reprise::backend::live {
namespace {

// Between two reports of progress.
constexpr std::uint64_t kLongestWaitNanoseconds = 1'000'000;

// The ring may have other callers too, so each command's number is kept.
class LiveTicket : public Ticket {
 public:
  LiveTicket(const Live& live, const graph::Run& run, bool profiles, bool isObserved)
      : program_(live.program),
        ring_(live.ring),
        run_(run),
        times_(profiles ? run.size() : 0),
        isObserved_(isObserved) {
    numbers_.reserve(run.size());
    pushMore();
  }

  bool advance(bool mayBlock) override {
    if (progress.ended < numbers_.size()) {
      // Halfway, there is room for more, and the device still has work.
      const auto until = numbers_.size() == run_.size() ? numbers_.size() - 1 : (progress.ended + numbers_.size()) / 2;
      ring_->waitAtMost(numbers_[until], mayBlock ? kLongestWaitNanoseconds : 0);
    }
    const auto finished = ring_->finished();
    progress.status = ring_->isBroken() ? ring_->takeFailure() : CL_COMPLETE;
    if (progress.status < 0) return true;
    while (progress.ended < numbers_.size() && numbers_[progress.ended] <= finished) ++progress.ended;
    pushMore();
    return progress.ended == numbers_.size();
  }

  [[nodiscard]] std::optional<runtime::Times> timesOf(std::uint64_t index) const override { return times_[index]; }

 private:
  void pushMore() {
    for (auto index = numbers_.size(); index < run_.size(); ++index) {
      auto* const times = times_.empty() ? nullptr : &times_[index];
      const auto number = ring_->push(program_, {&run_.recorded(run_.begin + index), nullptr, {}, times, isObserved_});
      if (number == 0) return;
      numbers_.push_back(number);
    }
  }

  std::shared_ptr<Program> program_;
  std::shared_ptr<Ring> ring_;
  graph::Run run_;
  std::vector<runtime::Times> times_;
  bool isObserved_;
  std::vector<std::uint64_t> numbers_;
};

}  // namespace

Live::Live(cl_context context, cl_device_id device, std::shared_ptr<const Fusion> fusion, std::shared_ptr<Ring> ownRing)
    : program(std::make_shared<Program>(context, device, std::move(fusion))), ring(std::move(ownRing)) {
  ring->warmUp(*program);
  runtime::startWorker();
  requireSelfTestPass(context, device, program, *ring);
}

std::unique_ptr<Ticket> Live::submit(const graph::Run& run, Workspace& workspace, bool isObserved) const {
  if (ring->isBroken()) throw driver::Error(CL_OUT_OF_RESOURCES, ring->whyBroken());
  return std::make_unique<LiveTicket>(*this, run, workspace.profiles, isObserved);
}

}  // namespace reprise::backend::live
