// What the compile service and `reprise prepare` say to each other, and keep in the disk cache.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/programs/compile_service.hpp"
#include "runtime/programs/encoding.hpp"
#include "support/hash.hpp"

namespace reprise::runtime {

struct CompileJob {
  std::string loader;
  std::string device;  // Its Capabilities::identity.
  std::string source;  // Or what a job of another kind asks.
  std::string options;
  std::vector<WarmUp> warmUps;
  JobKind kind = JobKind::Binary;
  std::string extra{};  // What may differ between two jobs with the same result.

  [[nodiscard]] Digest key() const;

  [[nodiscard]] std::optional<std::string> findBinary() const;
  // A failure may be the machine's, such as a full disk, so it is kept for an hour. Only the holder of the job's lock
  // may ask: to others, a compiler that still runs looks like one that died.
  [[nodiscard]] std::optional<JobResult> findFailure() const;
  // A compiler that dies after its application has gone can record nothing, so each one records its start.
  void recordStart() const;
  void record(const JobResult& result) const;
};

auto fieldsOf(MaybeConst<WarmUp> auto& launch) { return std::tie(launch.kernel, launch.groupSize, launch.groups); }
auto fieldsOf(MaybeConst<JobResult> auto& result) { return std::tie(result.status, result.text); }
auto fieldsOf(MaybeConst<CompileJob> auto& job) {
  return std::tie(job.loader, job.device, job.source, job.options, job.warmUps, job.kind, job.extra);
}

}  // namespace reprise::runtime
