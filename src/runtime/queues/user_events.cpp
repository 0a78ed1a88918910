#include "runtime/queues/user_events.hpp"

#include <mutex>
#include <unordered_map>

#include "support/immortal.hpp"

namespace reprise::runtime::user_events {
namespace {

struct Unset {
  std::mutex mutex;
  std::unordered_map<cl_event, int> references;
};

template <class Change>
void changeUnset(Change change) {
  auto& events = immortal<Unset>();
  const std::lock_guard lock(events.mutex);
  change(events.references);
  unset = events.references.size();
}

void countReferences(cl_event event, int more) {
  if (!anyUnset()) return;
  changeUnset([&](auto& references) {
    const auto found = references.find(event);
    if (found == references.end()) return;
    found->second += more;
    if (found->second == 0) references.erase(found);
  });
}

}  // namespace

void noteCreated(cl_event event) {
  changeUnset([&](auto& references) { references.insert_or_assign(event, 1); });
}

void noteSet(cl_event event) {
  changeUnset([&](auto& references) { references.erase(event); });
}

void noteRetained(cl_event event) { countReferences(event, 1); }
void noteReleased(cl_event event) { countReferences(event, -1); }

}  // namespace reprise::runtime::user_events
