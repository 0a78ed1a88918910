// The two backends that go by what launches touch, where a run of a loop could gain from them.
#pragma once

#include "plan/loop.hpp"

namespace reprise::plan {

using Offers = std::array<std::shared_ptr<const backend::Backend>, kWays>;

// Whether REPRISE_FUSE=always is to use one of them.
bool forcesDependenceBackend();

// Surveys the run if that is due, and adds those that are ready. All of the run's nodes fuse.
void offerByDependences(Loop& loop, const graph::Run& run, Offers& offers);

}  // namespace reprise::plan
