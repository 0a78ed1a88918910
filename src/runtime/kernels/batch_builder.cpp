#include "runtime/kernels/batch_builder.hpp"

#include <algorithm>
#include <cstring>

#include "executor/executable.hpp"

namespace reprise::runtime {

void BatchBuilder::clear() {
  batch.launches.clear();
  batch.arguments.clear();
  batch.buffers.clear();
  batch.svmPointers.clear();
  batch.opaques.clear();
  batch.loop = {};
}

std::uint32_t BatchBuilder::indexOf(cl_mem buffer) {
  const std::size_t index = std::ranges::find(batch.buffers, buffer) - batch.buffers.begin();
  if (index == batch.buffers.size()) batch.buffers.push_back(buffer);
  return index;
}

void BatchBuilder::addSvmPointer(void* address) {
  if (address != nullptr && std::ranges::count(batch.svmPointers, address) == 0) batch.svmPointers.push_back(address);
}

std::uint64_t BatchBuilder::bufferField(const Argument& argument) {
  if (argument.kind == Argument::Kind::Svm) {
    addSvmPointer(argument.address());
    return argument.value;
  }
  if (argument.kind == Argument::Kind::Null || argument.value == 0) return 0;
  return executor::Batch::bufferField(indexOf(static_cast<cl_mem>(argument.address())));
}

bool BatchBuilder::add(const executor::Executable& executable, std::uint32_t entry, const LaunchView& launch) {
  const auto& member = executable.blueprint().entries[entry];
  const auto start = batch.arguments.size();
  const auto buffersBefore = batch.buffers.size();
  batch.arguments.resize(start + member.entry->argumentBytes);
  std::uint64_t localBytes = member.entry->staticLocalBytes;
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const auto& parameter = member.entry->parameters[i];
    const auto& argument = launch.arguments[i];
    const auto* bytes = static_cast<const std::byte*>(argument.bytes(launch.wide));
    auto* const field = batch.arguments.data() + start + parameter.offset;
    const auto put = [&](auto value) { std::memcpy(field, &value, sizeof(value)); };
    if (parameter.kind == ParameterKind::Buffer) {
      put(bufferField(argument));
    } else if (parameter.kind == ParameterKind::Local) {
      localBytes = executor::roundUp(localBytes, executor::kLocalAlignment);
      put(static_cast<std::uint32_t>(localBytes));
      localBytes += std::min<std::uint64_t>(argument.value, ~0U);
    } else if (parameter.kind == ParameterKind::Opaque) {
      put(parameter.opaqueSlot);
      batch.opaques.resize(member.module->opaqueTypes.size());
      batch.opaques[parameter.opaqueSlot].value.assign(bytes, bytes + argument.size);
    } else {
      std::memcpy(field, bytes, std::min(argument.size, parameter.size));
    }
  }
  if (batch.buffers.size() > executable.maxBuffers() || localBytes > executable.maxLocalBytes()) {
    batch.arguments.resize(start);
    batch.buffers.resize(buffersBefore);
    return false;
  }
  for (const auto& [name, value] : launch.execInfo) {
    for (std::size_t at = 0; name == CL_KERNEL_EXEC_INFO_SVM_PTRS && at < value.size(); at += sizeof(void*)) {
      addSvmPointer(*reinterpret_cast<void* const*>(value.data() + at));
    }
  }
  batch.launches.push_back(
      {entry, *launch.range, static_cast<std::uint32_t>(localBytes), static_cast<std::uint32_t>(start)});
  return true;
}

}  // namespace reprise::runtime
