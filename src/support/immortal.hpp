#pragma once

namespace reprise {

// The process's one T. It is never destroyed, since drivers' threads and exit handlers call the layer to the very end.
template <class T>
T& immortal() {
  // Out of line, so that the rest is small enough to inline.
  static auto* const kInstance = []() __attribute__((cold, noinline)) { return new T(); }();
  return *kInstance;
}

}  // namespace reprise
