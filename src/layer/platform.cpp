#include <string>
#include <vector>

#include "driver/info.hpp"
#include "layer/areas.hpp"
#include "layer/driver_functions.hpp"
#include "layer/extensions.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"

namespace reprise::layer {
namespace {

using driver::api;

cl_int CL_API_CALL getPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                                   size_t* sizeReturned) {
  return guard("clGetPlatformInfo", [&] {
    const Reply reply{size, value, sizeReturned};
    switch (name) {
      case CL_PLATFORM_EXTENSIONS:
        return reply.text(withLayerExtensions(driver::info<std::string>(api().clGetPlatformInfo, platform, name)));
      case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return reply.array(
            withLayerExtensions(driver::info<std::vector<cl_name_version>>(api().clGetPlatformInfo, platform, name)));
      default:
        return api().clGetPlatformInfo(platform, name, size, value, sizeReturned);
    }
  });
}

void* CL_API_CALL getExtensionFunctionAddress(const char* name) {
  const auto* own = name == nullptr ? nullptr : findExtensionFunction(name);
  return own != nullptr ? *own : handOutDriverFunction(name, api().clGetExtensionFunctionAddress(name));
}

void* CL_API_CALL getExtensionFunctionAddressForPlatform(cl_platform_id platform, const char* name) {
  const auto* own = name == nullptr ? nullptr : findExtensionFunction(name);
  return own != nullptr ? *own
                        : handOutDriverFunction(name, api().clGetExtensionFunctionAddressForPlatform(platform, name));
}

}  // namespace

void installPlatform(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = getPlatformInfo;
  table.clGetExtensionFunctionAddress = getExtensionFunctionAddress;
  table.clGetExtensionFunctionAddressForPlatform = getExtensionFunctionAddressForPlatform;
}

}  // namespace reprise::layer
