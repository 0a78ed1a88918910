#include "runtime/features.hpp"

#include "driver/execution_traits.hpp"
#include "driver/info.hpp"

namespace reprise::runtime {

Obstacles obstacles(const driver::Capabilities& device) {
  Obstacles found;
  const bool native = device.features.genericPointers || device.quirks.unadvertised.genericPointers;
  // The compiler keeps a pointer's address space in the upper bits of a global pointer.
  const bool canBeSupplied =
      driver::behaviour(device).flatAddresses && driver::deviceInfo<cl_uint>(device.root, CL_DEVICE_ADDRESS_BITS) == 64;
  if (!native && !canBeSupplied) {
    found.genericPointers = "the driver has none, and a global pointer cannot hold a local or private address";
    found.pipes = found.deviceEnqueue = "OpenCL offers this only together with generic pointers";
  }
  found.nonUniformGroups = driver::whyNoExecutor(device.root);
  if (!found.nonUniformGroups.empty()) found.deviceEnqueue = found.nonUniformGroups;
  return found;
}

driver::Features advertisedFeatures(const driver::Capabilities& device) {
  const auto found = obstacles(device);
  auto features = device.features;
  features.deviceEnqueue |= found.deviceEnqueue.empty();
  features.genericPointers |= found.genericPointers.empty();
  features.nonUniformGroups |= found.nonUniformGroups.empty();
  features.pipes |= found.pipes.empty();
  features.programScopeVariables = features.workGroupFunctions = true;
  return features;
}

std::vector<cl_name_version> languageFeatures(const driver::Capabilities& device) {
  auto features = device.languageFeatures;
  const auto add = [&](bool present, const char* name) {
    if (present && !device.hasLanguageFeature(name)) {
      features.push_back(driver::nameVersion(name, CL_MAKE_VERSION(3, 0, 0)));
    }
  };
  const auto advertised = advertisedFeatures(device);
  add(advertised.deviceEnqueue, "__opencl_c_device_enqueue");
  add(advertised.genericPointers, "__opencl_c_generic_address_space");
  add(advertised.programScopeVariables, "__opencl_c_program_scope_global_variables");
  add(advertised.workGroupFunctions, "__opencl_c_work_group_collective_functions");
  add(advertised.pipes, "__opencl_c_pipes");
  // Some drivers report this scope in the query alone.
  const auto atomics = driver::optionalDeviceInfo<cl_bitfield>(device.root, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES);
  add(device.features.deviceAtomics && (atomics & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES) != 0,
      "__opencl_c_atomic_scope_all_devices");
  return features;
}

bool completesLanguage20(const driver::Capabilities& device) {
  constexpr cl_version kVersion = CL_MAKE_VERSION(2, 0, 0);
  const bool hasAtomics = device.features.deviceAtomics || device.quirks.unadvertised.deviceAtomics;
  if (device.version < kVersion || device.hasLanguageVersion(kVersion) || !hasAtomics) return false;
  const auto advertised = advertisedFeatures(device);
  return advertised.deviceEnqueue && advertised.genericPointers && advertised.nonUniformGroups && advertised.pipes;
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
