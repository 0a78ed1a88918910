#include "capture/command_buffers/repetition.hpp"

#include <set>

#include "capture/command_buffers/memory_checks.hpp"
#include "capture/launch.hpp"
#include "runtime/objects/memory.hpp"

namespace reprise::capture {
namespace {

// A null buffer looks like eight bytes of 0, but only a pointer may be given no value at all.
bool takesPointer(graph::Launch launch, cl_uint index) {
  try {
    setArgument(launch, index, sizeof(cl_mem), nullptr);
    return true;
  } catch (const driver::Error&) {
    return false;
  }
}

void checkCounter(const graph::Launch& launch, cl_uint index) {
  require(index < launch.arguments.list.size(), CL_INVALID_ARG_INDEX, "a counter's kernel has no such argument");
  const graph::Argument& argument = launch.arguments.list[index];
  const auto* entry = launch.kernel->kernel->entry();
  bool isNumber = argument.kind == graph::Argument::Kind::Value || argument.kind == graph::Argument::Kind::Wide;
  if (entry != nullptr) {
    isNumber = entry->parameters[index].kind == ParameterKind::Value;
  } else if (isNumber && argument.size == sizeof(cl_mem) && argument.value == 0) {
    isNumber = !takesPointer(launch, index);
  }
  require(isNumber, CL_INVALID_ARG_VALUE, "a counter's argument is not a number");
  require(argument.size == 4 || argument.size == 8, CL_INVALID_ARG_SIZE, "a counter has neither 4 nor 8 bytes");
}

}  // namespace

graph::Repetition repetitionOf(const cl_loop_config_reprise& config, const CommandBuffer& buffer,
                               const Sequence& sequence) {
  graph::Repetition made;
  const auto hold = [](cl_mem handle) {
    const auto* memory = runtime::Memory::find(handle);
    require(memory != nullptr && memory->isBuffer(), CL_INVALID_MEM_OBJECT, "a loop's flag and swaps must be buffers");
    return recorded(handle);
  };

  if (config.until_buffer != nullptr) {
    made.flag = hold(config.until_buffer);
    CheckedBuffer(buffer.target(), config.until_buffer).requireRange(config.until_offset, sizeof(cl_uint));
    require(config.until_offset % sizeof(cl_uint) == 0, CL_INVALID_VALUE, "the flag is not aligned to 4 bytes");
    require((memoryInfo<cl_mem_flags>(config.until_buffer, CL_MEM_FLAGS) &
             (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0,
            CL_INVALID_VALUE, "the host may not read the flag's buffer");
    made.flagOffset = config.until_offset;
  }
  for (const auto& counter : countedList(config.counters, config.num_counters)) {
    const auto position = buffer.ownDispatch(counter.command).position;
    checkCounter(std::get<graph::Launch>(*sequence.nodes[position]), counter.arg_index);
    made.counters.push_back({position, counter.arg_index});
  }
  std::set<cl_mem> swapped;
  for (const auto& swap : countedList(config.swaps, config.num_swaps)) {
    constexpr cl_mem_flags kAccess = CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    const std::array pair{hold(swap.first), hold(swap.second)};
    const auto differences = (pair[0].memory->flags() ^ pair[1].memory->flags()) & kAccess;
    const CheckedBuffer first(buffer.target(), swap.first), second(buffer.target(), swap.second);
    require(first.size == second.size && differences == 0, CL_INVALID_VALUE,
            "swapped buffers differ in size or access");
    require(swapped.insert(swap.first).second && swapped.insert(swap.second).second, CL_INVALID_VALUE,
            "a buffer is swapped twice");
    made.swaps.push_back(pair);
  }
  return made;
}

}  // namespace reprise::capture
