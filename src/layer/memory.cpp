// Memory objects and samplers are the driver's. The layer lists them, to keep them for commands that it holds back.
#include "runtime/objects/memory.hpp"

#include <tuple>

#include "capture/buffers.hpp"
#include "capture/device.hpp"
#include "capture/own_maps.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "runtime/objects/driver_memory.hpp"

namespace reprise::layer {
namespace {

using runtime::Memory;

// The query as the other areas answer it.
decltype(cl_icd_dispatch::clGetMemObjectInfo) otherMemObjectInfo = nullptr;

// Wraps the function that the table has so far, whose last parameter takes the error code.
template <auto Entry, class = decltype(Entry)>
struct Creation;

template <auto Entry, class Object, class... Parameters>
struct Creation<Entry, Object (CL_API_CALL* cl_icd_dispatch::*)(Parameters...)> {
  static void install(cl_icd_dispatch& table) {
    next = table.*Entry;
    if (next != nullptr) table.*Entry = create;
  }

  static Object CL_API_CALL create(Parameters... parameters) {
    const Object object = next(parameters...);
    if (object == nullptr) return nullptr;
    const cl_int status = guard("Creating a memory object", [&] { Memory::track(object); });
    if (status == CL_SUCCESS) return object;
    if (auto* const errorCode = std::get<sizeof...(Parameters) - 1>(std::tuple(parameters...))) *errorCode = status;
    return nullptr;
  }

  static inline Object(CL_API_CALL* next)(Parameters...) = nullptr;
};

template <auto... Entries>
void installCreations(cl_icd_dispatch& table) {
  (Creation<Entries>::install(table), ...);
}

// A query can give back an object whose last reference the application had released.
template <auto Retain, class Object>
cl_int CL_API_CALL retainListed(Object object) {
  const cl_int status = (driver::api().*Retain)(object);
  if (status != CL_SUCCESS || Memory::registry().retain(object)) return status;
  return guard("Retaining a memory object", [&] { Memory::track(object); });
}

bool lacksMemory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
}

cl_mem CL_API_CALL createBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* errorCode) {
  return guard("clCreateBuffer", errorCode, [&] {
    constexpr cl_mem_flags kWithHostMemory = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    const bool isPlain = host == nullptr && (flags & kWithHostMemory) == 0;
    if (auto* const reused = isPlain ? capture::reuseBuffer(context, flags, size) : nullptr) return reused;
    cl_int status = CL_SUCCESS;
    cl_mem buffer = nullptr;
    const auto create = [&] {
      buffer = driver::api().clCreateBuffer(context, flags, size, host, &status);
      return status;
    };
    if (lacksMemory(create())) status = capture::retryWithoutPools(status, create);
    driver::check(status, "The driver");
    Memory::track(buffer);
    if (isPlain) Memory::find(buffer)->plainFlags = flags;
    return buffer;
  });
}

cl_int CL_API_CALL releaseMemObject(cl_mem memory) {
  return guard("clReleaseMemObject", [&] {
    auto last = Memory::registry().release(memory);
    if (!last) return driver::api().clReleaseMemObject(memory);
    capture::retireBuffer(std::move(last));
    return CL_SUCCESS;
  });
}

cl_int CL_API_CALL releaseSampler(cl_sampler sampler) {
  return guard("clReleaseSampler", [&] {
    return Memory::registry().release(sampler) ? CL_SUCCESS : driver::api().clReleaseSampler(sampler);
  });
}

cl_int CL_API_CALL setDestructorCallback(cl_mem memory, void(CL_CALLBACK* callback)(cl_mem, void*), void* userData) {
  if (auto* const record = Memory::find(memory)) record->hasHistory = true;
  return driver::api().clSetMemObjectDestructorCallback(memory, callback, userData);
}

// The layer's own maps count too.
cl_int CL_API_CALL getInfoWithOwnMaps(cl_mem memory, cl_mem_info name, size_t size, void* value, size_t* sizeReturned) {
  const cl_int status = otherMemObjectInfo(memory, name, size, value, sizeReturned);
  if (status == CL_SUCCESS && name == CL_MEM_MAP_COUNT && value != nullptr) {
    *static_cast<cl_uint*>(value) += capture::own_maps::count(memory);
  }
  return status;
}

void* CL_API_CALL svmAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* const address = driver::api().clSVMAlloc(context, flags, size, alignment);
  if (address != nullptr)
    guard("clSVMAlloc", [&] { runtime::driver_memory::add(address, size, runtime::driver_memory::Kind::Svm); });
  return address;
}

void CL_API_CALL svmFree(cl_context context, void* address) {
  runtime::driver_memory::remove(address);
  guard("clSVMFree", capture::stopLiveKernels);
  driver::api().clSVMFree(context, address);
}

}  // namespace

void installMemory(cl_icd_dispatch& table) {
  table.clSVMAlloc = svmAlloc;
  table.clSVMFree = svmFree;
  using T = cl_icd_dispatch;
  table.clCreateBuffer = createBuffer;
  table.clSetMemObjectDestructorCallback = setDestructorCallback;
  otherMemObjectInfo = std::exchange(table.clGetMemObjectInfo, getInfoWithOwnMaps);
  installCreations<&T::clCreateBufferWithProperties, &T::clCreateSubBuffer, &T::clCreateImage,
                   &T::clCreateImageWithProperties, &T::clCreateImage2D, &T::clCreateImage3D, &T::clCreatePipe,
                   &T::clCreateFromGLBuffer, &T::clCreateFromGLTexture, &T::clCreateFromGLTexture2D,
                   &T::clCreateFromGLTexture3D, &T::clCreateFromGLRenderbuffer, &T::clCreateFromEGLImageKHR,
                   &T::clCreateSampler, &T::clCreateSamplerWithProperties>(table);
  table.clRetainMemObject = retainListed<&T::clRetainMemObject, cl_mem>;
  table.clReleaseMemObject = releaseMemObject;
  table.clRetainSampler = retainListed<&T::clRetainSampler, cl_sampler>;
  table.clReleaseSampler = releaseSampler;
}

}  // namespace reprise::layer
