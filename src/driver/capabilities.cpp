#include "driver/capabilities.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <sstream>

#include "driver/info.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace reprise::driver {
namespace {

struct KnownDriver {
  Family family;
  std::string_view mark;  // Found in the platform's name and version.
  cl_device_type types;
  Quirks quirks;
};

// The first row that matches counts.
constexpr std::array kKnownDrivers{
    KnownDriver{
        Family::OldPocl,
        "PoCL 3.",
        CL_DEVICE_TYPE_ALL,
        {.skipsErrorCallbacks = true, .compilesAtLaunch = true, .cachesBuilds = true, .groupsFollowRange = true}},
    KnownDriver{
        Family::Pocl,
        "Portable Computing Language",
        CL_DEVICE_TYPE_ALL,
        {.skipsErrorCallbacks = true, .compilesAtLaunch = true, .cachesBuilds = true, .groupsFollowRange = true}},
    KnownDriver{Family::IntelCpu, "Intel", CL_DEVICE_TYPE_CPU, {}},
    KnownDriver{Family::Nvidia,
                "NVIDIA",
                CL_DEVICE_TYPE_ALL,
                {.triple = "nvptx64--nvcl",
                 .bestLanguageVersion = 200,
                 .unadvertised = {.genericPointers = true,
                                  .programScopeVariables = true,
                                  .workGroupFunctions = true,
                                  .deviceAtomics = true},
                 .enqueueCanBlock = true,
                 .awaitsUserEvents = true,
                 .groupsFollowRange = true,
                 .optionsWithoutEffect = "-cl-mad-enable -cl-no-signed-zeros",
                 .printfCallsPerUnit = 256,
                 .quickContext = {"CUDA_DEVICE_MAX_CONNECTIONS", "1"}}},
    KnownDriver{Family::Amd, "AMD Accelerated", CL_DEVICE_TYPE_GPU, {.triple = "amdgcn--amdhsa"}},
    KnownDriver{Family::Other, "Oclgrind", CL_DEVICE_TYPE_ALL, {.singleThreaded = true}},
    KnownDriver{Family::Other, "", CL_DEVICE_TYPE_ALL, {}},
};

// From text such as "OpenCL C 1.2 PoCL".
cl_version versionIn(const std::string& text) {
  std::istringstream stream(text.substr(std::min(text.find_first_of("0123456789"), text.size())));
  unsigned major = 1;
  unsigned minor = 0;
  char dot = 0;
  stream >> major >> dot >> minor;
  return CL_MAKE_VERSION(major, minor, 0);
}

bool contains(const std::vector<cl_name_version>& list, std::string_view name) {
  return std::ranges::any_of(list, [&](const cl_name_version& entry) { return name == entry.name; });
}

void readLists(cl_device_id device, Capabilities& result) {
  using List = std::vector<cl_name_version>;
  // Oclgrind answers the queries of OpenCL 3.0 though it is a 1.2 device, with features that do not build.
  if (result.version >= CL_MAKE_VERSION(3, 0, 0)) {
    result.languageFeatures = optionalDeviceInfo<List>(device, CL_DEVICE_OPENCL_C_FEATURES);
    for (const auto& language : optionalDeviceInfo<List>(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS)) {
      result.languageVersions.push_back(language.version);
    }
  }
  if (result.languageVersions.empty()) {
    const auto highest = versionIn(deviceInfo<std::string>(device, CL_DEVICE_OPENCL_C_VERSION));
    for (const cl_version language :
         {CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0), CL_MAKE_VERSION(2, 0, 0)}) {
      if (language <= highest) result.languageVersions.push_back(language);
    }
  }
  std::ranges::sort(result.languageVersions);

