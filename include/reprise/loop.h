/* cl_reprise_loop: repeats a command buffer on the device. docs/cl_reprise_loop.md is the specification. */
#ifndef REPRISE_LOOP_H
#define REPRISE_LOOP_H

#include "reprise/command_buffer.h"

#define cl_reprise_loop 1
#define CL_REPRISE_LOOP_EXTENSION_NAME "cl_reprise_loop"
#define CL_REPRISE_LOOP_EXTENSION_VERSION CL_MAKE_VERSION(0, 1, 0)

/* A kernel argument of 4 or 8 bytes that receives the iteration number, from 0. */
typedef struct cl_loop_counter_reprise {
  cl_mutable_command_khr command;
  cl_uint arg_index;
} cl_loop_counter_reprise;

/* Two buffers that change places in odd iterations. */
typedef struct cl_loop_swap_reprise {
  cl_mem first;
  cl_mem second;
} cl_loop_swap_reprise;

/* Zero what you do not use. */
typedef struct cl_loop_config_reprise {
  cl_ulong max_iterations;
  /* The loop ends after an iteration that leaves the cl_uint at this byte offset other than 0. */
  cl_mem until_buffer;
  size_t until_offset;
  cl_uint num_counters;
  const cl_loop_counter_reprise* counters;
  cl_uint num_swaps;
  const cl_loop_swap_reprise* swaps;
} cl_loop_config_reprise;

/* Queries of clGetLoopInfoREPRISE. */
#define CL_LOOP_ITERATIONS_REPRISE 1       /* cl_ulong: how many are complete. */
#define CL_LOOP_FUSED_ITERATIONS_REPRISE 2 /* cl_ulong: how many of those ran without the host. */
#define CL_LOOP_STATE_REPRISE 3            /* cl_uint: one of the following. */

#define CL_LOOP_PENDING_REPRISE 0
#define CL_LOOP_REACHED_MAX_REPRISE 1
#define CL_LOOP_FLAG_SET_REPRISE 2
#define CL_LOOP_CANCELLED_REPRISE 3
#define CL_LOOP_FAILED_REPRISE 4

/* clang-format off */
#define REPRISE_LOOP_FUNCTIONS(F) \
  F(cl_int, clEnqueueLoopREPRISE, \
    (cl_command_queue queue, cl_command_buffer_khr command_buffer, const cl_loop_config_reprise* config, \
     cl_uint num_events, const cl_event* event_wait_list, cl_event* event)) \
  F(cl_int, clGetLoopInfoREPRISE, (cl_event loop, cl_uint name, size_t size, void* value, size_t* size_ret)) \
  F(cl_int, clCancelLoopREPRISE, (cl_event loop))
/* clang-format on */

typedef struct reprise_loop_api {
  reprise_command_buffer_api khr;
  REPRISE_LOOP_FUNCTIONS(REPRISE_FUNCTION_MEMBER)
} reprise_loop_api;

/* NOLINTBEGIN(modernize-use-nullptr): this is C. */
/* Fills the table. Returns CL_INVALID_OPERATION if the layer is not loaded. */
static inline cl_int reprise_load_loop_api(cl_device_id device, reprise_loop_api* api) {
  cl_platform_id platform = NULL;
  cl_int status = reprise_load_command_buffer_api(device, &api->khr);
  if (status == CL_SUCCESS) status = clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(platform), &platform, NULL);
  if (status != CL_SUCCESS) return status;
  REPRISE_LOOP_FUNCTIONS(REPRISE_LOAD_FUNCTION)
  return CL_SUCCESS;
}
/* NOLINTEND(modernize-use-nullptr) */

#endif
