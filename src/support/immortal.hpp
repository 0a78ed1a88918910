#pragma once

namespace reprise {

// The process's one T. It is never destroyed, since drivers' threads and exit handlers call the layer to the very end.
template <class T>
T& immortal() {
  static auto* const kInstance = new T();
  return *kInstance;
}

}  // namespace reprise
