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

struct JobResult {
  cl_int status = CL_SUCCESS;
  std::string text;  // The binary, or the cause of the failure.
};

struct CompileJob {
  std::string loader;
  std::string device;  // Its Capabilities::identity.
  std::string source;
  std::string options;
  std::vector<WarmUp> warmUps;
  // These two stand in place of the last three in a job that prepares a loop; see plan/preparation.hpp.
  std::string loop{};
  Digest loopsKey{};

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
  return std::tie(job.loader, job.device, job.source, job.options, job.warmUps, job.loop, job.loopsKey.low,
                  job.loopsKey.high);
}

}  // namespace reprise::runtime
