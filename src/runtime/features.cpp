#include "runtime/features.hpp"

#include "driver/info.hpp"

namespace reprise::runtime {

std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device) {
  auto features = device.languageFeatures;
  for (const char* name :
       {"__opencl_c_device_enqueue", "__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables",
        "__opencl_c_work_group_collective_functions", "__opencl_c_pipes"}) {
    if (!device.hasLanguageFeature(name)) features.push_back(driver::nameVersion(name, CL_MAKE_VERSION(3, 0, 0)));
  }
  return features;
}

std::size_t maxVariableBytes(cl_device_id device) {
  // A driver with all that variables need keeps the programs that use nothing else, so its limit holds.
  const auto& own = driver::capabilities(device).features;
  if (own.programScopeVariables && own.nonUniformGroups) {
    return driver::deviceInfo<std::size_t>(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
  }
  return std::size_t{16} << 20;
}

}  // namespace reprise::runtime
