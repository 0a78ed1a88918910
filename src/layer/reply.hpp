// Answers any clGet*Info: `return Reply{size, value, sizeReturned}.value<cl_uint>(3);`
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstring>
#include <iterator>
#include <string>
#include <type_traits>

namespace reprise::layer {

struct Reply {
  std::size_t capacity;
  void* destination;
  std::size_t* sizeReturned;

  [[nodiscard]] cl_int bytes(const void* data, std::size_t size) const {
    if (destination != nullptr && capacity < size) return CL_INVALID_VALUE;
    if (destination != nullptr && size != 0) std::memcpy(destination, data, size);
    if (sizeReturned != nullptr) *sizeReturned = size;
    return CL_SUCCESS;
  }

  // NOLINTBEGIN(bugprone-sizeof-expression): handles are pointers.
  // The caller names T, since the specification fixes the size of each answer.
  template <class T>
  [[nodiscard]] cl_int value(std::type_identity_t<T> answer) const {
    return bytes(static_cast<const void*>(&answer), sizeof(T));
  }

  template <class Elements>
  [[nodiscard]] cl_int array(const Elements& elements) const {
    return bytes(static_cast<const void*>(std::data(elements)), std::size(elements) * sizeof(*std::data(elements)));
  }
  // NOLINTEND(bugprone-sizeof-expression)

  [[nodiscard]] cl_int text(const std::string& answer) const { return bytes(answer.c_str(), answer.size() + 1); }
};

}  // namespace reprise::layer
