#include "layer/driver_functions.hpp"

#include <algorithm>
#include <atomic>
#include <string>
#include <tuple>
#include <utility>

#include "capture/queue.hpp"
#include "driver/extension_functions.hpp"
#include "layer/guard.hpp"
#include "layer/queue.hpp"
#include "runtime/exit.hpp"
#include "runtime/objects/memory.hpp"
#include "support/log.hpp"
#include "support/report/records.hpp"

namespace reprise::layer {
namespace {

using driver::kExtensionFunctions;
using Role = driver::ExtensionFunction::Role;
using Word = std::uintptr_t;

std::array<std::atomic<void*>, kExtensionFunctions.size()> wrappedAddresses{};

template <std::size_t>
using WordAt = Word;

template <std::size_t Index, class = std::make_index_sequence<kExtensionFunctions[Index].parameters>>
struct Wrapper;

// Each parameter takes one register or stack slot whatever its type, and so does the result.
template <std::size_t Index, std::size_t... Places>
struct Wrapper<Index, std::index_sequence<Places...>> {
  using Words = std::array<Word, sizeof...(Places)>;
  static constexpr auto kFunction = kExtensionFunctions[Index];

  static Word inDriver(const Words& words) {
    return std::apply(reinterpret_cast<Word(CL_API_CALL*)(WordAt<Places>...)>(wrappedAddresses[Index].load()), words);
  }

  static cl_int enqueue(Words words) {
    constexpr auto kLast = sizeof...(Places) - 1;
    using Manner = capture::Queue::Manner;
    const bool blocks = kFunction.role == Role::HostCommand && static_cast<cl_bool>(words[1]) != CL_FALSE;
    const runtime::WaitList waits{static_cast<cl_uint>(words[kLast - 2]),
                                  reinterpret_cast<const cl_event*>(words[kLast - 1])};
    const runtime::Waiting waiting;
    return capture::Queue::of(reinterpret_cast<cl_command_queue>(words[0]))
        .pass(blocks ? Manner::BlockingWrite : Manner::NonBlocking, waits, reinterpret_cast<cl_event*>(words[kLast]),
              [&](cl_uint count, const cl_event* events) {
                words[kLast - 2] = count;
                words[kLast - 1] = reinterpret_cast<Word>(events);
                return static_cast<cl_int>(inDriver(words));
              });
  }

  static Word CL_API_CALL call(WordAt<Places>... given) {
    const Words words{given...};
    const char* const name = kFunction.name.data();
    if constexpr (kFunction.role == Role::Creation) {
      const Word memory = inDriver(words);
      if (memory != 0) guard(name, [&] { runtime::Memory::track(reinterpret_cast<cl_mem>(memory)); });
      return memory;
    } else if constexpr (kFunction.role == Role::UsmArgument) {
      return guard(name, [&] {
        return runtime::Kernel::of(reinterpret_cast<cl_kernel>(words[0]))
            .setAddress(static_cast<cl_uint>(words[1]), graph::Argument::Kind::Usm, reinterpret_cast<void*>(words[2]));
      });
    } else if constexpr (kFunction.role == Role::BlockingRelease) {
      guard(name, [] {
        for (const auto& queue : capture::Queue::registry().all()) queue->awaitUnhindered();
      });
      return inDriver(words);
    } else {
      return guard(name, [&] { return enqueue(words); });
    }
  }
};

template <std::size_t... Indices>
void* wrapperAt(std::size_t index, std::index_sequence<Indices...> /*all*/) {
  return std::array{reinterpret_cast<void*>(Wrapper<Indices>::call)...}.at(index);
}

// Null if the signature is unknown, or if another driver's function has the wrapper.
void* wrap(std::string_view name, void* address) {
  const auto* const known = std::ranges::find(kExtensionFunctions, name, &driver::ExtensionFunction::name);
  if (known == kExtensionFunctions.end()) return nullptr;
  const std::size_t index = known - kExtensionFunctions.begin();
  void* wrapped = nullptr;
  if (!wrappedAddresses[index].compare_exchange_strong(wrapped, address) && wrapped != address) return nullptr;
  if (known->role == Role::UsmArgument) runtime::setUsmArgument = reinterpret_cast<runtime::SetUsmArgument>(address);
  return wrapperAt(index, std::make_index_sequence<kExtensionFunctions.size()>());
}

}  // namespace

void* handOutDriverFunction(const char* name, void* address) {
  if (address == nullptr) return nullptr;
  const std::string_view text = name;
  if (text == "clCreateCommandQueueWithPropertiesKHR") return queueCreationWithProperties();
  if (void* const wrapper = wrap(text, address)) return wrapper;

  // Such a function could be given one of the layer's events, so there must be none from now on.
  constexpr std::array kTouchHeldState{"clEnqueue",     "clCommand",    "clSetKernel", "clCreateBuffer",
                                       "clCreateImage", "clCreateFrom", "clImport"};
  if (std::ranges::any_of(kTouchHeldState, [&](const char* start) { return text.starts_with(start); })) {
    guard("clGetExtensionFunctionAddress", [&] {
      if (runtime::driverIsCalledDirectly) return;
      const auto reason =
          "the application has asked for " + std::string(text) + ", which calls the driver past the layer";
      log(LogLevel::Info, "loops run unfused: " + reason);
      observe::noteNoFusion(reason);
      capture::Queue::stopHoldingBack();
    });
  }
  return address;
}

}  // namespace reprise::layer
