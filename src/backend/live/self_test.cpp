#include "backend/live/self_test.hpp"

#include <numeric>

#include "driver/calls.hpp"
#include "driver/capabilities.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "support/disk_cache.hpp"

namespace reprise::backend::live {
namespace {

constexpr std::string_view kPassed = "passed";
constexpr std::uint32_t kRounds = 32;
// Enough for several work-groups to share a copy.
constexpr std::size_t kWords = kLargestTransfer / 2 / sizeof(cl_uint);

graph::Buffer newBuffer(cl_context context) {
  cl_int status = CL_SUCCESS;
  auto* const handle =
      driver::api().clCreateBuffer(context, CL_MEM_READ_WRITE, kWords * sizeof(cl_uint), nullptr, &status);
  driver::check(status, "clCreateBuffer");
  runtime::Memory::track(handle);
  return {handle, runtime::Memory::registry().release(handle)};
}

// Each round writes, copies and reads new words, and every fourth has the driver look at them too.
bool echoes(cl_context context, cl_device_id device, const std::shared_ptr<Program>& program, Ring& ring) {
  const auto queue = driver::createQueue(context, device);
  const auto first = newBuffer(context), second = newBuffer(context);
  const auto run = [&](graph::Node node) {
    const auto owner = std::make_shared<const graph::Node>(std::move(node));
    std::uint64_t number = 0;
    while (!ring.isBroken() && (number = ring.push(program, {owner.get(), owner, {}, nullptr})) == 0) {
      ring.waitFor(ring.appended());
    }
    return number;
  };
  for (std::uint32_t round = 0; round < kRounds; ++round) {
    std::vector<cl_uint> given(round % 2 == 0 ? kWords : 1 + round), seen(given.size());
    std::iota(given.begin(), given.end(), round << 24);
    const auto bytes = given.size() * sizeof(cl_uint);
    run(graph::Transfer{false, first, 0, bytes, reinterpret_cast<std::byte*>(given.data()), nullptr});
    run(graph::Copy{first, second, 0, 0, bytes});
    if (round % 4 == 3) {
      ring.waitFor(ring.stop());
      driver::download(queue.get(), second.handle, 0, std::as_writable_bytes(std::span(seen)));
    } else {
      ring.waitFor(run(graph::Transfer{true, second, 0, bytes, reinterpret_cast<std::byte*>(seen.data()), nullptr}));
    }
    if (ring.isBroken()) throw driver::Error(CL_OUT_OF_RESOURCES, ring.whyBroken());
    if (seen != given) return false;
  }
  return true;
}

}  // namespace

void requireSelfTestPass(cl_context context, cl_device_id device, const std::shared_ptr<Program>& program, Ring& ring) {
  const auto key = digest({"live self-test", driver::capabilities(device).identity, runtime::compilerStamp()});
  auto answer = diskCache().find(key);
  if (!answer) diskCache().store(key, *(answer = echoes(context, device, program, ring) ? kPassed : "failed"));
  driver::require(answer == kPassed, CL_OUT_OF_RESOURCES, "the device has failed the live kernel's self-test");
}

}  // namespace reprise::backend::live
