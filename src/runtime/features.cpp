#include "runtime/features.hpp"

#include "driver/info.hpp"

namespace reprise::runtime {

std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device) {
  auto features = device.languageFeatures;
  const auto add = [&](bool supplied, std::string_view name) {
    if (supplied && !device.hasLanguageFeature(name)) {
      features.push_back(driver::nameVersion(name, CL_MAKE_VERSION(3, 0, 0)));
    }
  };
  add(kSuppliedFeatures.deviceEnqueue, "__opencl_c_device_enqueue");
  add(kSuppliedFeatures.genericPointers, "__opencl_c_generic_address_space");
  add(kSuppliedFeatures.programScopeVariables, "__opencl_c_program_scope_global_variables");
  add(kSuppliedFeatures.workGroupFunctions, "__opencl_c_work_group_collective_functions");
  add(kSuppliedFeatures.deviceAtomics, "__opencl_c_atomic_order_acq_rel");
  add(kSuppliedFeatures.deviceAtomics, "__opencl_c_atomic_order_seq_cst");
  add(kSuppliedFeatures.deviceAtomics, "__opencl_c_atomic_scope_device");
  add(kSuppliedFeatures.pipes, "__opencl_c_pipes");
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
