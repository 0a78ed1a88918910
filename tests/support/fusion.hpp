// Forces fusion onto one backend, and reads from the layer's messages what that backend ran.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/process.hpp"

namespace reprise::test {

inline Environment forcing(const std::string& backend, Environment more = {}) {
  more.insert(more.begin(), {"REPRISE_FUSE=always", "REPRISE_BACKEND=" + backend, "REPRISE_LOG=debug"});
  return more;
}

// Reruns the test once for each backend:
//   if (ranOn({"interpreter", "live"})) return;
inline bool ranOn(const std::vector<std::string>& backends, const Environment& more = {}) {
  for (const auto& backend : backends) rerunWith(forcing(backend, more));
  return !isRerun();
}
inline bool ranOnEachBackend(const Environment& more = {}) { return ranOn({"interpreter", "compiled", "live"}, more); }

// Empty if there is none.
inline std::string forcedBackend() {
  const char* name = std::getenv("REPRISE_BACKEND");
  return name == nullptr ? "" : name;
}

// By any backend, if none is named. The live one counts at the first wait after 32 commands.
inline std::size_t launchesFusedIn(const std::string& messages, const std::string& backend = "") {
  std::size_t launches = 0;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    const auto end = line.find(" launches fused at ");
    if (end == std::string::npos || !line.ends_with(backend + ")")) continue;
    launches += std::stoul(line.substr(line.rfind(' ', end - 1)));
  }
  return launches;
}

// The forced backend must run at least so many of the action's launches, and none may fail. Returns the messages.
inline std::string expectFused(std::size_t fewest, const std::function<void()>& action) {
  std::string messages = messagesDuring(action);
  EXPECT_GE(launchesFusedIn(messages, forcedBackend()), fewest) << messages.substr(0, 4000);
  for (const char* failure : {"could not be built", "refused its fused kernel"}) {
    if (const auto at = messages.find(failure); at != std::string::npos) ADD_FAILURE() << messages.substr(at, 4000);
  }
  return messages;
}

}  // namespace reprise::test
