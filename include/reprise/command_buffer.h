/* cl_khr_command_buffer 0.9.8 and cl_khr_command_buffer_mutable_dispatch 0.9.5, for any version of the Khronos headers.
 * Older headers declare other signatures under the same names, so the functions here are members of a table. */
#ifndef REPRISE_COMMAND_BUFFER_H
#define REPRISE_COMMAND_BUFFER_H

#ifndef CL_ENABLE_BETA_EXTENSIONS
#define CL_ENABLE_BETA_EXTENSIONS
#endif
#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

#ifndef cl_khr_command_buffer_mutable_dispatch
#error "This needs OpenCL headers of 2023 or later, and CL_ENABLE_BETA_EXTENSIONS defined before the first of them"
#endif

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */

#define REPRISE_COMMAND_BUFFER_VERSION CL_MAKE_VERSION(0, 9, 8)
#define REPRISE_MUTABLE_DISPATCH_VERSION CL_MAKE_VERSION(0, 9, 5)

/* What older headers lack. */
#ifndef CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR
#define CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR 0x129A
#endif
#ifndef CL_COMMAND_BUFFER_CONTEXT_KHR
#define CL_COMMAND_BUFFER_CONTEXT_KHR 0x1299
#endif
#ifndef CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
#define CL_COMMAND_BUFFER_STATE_FINALIZED_KHR 2
#endif
#ifndef CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR
#define CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR 0x12A2
#endif
#ifndef CL_MUTABLE_DISPATCH_ASSERTS_KHR
#define CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B7
#define CL_MUTABLE_DISPATCH_ASSERTS_KHR 0x12B8
#define CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR (1 << 0)
#endif

/* CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR and cl_mutable_dispatch_config_khr, which differ in older headers. */
#define REPRISE_MUTABLE_DISPATCH_CONFIG 0
typedef struct reprise_mutable_dispatch_config {
  cl_mutable_command_khr command;
  cl_uint num_args;
  cl_uint num_svm_args;
  cl_uint num_exec_infos;
  cl_uint work_dim;
  const cl_mutable_dispatch_arg_khr* arg_list;
  const cl_mutable_dispatch_arg_khr* arg_svm_list;
  const cl_mutable_dispatch_exec_info_khr* exec_info_list;
  const size_t* global_work_offset;
  const size_t* global_work_size;
  const size_t* local_work_size;
} reprise_mutable_dispatch_config;

/* The parameters that every recording function begins and ends with. */
#define REPRISE_RECORD_INTO \
  cl_command_buffer_khr command_buffer, cl_command_queue queue, const cl_properties *properties
#define REPRISE_RECORD_AFTER                                                                             \
  cl_uint num_sync_points, const cl_sync_point_khr *sync_point_wait_list, cl_sync_point_khr *sync_point, \
      cl_mutable_command_khr *mutable_handle

