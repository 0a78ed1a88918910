// A layer, loaded beneath Reprise, that names the driver as one whose transfers are staged. It serves no fused kernel.
#include "tests/support/mock_layer.hpp"

void reprise::test::installMock(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = [](cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                               size_t* sizeOut) {
    if (name != CL_PLATFORM_NAME && name != CL_PLATFORM_VERSION) {
      return below.clGetPlatformInfo(platform, name, size, value, sizeOut);
    }
    return layer::Reply{size, value, sizeOut}.text("OpenCL 3.0 NVIDIA");
  };
}
