// Memory objects and samplers are the driver's. The layer lists them, to keep them for commands that it holds back.
#include "runtime/objects/memory.hpp"

#include <tuple>

#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "runtime/objects/driver_memory.hpp"

namespace reprise::layer {
namespace {

using runtime::Memory;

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

template <auto Release, class Object>
cl_int CL_API_CALL releaseListed(Object object) {
  return guard("Releasing a memory object",
               [&] { return Memory::registry().release(object) ? CL_SUCCESS : (driver::api().*Release)(object); });
}

void* CL_API_CALL svmAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void* const address = driver::api().clSVMAlloc(context, flags, size, alignment);
  if (address != nullptr) guard("clSVMAlloc", [&] { runtime::driver_memory::add(address, size); });
  return address;
}

void CL_API_CALL svmFree(cl_context context, void* address) {
  runtime::driver_memory::remove(address);
  driver::api().clSVMFree(context, address);
}

}  // namespace

void installMemory(cl_icd_dispatch& table) {
  table.clSVMAlloc = svmAlloc;
  table.clSVMFree = svmFree;
  using T = cl_icd_dispatch;
  installCreations<&T::clCreateBuffer, &T::clCreateBufferWithProperties, &T::clCreateSubBuffer, &T::clCreateImage,
                   &T::clCreateImageWithProperties, &T::clCreateImage2D, &T::clCreateImage3D, &T::clCreatePipe,
                   &T::clCreateFromGLBuffer, &T::clCreateFromGLTexture, &T::clCreateFromGLTexture2D,
                   &T::clCreateFromGLTexture3D, &T::clCreateFromGLRenderbuffer, &T::clCreateFromEGLImageKHR,
                   &T::clCreateSampler, &T::clCreateSamplerWithProperties>(table);
  table.clRetainMemObject = retainListed<&T::clRetainMemObject, cl_mem>;
  table.clReleaseMemObject = releaseListed<&T::clReleaseMemObject, cl_mem>;
  table.clRetainSampler = retainListed<&T::clRetainSampler, cl_sampler>;
  table.clReleaseSampler = releaseListed<&T::clReleaseSampler, cl_sampler>;
}

}  // namespace reprise::layer
