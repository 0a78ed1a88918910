// What drivers build on their own command buffers. It would take the layer's handles for the driver's, so it is hidden.
#pragma once

#include <array>

namespace reprise::driver {

constexpr std::array kCommandBufferCompanions{
    "cl_khr_command_buffer_multi_device", "cl_khr_command_buffer_mutable_memory_commands", "cl_pocl_command_buffer_svm",
    "cl_pocl_command_buffer_host_exec", "cl_pocl_command_buffer_host_buffer"};

constexpr std::array kCommandBufferCompanionFunctions{
    "clRemapCommandBufferKHR",      "clCommandSVMMemcpyPOCL",      "clCommandSVMMemcpyRectPOCL",
    "clCommandSVMMemfillPOCL",      "clCommandSVMMemfillRectPOCL", "clCommandReadBufferPOCL",
    "clCommandReadBufferRectPOCL",  "clCommandReadImagePOCL",      "clCommandWriteBufferPOCL",
    "clCommandWriteBufferRectPOCL", "clCommandWriteImagePOCL"};

}  // namespace reprise::driver
