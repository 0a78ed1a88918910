// The two kinds of list that the extensions' functions take. A bad one throws driver::Error.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "driver/api.hpp"

namespace reprise::capture {

using driver::require;

template <class Element>
std::span<const Element> countedList(const Element* first, cl_uint count, cl_int code = CL_INVALID_VALUE) {
  require((first == nullptr) == (count == 0), code, "a list is null and its count is not 0, or the reverse");
  return {first, count};
}

// Names, each with a bit field.
class PropertyList {
 public:
  // `allowed` has the bits that each name may have.
  PropertyList(const cl_properties* list, const std::map<cl_properties, cl_bitfield>& allowed) {
    if (list == nullptr) return;
    const cl_properties* at = list;
    for (; *at != 0; at += 2) {
      require(allowed.contains(*at), CL_INVALID_VALUE, "a property is unknown");
      require((at[1] & ~allowed.at(*at)) == 0, CL_INVALID_VALUE, "a property has an unknown bit");
      require(values_.emplace(at[0], at[1]).second, CL_INVALID_VALUE, "a property is given twice");
    }
    given_.assign(list, at + 1);
  }

  [[nodiscard]] const std::vector<cl_properties>& given() const { return given_; }
  [[nodiscard]] cl_bitfield valueOr(cl_properties name, cl_bitfield fallback) const {
    return values_.contains(name) ? values_.at(name) : fallback;
  }

 private:
  std::vector<cl_properties> given_;
  std::map<cl_properties, cl_bitfield> values_;
};

}  // namespace reprise::capture