/* clang-format off */
/* F(result, name, parameters) for each function. */
#define REPRISE_COMMAND_BUFFER_FUNCTIONS(F) \
  F(cl_command_buffer_khr, clCreateCommandBufferKHR, \
    (cl_uint num_queues, const cl_command_queue* queues, const cl_properties* properties, cl_int* errcode_ret)) \
  F(cl_int, clRetainCommandBufferKHR, (cl_command_buffer_khr command_buffer)) \
  F(cl_int, clReleaseCommandBufferKHR, (cl_command_buffer_khr command_buffer)) \
  F(cl_int, clFinalizeCommandBufferKHR, (cl_command_buffer_khr command_buffer)) \
  F(cl_int, clEnqueueCommandBufferKHR, \
    (cl_uint num_queues, cl_command_queue* queues, cl_command_buffer_khr command_buffer, cl_uint num_events, \
     const cl_event* event_wait_list, cl_event* event)) \
  F(cl_int, clGetCommandBufferInfoKHR, \
    (cl_command_buffer_khr command_buffer, cl_uint name, size_t size, void* value, size_t* size_ret)) \
  F(cl_int, clCommandBarrierWithWaitListKHR, (REPRISE_RECORD_INTO, REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandCopyBufferKHR, \
    (REPRISE_RECORD_INTO, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size, \
     REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandCopyBufferRectKHR, \
    (REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin, \
     const size_t* region, size_t from_row_pitch, size_t from_slice_pitch, size_t to_row_pitch, \
     size_t to_slice_pitch, REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandCopyBufferToImageKHR, \
    (REPRISE_RECORD_INTO, cl_mem from, cl_mem to, size_t from_offset, const size_t* to_origin, const size_t* region, \
     REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandCopyImageKHR, \
    (REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin, \
     const size_t* region, REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandCopyImageToBufferKHR, \
    (REPRISE_RECORD_INTO, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* region, size_t to_offset, \
     REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandFillBufferKHR, \
    (REPRISE_RECORD_INTO, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size, \
     REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandFillImageKHR, \
    (REPRISE_RECORD_INTO, cl_mem image, const void* color, const size_t* origin, const size_t* region, \
     REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandSVMMemcpyKHR, \
    (REPRISE_RECORD_INTO, void* to, const void* from, size_t size, REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandSVMMemFillKHR, \
    (REPRISE_RECORD_INTO, void* to, const void* pattern, size_t pattern_size, size_t size, REPRISE_RECORD_AFTER)) \
  F(cl_int, clCommandNDRangeKernelKHR, \
    (REPRISE_RECORD_INTO, cl_kernel kernel, cl_uint work_dim, const size_t* global_work_offset, \
     const size_t* global_work_size, const size_t* local_work_size, REPRISE_RECORD_AFTER)) \
  F(cl_int, clUpdateMutableCommandsKHR, \
    (cl_command_buffer_khr command_buffer, cl_uint num_configs, const cl_uint* config_types, const void** configs)) \
  F(cl_int, clGetMutableCommandInfoKHR, \
    (cl_mutable_command_khr command, cl_uint name, size_t size, void* value, size_t* size_ret))
/* clang-format on */

#define REPRISE_FUNCTION_MEMBER(result, name, parameters) result(CL_API_CALL* name) parameters;
/* Through memcpy, since ISO C has no cast from void* to a function pointer. */
#define REPRISE_LOAD_FUNCTION(result, name, parameters)                        \
  {                                                                            \
    void* address = clGetExtensionFunctionAddressForPlatform(platform, #name); \
    if (address == NULL) return CL_INVALID_OPERATION;                          \
    memcpy(&api->name, &address, sizeof(address));                             \
  }

typedef struct reprise_command_buffer_api {
  REPRISE_COMMAND_BUFFER_FUNCTIONS(REPRISE_FUNCTION_MEMBER)
} reprise_command_buffer_api;

/* Fills the table. Returns CL_INVALID_OPERATION if the device has another revision, or none. */
static inline cl_int reprise_load_command_buffer_api(cl_device_id device, reprise_command_buffer_api* api) {
  cl_platform_id platform = NULL;
  cl_name_version* extensions = NULL;
  size_t bytes = 0, i = 0;
  cl_version version = 0;
  cl_int status = clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(platform), &platform, NULL);
  if (status != CL_SUCCESS) return status;
  status = clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &bytes);
  if (status != CL_SUCCESS || bytes == 0) return CL_INVALID_OPERATION;
  extensions = (cl_name_version*)malloc(bytes);
  if (extensions == NULL) return CL_OUT_OF_HOST_MEMORY;
  status = clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, bytes, extensions, NULL);
  for (i = 0; status == CL_SUCCESS && i < bytes / sizeof(*extensions); ++i) {
    if (strcmp(extensions[i].name, "cl_khr_command_buffer") == 0) version = extensions[i].version;
  }
  free(extensions);
  if (version != REPRISE_COMMAND_BUFFER_VERSION) return CL_INVALID_OPERATION;
  REPRISE_COMMAND_BUFFER_FUNCTIONS(REPRISE_LOAD_FUNCTION)
  return CL_SUCCESS;
}

/* NOLINTEND(modernize-use-nullptr) */

#endif