  result.extensions = optionalDeviceInfo<List>(device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
  for (const auto& name : split(deviceInfo<std::string>(device, CL_DEVICE_EXTENSIONS), " ")) {
    if (!result.hasExtension(name)) result.extensions.push_back(nameVersion(name, CL_MAKE_VERSION(1, 0, 0)));
  }
}

Features readFeatures(cl_device_id device, const Capabilities& known) {
  const bool all = known.hasLanguageVersion(CL_MAKE_VERSION(2, 0, 0));
  const auto has = [&](std::string_view feature) { return all || known.hasLanguageFeature(feature); };
  return {
      .deviceEnqueue = has("__opencl_c_device_enqueue"),
      .genericPointers = has("__opencl_c_generic_address_space"),
      .programScopeVariables = has("__opencl_c_program_scope_global_variables"),
      .nonUniformGroups = all || (known.version >= CL_MAKE_VERSION(3, 0, 0) &&
                                  optionalDeviceInfo<cl_bool>(device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0),
      .workGroupFunctions = has("__opencl_c_work_group_collective_functions"),
      .deviceAtomics = has("__opencl_c_atomic_order_seq_cst") && has("__opencl_c_atomic_scope_device"),
      .pipes = has("__opencl_c_pipes"),
  };
}

// What the probe has found on drivers that were tried. It saves a program that only asks the cost of a context.
std::optional<Behaviour> knownBehaviourOf(const Capabilities& device) {
  const bool isPocl = device.family == Family::OldPocl || device.family == Family::Pocl;
  if ((isPocl && device.isCpu) || device.family == Family::IntelCpu) return Behaviour{true, true, 0, ""};
  if (device.family == Family::Nvidia) return Behaviour{false, true, 0, ""};
  return std::nullopt;
}

Capabilities read(cl_device_id device) {
  auto* const platform = deviceInfo<cl_platform_id>(device, CL_DEVICE_PLATFORM);
  const auto platformName = info<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " " +
                            info<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION);
  const auto type = deviceInfo<cl_device_type>(device, CL_DEVICE_TYPE);
  const auto known = *std::ranges::find_if(kKnownDrivers, [&](const KnownDriver& row) {
    return row.mark.empty() || ((row.types & type) != 0 && platformName.find(row.mark) != std::string::npos);
  });

  Capabilities result;
  result.root = device;
  result.family = known.family;
  result.quirks = known.quirks;
  result.name = deviceInfo<std::string>(device, CL_DEVICE_NAME);
  result.isCpu = (type & CL_DEVICE_TYPE_CPU) != 0;
  result.megahertz = deviceInfo<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  const auto version = deviceInfo<std::string>(device, CL_DEVICE_VERSION);
  result.version = versionIn(version);
  result.identity =
      join(std::array{platformName, result.name, version, deviceInfo<std::string>(device, CL_DRIVER_VERSION)}, "; ");
  readLists(device, result);
  result.features = readFeatures(device, result);
  result.knownBehaviour = knownBehaviourOf(result);
  return result;
}

// The handle of a released sub-device can come back as another, so only root devices are keys.
cl_device_id rootOf(cl_device_id device) {
  while (auto* const parent = optionalDeviceInfo<cl_device_id>(device, CL_DEVICE_PARENT_DEVICE)) device = parent;
  return device;
}

struct KnownDevices {
  std::mutex mutex;  // Guards `devices`.
  std::map<cl_device_id, Capabilities> devices;
};

}  // namespace

bool Capabilities::hasExtension(std::string_view extension) const { return contains(extensions, extension); }
bool Capabilities::hasLanguageFeature(std::string_view feature) const { return contains(languageFeatures, feature); }
bool Capabilities::hasLanguageVersion(cl_version language) const {
  return std::ranges::count(languageVersions, language) != 0;
}

const Capabilities& capabilities(cl_device_id device) {
  if (device == nullptr) throw Error(CL_INVALID_DEVICE, "the device is null");
  auto& known = immortal<KnownDevices>();
  const std::lock_guard lock(known.mutex);
  if (const auto found = known.devices.find(device); found != known.devices.end()) return found->second;
  auto* const root = rootOf(device);
  if (!known.devices.contains(root)) known.devices.emplace(root, read(root));
  return known.devices.at(root);
}

cl_name_version nameVersion(std::string_view name, cl_version version) {
  cl_name_version result{version, {}};
  name.copy(result.name, sizeof(result.name) - 1);
  return result;
}

}  // namespace reprise::driver
