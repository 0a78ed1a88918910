#include "runtime/programs/compile_job.hpp"

#include <chrono>
#include <ctime>

#include "support/disk_cache.hpp"

namespace reprise::runtime {
namespace {

constexpr std::chrono::seconds kFailureLifetime = std::chrono::hours(1);
// One that did not end may have been killed from outside, with its container for example.
constexpr unsigned kMostUnfinishedStarts = 3;

struct JobHistory {
  unsigned unfinishedStarts = 0;
  JobResult failure;
};

// A higher time limit deserves a new try.
Digest historyKey(const CompileJob& job) {
  return digest({"job history", job.key().hex(), std::to_string(settings().compileSeconds)});
}

JobHistory historyOf(const CompileJob& job) {
  const auto entry = diskCache().find(historyKey(job));
  if (!entry) return {};
  std::time_t written = 0;
  JobHistory history;
  Reader(*entry).decode(written, history.unfinishedStarts, history.failure);
  return std::abs(std::time(nullptr) - written) < kFailureLifetime.count() ? history : JobHistory();
}

void storeHistory(const CompileJob& job, const JobHistory& history) {
  diskCache().store(historyKey(job), Writer::encode(std::time(nullptr), history.unfinishedStarts, history.failure));
}

}  // namespace

Digest CompileJob::key() const { return digest({"job", device, source, options, Writer::encode(warmUps, kind)}); }

std::optional<std::string> CompileJob::findBinary() const { return diskCache().find(key()); }

std::optional<JobResult> CompileJob::findFailure() const {
  const auto history = historyOf(*this);
  if (history.failure.status != CL_SUCCESS) return history.failure;
  if (history.unfinishedStarts < kMostUnfinishedStarts) return std::nullopt;
  return JobResult{CL_COMPILER_NOT_AVAILABLE,
                   "the driver's compiler was started for it several times, and never ended"};
}

void CompileJob::recordStart() const { storeHistory(*this, {historyOf(*this).unfinishedStarts + 1, {}}); }

void CompileJob::record(const JobResult& result) const {
  const bool built = result.status == CL_SUCCESS;
  if (built) diskCache().store(key(), result.text);
  storeHistory(*this, {0, built ? JobResult() : result});
}

}  // namespace reprise::runtime
