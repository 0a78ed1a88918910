// The launches at the end of the ring that depend on none of each other, and so can run side by side on work-groups of
// their own. The application's thread pays for this, so it goes by whole buffers. One thread at a time uses it.
#pragma once

#include "backend/regions.hpp"

namespace reprise::backend::live {

class Company {
 public:
  Company(const executor::ExecutorLayout& layout, std::uint32_t groups);

  // A launch, as its placement has it.
  struct Candidate {
    std::uint32_t entry = 0;
    std::uint32_t members = 1;        // If it runs by itself,
    std::uint32_t membersBeside = 1;  // and if it runs beside others.
    float nanoseconds = 0;            // 0 if that is not known.
  };
  // Returns whether it has joined. Otherwise it has begun a new company.
  bool join(const graph::Launch& launch, const Candidate& candidate);
  // The next launch must wait for all before it.
  void close() { width_ = 0; }

 private:
  struct Use {
    std::uint32_t parameter = 0;
    bool writes = false;
  };

  const executor::ExecutorLayout& layout_;
  const std::uint32_t groups_;
  std::vector<std::vector<Use>> uses_;  // By entry.
  graph::Regions regions_;
  std::uint32_t width_ = 0;  // Work-groups.
  bool isOnGrid_ = false;    // It has a grid barrier anyway, or is long enough to repay one.
};

}  // namespace reprise::backend::live
