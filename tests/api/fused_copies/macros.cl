// Built with no -cl-std, so the driver chooses the version.
#include "config.h"

// Some drivers make macros of their built-ins.
#ifndef mad24
#define mad24(a, b, c) 1000
#endif
#define INDIRECT POCL_DEVICE_ADDRESS_BITS

kernel void k(global uint* out) {
  out[0] += CONFIG;
  out[1] += __OPENCL_C_VERSION__;
  out[2] += __OPENCL_VERSION__;
  out[3] += mad24(2, 3, 4);
#ifdef __opencl_c_fp64
  out[4] += 1;
#endif
#ifdef __opencl_c_device_enqueue
  out[5] += 1;
#endif
#if defined(cl_khr_int64) + 2 * defined(cl_khr_depth_images) + 4 * defined(cl_khr_command_buffer) == 3
  out[6] += 1;
#endif
#if INDIRECT > 0
  out[7] += 1;
#endif
#if RELEASE >= 19
  out[8] += 1;
#endif
#if __OPENCL_C_VERSION__ >= 200
  out[9] += get_global_linear_id() + 1;
  atomic_fetch_add_explicit((volatile global atomic_uint*)out + 10, 3, memory_order_relaxed, memory_scope_work_group);
#endif
#ifdef CL_VERSION_3_0
  out[11] += 1;
#endif
  out[12] += __LINE__;
}
