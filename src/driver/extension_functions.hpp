// Drivers' extension functions whose signatures are known. All of their parameters are integers or pointers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace reprise::driver {

// As CL_KERNEL_EXEC_INFO_SVM_PTRS, for unified shared memory.
constexpr unsigned kExecInfoUsmPointers = 0x4203;
// Whether a kernel may reach host, device and shared allocations that are not its arguments.
constexpr std::array kExecInfoIndirectUsmAccess{0x4200U, 0x4201U, 0x4202U};

struct ExtensionFunction {
  enum class Role : std::uint8_t {
    Command,          // The queue comes first; the wait list and the event last.
    HostCommand,      // The same, and it may touch the host's memory or wait.
    Creation,         // Returns a memory object.
    UsmArgument,      // As clSetKernelArgSVMPointer.
    BlockingRelease,  // Frees memory once the commands so far have ended.
  };

  std::string_view name;
  Role role;
  std::size_t parameters;
};

inline constexpr auto kExtensionFunctions = [] {
  using enum ExtensionFunction::Role;
  return std::to_array<ExtensionFunction>({
      {"clEnqueueMemcpyINTEL", HostCommand, 8},
      {"clEnqueueMemFillINTEL", Command, 8},
      {"clEnqueueMemsetINTEL", Command, 7},
      {"clEnqueueMigrateMemINTEL", Command, 7},
      {"clEnqueueMemAdviseINTEL", Command, 7},
      {"clSetKernelArgMemPointerINTEL", UsmArgument, 3},
      {"clMemBlockingFreeINTEL", BlockingRelease, 2},
      {"clCreateBufferWithPropertiesINTEL", Creation, 6},
      {"clCreateImageWithPropertiesINTEL", Creation, 7},
      {"clCreateBufferNV", Creation, 6},
      {"clImportMemoryARM", Creation, 6},
      {"clEnqueueMigrateMemObjectEXT", Command, 7},
      {"clEnqueueWaitSemaphoresKHR", Command, 7},
      {"clEnqueueSignalSemaphoresKHR", Command, 7},
      {"clEnqueueAcquireExternalMemObjectsKHR", Command, 6},
      {"clEnqueueReleaseExternalMemObjectsKHR", Command, 6},
      {"clEnqueueAcquireGLObjects", Command, 6},
      {"clEnqueueReleaseGLObjects", Command, 6},
      {"clEnqueueAcquireEGLObjectsKHR", Command, 6},
      {"clEnqueueReleaseEGLObjectsKHR", Command, 6},
      {"clEnqueueAcquireVA_APIMediaSurfacesINTEL", Command, 6},
      {"clEnqueueReleaseVA_APIMediaSurfacesINTEL", Command, 6},
      {"clCreateFromGLBuffer", Creation, 4},
      {"clCreateFromGLRenderbuffer", Creation, 4},
      {"clCreateFromGLTexture", Creation, 6},
      {"clCreateFromEGLImageKHR", Creation, 6},
      {"clCreateFromVA_APIMediaSurfaceINTEL", Creation, 5},
      {"clEnqueueCopyBufferP2PAMD", Command, 9},
  });
}();

}  // namespace reprise::driver
