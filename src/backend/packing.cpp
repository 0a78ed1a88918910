#include "backend/packing.hpp"

#include <algorithm>

#include "runtime/kernels/kernel.hpp"

namespace reprise::backend {
namespace {

class Packer {
 public:
  Packer(const graph::Run& run, const Fusion& fusion, const executor::ExecutorLayout& layout)
      : run_(run), fusion_(fusion), layout_(layout) {}

  executor::Batch pack() && {
    if (run_.repetition != nullptr) addLoopBuffers(*run_.repetition);
    const auto count = std::min<std::uint64_t>(run_.body.size(), run_.size());
    while (batch_.launches.size() < count && add(run_.begin + batch_.launches.size())) continue;
    if (batch_.launches.size() < run_.body.size()) {
      batch_.loop = {};
      return std::move(batch_);
    }
    batch_.loop.first = run_.firstIteration();
    batch_.loop.iterations = run_.size() / run_.body.size();
    batch_.loop.moreLaunches = run_.size() % run_.body.size();
    if (run_.repetition != nullptr) addCounters(*run_.repetition);
    addSteps();
    return std::move(batch_);
  }

 private:
  std::uint32_t indexOf(cl_mem buffer) {
    const std::size_t index = std::ranges::find(batch_.buffers, buffer) - batch_.buffers.begin();
    if (index == batch_.buffers.size()) batch_.buffers.push_back(buffer);
    return index;
  }

  // An odd first iteration has the buffers swapped. They take the same places, so that the shape stays the same.
  void addLoopBuffers(const graph::Repetition& repetition) {
    const bool odd = run_.firstIteration() % 2 != 0;
    for (const auto& pair : repetition.swaps) {
      batch_.loop.swaps.push_back({indexOf(pair[odd].handle), indexOf(pair[!odd].handle)});
    }
    if (repetition.flag.handle != nullptr) batch_.loop.until = {indexOf(repetition.flag.handle), repetition.flagOffset};
  }

  void addCounters(const graph::Repetition& repetition) {
    for (const auto& [position, argument] : repetition.counters) {
      const auto& parameter = layout_.entries[batch_.launches[position].entry].entry->parameters[argument];
      batch_.loop.counters.push_back({static_cast<std::uint32_t>(position), parameter.offset, parameter.size});
    }
  }

  // A field has the size 0 unless it holds just the argument's bytes.
  void addSteps() {
    for (const auto& [position, argument, amount] : run_.steps) {
      const auto& parameter = layout_.entries[batch_.launches[position].entry].entry->parameters[argument];
      const auto given = std::get<graph::Launch>(*run_.body[position]).arguments.list[argument].size;
      const auto size = parameter.kind == ParameterKind::Value && parameter.size == given ? given : 0;
      batch_.loop.steps.push_back({{static_cast<std::uint32_t>(position), parameter.offset, size}, amount});
    }
  }

  static void addPointer(std::vector<void*>& pointers, void* address) {
    if (address != nullptr && std::ranges::count(pointers, address) == 0) pointers.push_back(address);
  }

  std::uint64_t pointerField(const graph::Argument& argument) {
    using Kind = graph::Argument::Kind;
    if (argument.isAddress()) {
      addPointer(argument.kind == Kind::Svm ? batch_.svmPointers : batch_.usmPointers, argument.address());
      return argument.value;
    }
    if (argument.kind == Kind::Null || argument.value == 0) return 0;
    return executor::Batch::bufferField(indexOf(static_cast<cl_mem>(argument.address())));
  }

  bool add(std::uint64_t command) {
    const auto changed = run_.changed(command);
    const auto& node = changed ? *changed : run_.recorded(command);
    const auto* launch = std::get_if<graph::Launch>(&node);
    if (launch == nullptr) return add(*asWordLaunch(node));
    batch_.variables = launch->kernel->variables;
    if (launch->defaultQueue != nullptr) batch_.defaultQueue = reinterpret_cast<std::uintptr_t>(launch->defaultQueue);
    return add(*launch);
  }

  bool add(const graph::Launch& launch) {
    const auto entry = fusion_.find(launch.function)->entry;
    const auto& member = layout_.entries[entry];
    const auto start = static_cast<std::uint32_t>(batch_.arguments.size());
    const auto buffersBefore = batch_.buffers.size();
    batch_.arguments.resize(start + member.entry->argumentBytes);

    const auto special = [&](std::size_t index, std::byte* field) {
      const auto& parameter = member.entry->parameters[index];
      const auto& argument = launch.arguments.list[index];
      const auto put = [&](auto value) { std::memcpy(field, &value, sizeof(value)); };
      if (parameter.kind == ParameterKind::Buffer) return put(pointerField(argument));
      put(parameter.opaqueSlot);
      const auto* bytes = static_cast<const std::byte*>(launch.arguments.bytesOf(argument));
      batch_.opaques.resize(member.module->opaqueTypes.size());
      batch_.opaques[parameter.opaqueSlot].value.assign(bytes, bytes + argument.size);
    };
    const auto localBytes = writeArguments(*member.entry, launch.arguments, batch_.arguments.data() + start, special);
    if (batch_.buffers.size() > layout_.bufferCount || localBytes > layout_.launchLocalBytes()) {
      batch_.arguments.resize(start);
      batch_.buffers.resize(std::min<std::size_t>(buffersBefore, layout_.bufferCount));
      return false;
    }

    for (const auto& [name, value] : launch.arguments.execInfo) {
      for (std::size_t at = 0; name == CL_KERNEL_EXEC_INFO_SVM_PTRS && at < value.size(); at += sizeof(void*)) {
        addPointer(batch_.svmPointers, *reinterpret_cast<void* const*>(value.data() + at));
      }
    }
    batch_.launches.push_back({entry, launch.range, static_cast<std::uint32_t>(localBytes), start});
    return true;
  }

  const graph::Run& run_;
  const Fusion& fusion_;
  const executor::ExecutorLayout& layout_;
  executor::Batch batch_;
};

}  // namespace

executor::Batch pack(const graph::Run& run, const Fusion& fusion, const executor::ExecutorLayout& layout) {
  return Packer(run, fusion, layout).pack();
}

}  // namespace reprise::backend
