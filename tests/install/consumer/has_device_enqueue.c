// Succeeds if the first device offers device enqueue, and the layer's capacity query.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <reprise/cl_reprise_capacity.h>

int main(void) {
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_device_device_enqueue_capabilities capabilities = 0;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  clGetDeviceInfo(device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, sizeof(capabilities), &capabilities, NULL);
  const clGetLaunchCapacityREPRISE_fn capacity =
      (clGetLaunchCapacityREPRISE_fn)clGetExtensionFunctionAddressForPlatform(platform, "clGetLaunchCapacityREPRISE");
  return capabilities == 0 || capacity == NULL;
}
