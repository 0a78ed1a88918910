#include "runtime/kernels/arguments.hpp"

#include "runtime/objects/memory.hpp"

namespace reprise::runtime {

Argument classifyArgument(std::size_t size, const void* value) {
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

cl_int passAddress(cl_kernel kernel, cl_uint index, const Argument& argument) {
  const auto set =
      argument.kind == Argument::Kind::Usm ? setUsmArgument.load() : driver::api().clSetKernelArgSVMPointer;
  return set(kernel, index, argument.address());
}

cl_int passArgument(cl_kernel kernel, cl_uint index, const graph::Arguments& arguments) {
  const auto& argument = arguments.list[index];
  if (argument.isAddress()) return passAddress(kernel, index, argument);
  if (argument.kind == Argument::Kind::Null)
    return driver::api().clSetKernelArg(kernel, index, argument.value, nullptr);
  return driver::api().clSetKernelArg(kernel, index, argument.size, arguments.bytesOf(argument));
}

}  // namespace reprise::runtime
