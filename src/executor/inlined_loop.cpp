#include "executor/inlined_loop.hpp"

#include <algorithm>
#include <utility>

#include "driver/calls.hpp"

namespace reprise::executor {
namespace {

// Ends a slice where the device has no clock.
constexpr std::uint64_t kMostIterations = 1U << 20;

// As in cl/inlined.cl.
constexpr std::size_t kControlLineWords = kMostNeighbours + 1;
constexpr std::size_t kFirstGroupLine = 4;
constexpr std::uint32_t kAllAreNeighbours = ~0U;

}  // namespace

std::vector<std::uint32_t> controlWords(std::uint32_t members, const std::optional<graph::Neighbours>& neighbours) {
  std::vector<std::uint32_t> words((kFirstGroupLine + 2 * std::size_t{members}) * kControlLineWords);
  for (std::size_t rank = 0; rank < members; ++rank) {
    auto* const line = &words[(kFirstGroupLine + 2 * rank + 1) * kControlLineWords];
    line[0] = neighbours ? (*neighbours)[rank].size() : kAllAreNeighbours;
    if (neighbours) std::ranges::copy((*neighbours)[rank], line + 1);
  }
  return words;
}

InlinedLoop::InlinedLoop(cl_program program, LoopShape loopShape, std::uint32_t lanes)
    : loopShape_(std::move(loopShape)), lanes_(lanes), kernel_(driver::createKernel(program, kInlinedKernel)) {}

void InlinedLoop::enqueue(const Batch& batch, std::uint32_t stride, std::uint32_t members, cl_mem control,
                          cl_command_queue queue) const {
  const auto& loop = batch.loop;
  const std::lock_guard lock(mutex_);
  std::size_t index = 0;
  const auto pass = [&](const auto& value) { driver::setArgument(kernel_.get(), index++, value); };
  pass(control);
  pass(loop.first);
  pass(std::min(loop.iterations, kMostIterations));
  pass(stride);
  pass(loop.until ? loop.until->offset : 0);
  std::ranges::for_each(batch.buffers, pass);
  std::ranges::for_each(loopShape_.values(batch), pass);
  const std::size_t items = members * lanes_;
  driver::check(
      driver::api().clEnqueueNDRangeKernel(queue, kernel_.get(), 1, nullptr, &items, &lanes_, 0, nullptr, nullptr),
      "clEnqueueNDRangeKernel");
}

}  // namespace reprise::executor
