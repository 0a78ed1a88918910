// A kernel's arguments and range at one moment, as a node.
#pragma once

#include "graph/node.hpp"
#include "runtime/events/event.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/kernels/nd_range.hpp"

namespace reprise::capture {

// Of a launch like one that the driver has accepted, whose arguments are all valid.
graph::NodeRef captureLaunch(const runtime::KernelTarget& target, const graph::Range& range);

// The rest is for launches that the driver does not see at call time. What is invalid throws driver::Error, with the
// code of the matching OpenCL call.

enum class UnsetArguments : std::uint8_t { Refused, Allowed };
graph::Launch checkedLaunch(cl_kernel handle, const runtime::QueueInfo& queue, const runtime::NdRange& range,
                            UnsetArguments unset = UnsetArguments::Refused);

void setArgument(graph::Launch& launch, cl_uint index, std::size_t size, const void* value);
void setSvmArgument(graph::Launch& launch, cl_uint index, const void* address);
void setExecInfo(graph::Launch& launch, cl_kernel_exec_info name, std::size_t size, const void* value);
void setRange(graph::Launch& launch, const runtime::NdRange& given);

}  // namespace reprise::capture
