// Succeeds if the first device offers device enqueue.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_device_device_enqueue_capabilities capabilities = 0;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  clGetDeviceInfo(device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(capabilities), &capabilities, NULL);
  return capabilities == 0;
}
