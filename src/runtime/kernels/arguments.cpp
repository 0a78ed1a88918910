#include "runtime/kernels/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/objects/memory.hpp"

namespace reprise::runtime {

cl_int Argument::passTo(cl_kernel kernel, cl_uint index, const std::byte* wide) const {
  const auto& driver = driver::api();
  if (kind == Kind::Svm) return driver.clSetKernelArgSVMPointer(kernel, index, address());
  if (kind == Kind::Null) return driver.clSetKernelArg(kernel, index, value, nullptr);
  return driver.clSetKernelArg(kernel, index, size, bytes(wide));
}

Argument ArgumentList::classify(std::size_t size, const void* value) {
  using Kind = Argument::Kind;
  if (value == nullptr) return {Kind::Null, 0, size};
  Argument argument{size > sizeof(Argument::value) ? Kind::Wide : Kind::Value, static_cast<std::uint32_t>(size), 0};
  if (size == sizeof(cl_uint)) {
    std::memcpy(&argument.value, value, sizeof(cl_uint));
  } else if (size == sizeof(cl_mem)) {
    std::memcpy(&argument.value, value, sizeof(cl_mem));
    if (const auto* memory = Memory::find(argument.address())) {
      argument.kind = memory->isBuffer() ? Kind::Buffer : Kind::Object;
    }
  } else if (argument.kind == Kind::Value) {
    std::memcpy(&argument.value, value, size);
  }
  return argument;
}

void ArgumentList::store(cl_uint index, Argument argument, const void* value) {
  auto& stored = list[index];
  if (argument.kind == Argument::Kind::Wide) {
    const bool fits = stored.kind == Argument::Kind::Wide && stored.size >= argument.size;
    argument.value = fits ? stored.value : wide.size();
    if (!fits) wide.resize(wide.size() + argument.size);
    std::memcpy(wide.data() + argument.value, value, argument.size);
  }
  stored = argument;
}

void ArgumentList::storeExecInfo(cl_kernel_exec_info name, std::size_t size, const void* value) {
  std::erase_if(execInfo, [&](const ExecInfo& info) { return info.name == name; });
  const auto* bytes = static_cast<const std::byte*>(value);
  if (size != 0 && bytes != nullptr) execInfo.push_back({name, {bytes, bytes + size}});
}

bool ArgumentList::isComplete() const { return std::ranges::count(list, Argument::Kind::Unset, &Argument::kind) == 0; }

}  // namespace reprise::runtime
