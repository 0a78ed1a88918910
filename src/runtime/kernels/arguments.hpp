// Arguments on their way from the application, and to the driver.
#pragma once

#include <atomic>

#include "graph/arguments.hpp"

namespace reprise::runtime {

using graph::Argument;

// What the arguments of clSetKernelArg amount to.
Argument classifyArgument(std::size_t size, const void* value);
cl_int passArgument(cl_kernel kernel, cl_uint index, const graph::Arguments& arguments);

// The driver's function for a USM argument, once the application has looked it up.
using SetUsmArgument = cl_int(CL_API_CALL*)(cl_kernel, cl_uint, const void*);
inline std::atomic<SetUsmArgument> setUsmArgument = nullptr;
// For an SVM or USM argument.
cl_int passAddress(cl_kernel kernel, cl_uint index, const Argument& argument);

}  // namespace reprise::runtime
