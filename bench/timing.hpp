// How both the OpenCL and the CUDA program time a job and report it to run.py. This is C++17, for nvcc.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// A case's name and its parameters, such as "burst:100000".
class Job {
 public:
  explicit Job(const std::string& text) : text_(text) {
    std::istringstream stream(text);
    for (std::string field; std::getline(stream, field, ':');) fields_.push_back(field);
  }

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::string& word(std::size_t index) const {
    if (index >= fields_.size()) throw std::runtime_error("too few parameters in " + text_);
    return fields_[index];
  }
  [[nodiscard]] std::uint32_t number(std::size_t index) const { return std::stoul(word(index)); }

 private:
  std::string text_;
  std::vector<std::string> fields_;
};

struct Trial {
  std::function<void()> reset;   // Puts the input in place. Not timed.
  std::function<void()> submit;  // Timed, with the wait that follows it.
  std::function<bool()> right;   // Called after every run. Not timed.
};

// A device, and the state of the measurement. A program's arguments are SETTLE_SECONDS RUNS JOB...
class Session {
 public:
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  // Adds work that only a first run pays for, such as a build, to the cold time.
  void setUp(const std::function<void()>& work) {
    const Stopwatch watch;
    work();
    setUpSeconds_ += watch.seconds();
  }

  // The cold time is the set-up and the first run. The warm time is the median of the runs that follow the settling
  // time, in which clocks rise and background compiles end. Short jobs get more runs than were asked for.
  void measure(const Trial& trial) {
    std::vector<Run> runs{runOnce(trial)};
    const double cold = setUpSeconds_ + runs[0].total;
    setUpSeconds_ = 0;
    std::printf("first %.9f\n", runs[0].total);
    if (runs_ > 0) {
      for (const Stopwatch settling; settling.seconds() < settleSeconds_;) runOnce(trial);
      runs.clear();
      for (const Stopwatch timing; runs.size() < runs_ || (timing.seconds() < 0.1 && runs.size() < 100);) {
        runs.push_back(runOnce(trial));
      }
    }
    std::sort(runs.begin(), runs.end(), [](const Run& a, const Run& b) { return a.total < b.total; });
    const Run& median = runs[runs.size() / 2];
    std::printf("result %s %.9f %.9f %.9f %s\n", job_.c_str(), cold, median.total, median.submit, deviceName().c_str());
    std::fflush(stdout);
  }

 protected:
  Session(double settleSeconds, std::size_t runs) : settleSeconds_(settleSeconds), runs_(runs) {}

  virtual void finish() = 0;
  [[nodiscard]] virtual std::string deviceName() const = 0;

 private:
  template <class Device>
  friend int runJobs(int argc, char** argv);

  struct Run {
    double submit;
    double total;
  };

  Run runOnce(const Trial& trial) {
    trial.reset();
    finish();
    const Stopwatch watch;
    trial.submit();
    const double submitted = watch.seconds();
    finish();
    const Run run{submitted, watch.seconds()};
    if (!trial.right()) throw std::runtime_error("wrong result");
    return run;
  }

  double settleSeconds_;
  std::size_t runs_;
  double setUpSeconds_ = 0;
  std::string job_;
};

// A static Cases object adds its file's cases to the program.
template <class Device>
struct Cases {
  using Table = std::map<std::string, void (*)(Device&, const Job&)>;

  static Table& all() {
    static Table table;
    return table;
  }
  Cases(std::initializer_list<typename Table::value_type> cases) { all().insert(cases); }
};

template <class Device>
int runJobs(int argc, char** argv) {
  try {
    if (argc < 4) throw std::runtime_error("arguments: SETTLE_SECONDS RUNS JOB...");
    Device device(std::stod(argv[1]), std::stoul(argv[2]));
    for (int i = 3; i < argc; ++i) {
      const Job job(argv[i]);
      const auto found = Cases<Device>::all().find(job.word(0));
      if (found == Cases<Device>::all().end()) throw std::runtime_error("no case is named " + job.word(0));
      static_cast<Session&>(device).job_ = job.text();
      found->second(device, job);
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace bench
