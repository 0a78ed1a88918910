#include "runtime/features.hpp"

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

}  // namespace reprise::runtime
