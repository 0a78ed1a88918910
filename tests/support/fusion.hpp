// Whether loops are fused, as the layer's messages tell it. These need REPRISE_LOG=debug.
#pragma once

#include <chrono>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>

#include "tests/support/process.hpp"

namespace reprise::test {

inline bool ranWithDebugLog() { return rerunWith({"REPRISE_LOG=debug"}).has_value(); }

inline std::size_t launchesFusedIn(const std::string& messages) {
  std::size_t launches = 0;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    const auto end = line.find(" launches fused at ");
    if (end != std::string::npos) launches += std::stoul(line.substr(line.rfind(' ', end - 1)));
  }
  return launches;
}

inline std::size_t launchesFusedDuring(const std::function<void()>& action) {
  return launchesFusedIn(messagesDuring(action));
}

// Gives the background compiler time. Returns the messages, once they are as wanted.
inline std::string repeatUntil(const std::function<bool(const std::string&)>& wanted,
                               const std::function<void()>& action) {
  using namespace std::chrono_literals;
  std::string messages;
  for (const auto end = std::chrono::steady_clock::now() + 200s; std::chrono::steady_clock::now() < end;) {
    messages += messagesDuring([&] {
      std::this_thread::sleep_for(50ms);
      action();
    });
    if (wanted(messages)) return messages;
  }
  throw std::runtime_error("the layer has only said: " + messages.substr(0, 4000));
}

inline void repeatUntilFused(const std::function<void()>& action) {
  repeatUntil([](const std::string& messages) { return launchesFusedIn(messages) != 0; }, action);
}

}  // namespace reprise::test
