#include "plan/dependence_offers.hpp"

#include <algorithm>

#include "backend/overlapped.hpp"

namespace reprise::plan {
namespace {

void survey(Loop& loop, const LoopBackends::Ready& ready, const graph::Run& run) {
  const auto explainer = [&](Way way) {
    return [&loop, way](const graph::Node& node, const char* obstacle) {
      if (const auto* launch = std::get_if<graph::Launch>(&node))
        loop.explanations().explainObstacle(way, *launch, obstacle);
    };
  };
  if (ready.merged) ready.merged->survey(run, explainer(Merged));
  const graph::Unrolled unrolled(run, run.size());
  const bool mayOverlap =
      loop.backends().isPossible(Overlapped) &&
      (backend::mayGainFromOverlap(*ready.fusion, *ready.layout, unrolled.nodes(), explainer(Overlapped)) ||
       forcesDependenceBackend());
  loop.dependences().noteFindings(ready.merged && ready.merged->hasRequested(), mayOverlap);
  if (mayOverlap) loop.backends().request(Overlapped);
}

}  // namespace

bool forcesDependenceBackend() {
  const auto chosen = settings().backend;
  return settings().fuse == Fuse::Always && (chosen == Backend::Merged || chosen == Backend::Overlapped);
}

void offerByDependences(Loop& loop, const graph::Run& run, Offers& offers) {
  // A forced backend compiles what each run needs, when it gets that run.
  const bool isForced = forcesDependenceBackend();
  auto ready = loop.backends().ready();
  if (!ready.layout) return;
  const bool awaitsMerged = !ready.merged && loop.backends().isPossible(Merged);
  if (!awaitsMerged && loop.dependences().isDue() && !(isForced && ready.merged)) {
    survey(loop, ready, run);
    ready = loop.backends().ready();
  }
  if (ready.merged && (isForced || ready.merged->hasKernel())) offers[Merged] = ready.merged;
  const auto overlaps = [&](const graph::Node* node) { return ready.overlapped->takes(*node); };
  if (ready.overlapped && loop.dependences().mayOverlap() && std::ranges::all_of(run.body, overlaps)) {
    offers[Overlapped] = ready.overlapped;
  }
}

}  // namespace reprise::plan
