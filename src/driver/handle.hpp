// One counted reference to a driver object.
#pragma once

#include <utility>

#include "driver/api.hpp"

namespace reprise::driver {

template <class Object, auto Retain, auto Release>
class Handle {
 public:
  Handle() = default;
  static Handle adopt(Object object) { return Handle(object); }
  static Handle retain(Object object) {
    if (object) (api().*Retain)(object);
    return Handle(object);
  }

  Handle(const Handle& other) : Handle(retain(other.object_)) {}
  Handle(Handle&& other) noexcept : object_(other.detach()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() {
    if (object_) (api().*Release)(object_);
  }

  [[nodiscard]] Object get() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }
  // Gives the reference to the caller.
  Object detach() { return std::exchange(object_, nullptr); }

 private:
  explicit Handle(Object object) : object_(object) {}
  Object object_ = nullptr;
};

using Context = Handle<cl_context, &cl_icd_dispatch::clRetainContext, &cl_icd_dispatch::clReleaseContext>;
using Queue = Handle<cl_command_queue, &cl_icd_dispatch::clRetainCommandQueue, &cl_icd_dispatch::clReleaseCommandQueue>;
using Memory = Handle<cl_mem, &cl_icd_dispatch::clRetainMemObject, &cl_icd_dispatch::clReleaseMemObject>;
using Sampler = Handle<cl_sampler, &cl_icd_dispatch::clRetainSampler, &cl_icd_dispatch::clReleaseSampler>;
using Program = Handle<cl_program, &cl_icd_dispatch::clRetainProgram, &cl_icd_dispatch::clReleaseProgram>;
using Kernel = Handle<cl_kernel, &cl_icd_dispatch::clRetainKernel, &cl_icd_dispatch::clReleaseKernel>;
using Event = Handle<cl_event, &cl_icd_dispatch::clRetainEvent, &cl_icd_dispatch::clReleaseEvent>;

}  // namespace reprise::driver
