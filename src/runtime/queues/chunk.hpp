// Consecutive commands that the layer holds back, with all that they need. Its memory is used again and again.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/kernels/kernel.hpp"
#include "runtime/queues/event.hpp"
#include "runtime/queues/job.hpp"

namespace reprise::runtime {

struct Transfer {
  cl_mem from = nullptr;
  cl_mem to = nullptr;
  std::size_t fromOffset = 0;
  std::size_t toOffset = 0;
  std::size_t size = 0;
  void* host = nullptr;
  std::size_t patternSize = 0;
  std::array<std::byte, 128> pattern{};
};

struct Chunk {
  enum class Kind : std::uint8_t { Launch, Read, Write, Copy, Fill, Marker, Job };
  struct Command {
    Kind kind = Kind::Marker;
    std::uint32_t index = 0;  // Into `launches`, `transfers` or `jobs`.
    std::uint32_t firstWait = 0;
    std::uint32_t waitCount = 0;
    EventReference event;
  };
  struct Launch {
    const Kernel::Target* target = nullptr;
    executor::Range range;
    std::uint32_t firstArgument = 0;
    std::uint32_t argumentCount = 0;
    std::uint32_t firstWide = 0;
    std::uint32_t wideBytes = 0;
  };

  void hold(Shared& object) {
    if (object.isNewTo(id)) held.push_back(object.shared_from_this());
  }

  [[nodiscard]] LaunchView view(const Launch& launch) const {
    return {launch.target->routine.get(),
            &launch.range,
            {arguments.data() + launch.firstArgument, launch.argumentCount},
            wide.data() + launch.firstWide,
            {}};
  }
  [[nodiscard]] std::span<const EventReference> waitsOf(const Command& command) const {
    return {waits.data() + command.firstWait, command.waitCount};
  }

  // With the kernel's present arguments. Equal launches usually get one index.
  std::uint32_t addLaunch(const Kernel::Target& target, const executor::Range& range);

  // All of these limits together come to less than 16 MiB.
  [[nodiscard]] bool isFull() const {
    constexpr std::size_t kUnit = 1U << 14;
    return commands.size() >= 4 * kUnit || launches.size() >= kUnit || events >= kUnit ||
           arguments.size() >= 8 * kUnit || wide.size() >= 64 * kUnit || transfers.size() >= kUnit / 4 ||
           jobs.size() >= kUnit / 4 || waits.size() >= 4 * kUnit;
  }

  // Releases objects, which may call the application back: hold no lock.
  void clear();

  static constexpr unsigned kRecentBits = 12;
  static inline std::atomic<std::uint64_t> lastId = 0;
  std::uint64_t id = ++lastId;
  std::size_t events = 0;
  std::vector<Command> commands;
  std::vector<Launch> launches;
  std::vector<Argument> arguments;
  std::vector<std::byte> wide;
  std::vector<Transfer> transfers;
  std::vector<Job> jobs;
  std::vector<EventReference> waits;
  std::vector<std::shared_ptr<Shared>> held;
  std::array<std::uint32_t, 1U << kRecentBits> recent{};  // Indices into `launches`, by hash; they may be stale.
};

}  // namespace reprise::runtime
