/* The extension cl_reprise_capacity: how many device-side launches can be pending at once. */
#ifndef CL_REPRISE_CAPACITY_H
#define CL_REPRISE_CAPACITY_H

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#define cl_reprise_capacity 1
#define CL_REPRISE_CAPACITY_EXTENSION_NAME "cl_reprise_capacity"

typedef struct cl_launch_capacity_reprise {
  cl_ulong budget_bytes;     /* REPRISE_MEMORY. */
  cl_ulong bytes_per_launch; /* What each of the program's children takes, with all overhead. */
  cl_ulong pending_launches; /* How many can be unfinished at once. Parents, markers and user events count too. */
} cl_launch_capacity_reprise;

/* Get "clGetLaunchCapacityREPRISE" from clGetExtensionFunctionAddressForPlatform. Its errors are:
 *   CL_INVALID_VALUE               `capacity` is null
 *   CL_INVALID_PROGRAM             `program` is null
 *   CL_INVALID_DEVICE              `device` is null
 *   CL_INVALID_PROGRAM_EXECUTABLE  the program has not been built for the device
 *   CL_INVALID_OPERATION           the program enqueues nothing
 */
typedef cl_int(CL_API_CALL* clGetLaunchCapacityREPRISE_fn)(cl_program program, cl_device_id device,
                                                           cl_launch_capacity_reprise* capacity);

#ifdef __cplusplus
}
#endif

#endif
