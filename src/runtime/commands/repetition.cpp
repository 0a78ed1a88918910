#include "runtime/commands/repetition.hpp"

#include <set>

#include "runtime/commands/command_buffer.hpp"
#include "runtime/commands/memory_checks.hpp"

namespace reprise::runtime::commands {
namespace {

// A null buffer looks like eight bytes of 0, but only a pointer may be given no value at all.
bool takesPointer(Launch launch, cl_uint index) {
  try {
    launch.setArgument(index, sizeof(cl_mem), nullptr);
    return true;
  } catch (const driver::Error&) {
    return false;
  }
}

std::uint32_t counterSize(const Launch& launch, cl_uint index) {
  require(index < launch.arguments().list.size(), CL_INVALID_ARG_INDEX, "a counter's kernel has no such argument");
  const Argument& argument = launch.arguments().list[index];
  const auto* entry = launch.kernel().entry();
  bool isNumber = argument.kind == Argument::Kind::Value || argument.kind == Argument::Kind::Wide;
  if (entry != nullptr) {
    isNumber = entry->parameters[index].kind == ParameterKind::Value;
  } else if (isNumber && argument.size == sizeof(cl_mem) && argument.value == 0) {
    isNumber = !takesPointer(launch, index);
  }
  require(isNumber, CL_INVALID_ARG_VALUE, "a counter's argument is not a number");
  require(argument.size == 4 || argument.size == 8, CL_INVALID_ARG_SIZE, "a counter has neither 4 nor 8 bytes");
  return argument.size;
}

}  // namespace

Repetition Repetition::of(const cl_loop_config_reprise& config, const CommandBuffer& buffer, const Sequence& sequence) {
  Repetition made;
  const auto hold = [&](cl_mem handle) -> const Memory& {
    auto* const memory = Memory::find(handle);
    require(memory != nullptr && memory->isBuffer(), CL_INVALID_MEM_OBJECT, "a loop's flag and swaps must be buffers");
    made.held.push_back(share(*memory));
    return *memory;
  };

  made.iterations = config.max_iterations;
  if (config.until_buffer != nullptr) {
    hold(config.until_buffer);
    CheckedBuffer(buffer.target(), config.until_buffer).requireRange(config.until_offset, sizeof(cl_uint));
    require(config.until_offset % sizeof(cl_uint) == 0, CL_INVALID_VALUE, "the flag is not aligned to 4 bytes");
    require((memoryInfo<cl_mem_flags>(config.until_buffer, CL_MEM_FLAGS) &
             (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0,
            CL_INVALID_VALUE, "the host may not read the flag's buffer");
    made.flag = config.until_buffer;
    made.flagOffset = config.until_offset;
  }
  for (const auto& counter : countedList(config.counters, config.num_counters)) {
    const auto position = buffer.ownDispatch(counter.command).position;
    const auto size = counterSize(std::get<Launch>(*sequence.commands[position]), counter.arg_index);
    made.counters.push_back({position, counter.arg_index, size});
  }
  std::set<cl_mem> swapped;
  for (const auto& swap : countedList(config.swaps, config.num_swaps)) {
    constexpr cl_mem_flags kAccess = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    const auto differences = (hold(swap.first).flags() ^ hold(swap.second).flags()) & kAccess;
    const CheckedBuffer first(buffer.target(), swap.first), second(buffer.target(), swap.second);
    require(first.size == second.size && differences == 0, CL_INVALID_VALUE,
            "swapped buffers differ in size or access");
    require(swapped.insert(swap.first).second && swapped.insert(swap.second).second, CL_INVALID_VALUE,
            "a buffer is swapped twice");
    made.swaps.push_back({swap.first, swap.second});
  }
  return made;
}

cl_mem Repetition::partnerOf(cl_mem buffer) const {
  for (const auto& [first, second] : swaps) {
    if (buffer == first) return second;
    if (buffer == second) return first;
  }
  return buffer;
}

}  // namespace reprise::runtime::commands
