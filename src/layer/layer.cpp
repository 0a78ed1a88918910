// The functions that the loader calls.
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

#include "driver/api.hpp"
#include "layer/areas.hpp"
#include "layer/guard.hpp"
#include "layer/reply.hpp"
#include "runtime/programs/compile_service.hpp"
#include "support/log.hpp"
#include "support/os/environment.hpp"
#include "support/os/libraries.hpp"

// Defined by src/witness, where `reprise run` has preloaded that.
extern "C" [[gnu::weak, gnu::visibility("default")]] bool repriseLayerIsLoaded;

namespace reprise::layer {
namespace {

constexpr cl_uint kEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

const cl_icd_dispatch& initialise(cl_uint targetEntries, const cl_icd_dispatch& target) {
  static cl_icd_dispatch table{};
  require(table.clGetPlatformIDs == nullptr, CL_INVALID_OPERATION, "the layer is already loaded");

  // Loaders' tables are longer or shorter than ours, by their age.
  std::memcpy(&driver::api(), &target, std::min(targetEntries, kEntries) * sizeof(void*));
  table = driver::api();
  observe::start();
#define REPRISE_AREA(Name) install##Name(table);
#include "layer/areas.def"
#undef REPRISE_AREA

  if (&repriseLayerIsLoaded != nullptr) repriseLayerIsLoaded = true;
  // The first call fixes the path, while a relative one still means what it meant to the loader.
  log(LogLevel::Debug, "loaded from " + os::ownBinary());
  for (const auto& name : settings().strangers) log(LogLevel::Error, name + " is not a setting, and has no effect");
  return table;
}

cl_int initLayer(cl_uint targetEntries, const cl_icd_dispatch* target, cl_uint* entries, const cl_icd_dispatch** table,
                 const void* caller) {
  if (target == nullptr || entries == nullptr || table == nullptr) return CL_INVALID_VALUE;
  return guard("clInitLayer", [&] {
    *table = &initialise(targetEntries, *target);
    *entries = std::min(targetEntries, kEntries);
    runtime::setApplicationLoader(os::libraryAt(caller));
  });
}

}  // namespace
}  // namespace reprise::layer

// NOLINTBEGIN(readability-identifier-naming): the parameters are named as in cl_layer.h.
extern "C" {

[[gnu::visibility("default")]] cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                                 void* param_value, size_t* param_value_size_ret) {
  const reprise::layer::Reply reply{param_value_size, param_value, param_value_size_ret};
  return reprise::layer::guard("clGetLayerInfo", [&] {
    if (param_name == CL_LAYER_API_VERSION) return reply.value<cl_layer_api_version>(CL_LAYER_API_VERSION_100);
    return param_name == CL_LAYER_NAME ? reply.text("Reprise " REPRISE_VERSION) : CL_INVALID_VALUE;
  });
}

// Older loaders call this one.
[[gnu::visibility("default")]] cl_int CL_API_CALL clInitLayer(cl_uint num_entries,
                                                              const cl_icd_dispatch* target_dispatch,
                                                              cl_uint* num_entries_ret,
                                                              const cl_icd_dispatch** layer_dispatch_ret) {
  return reprise::layer::initLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                                   __builtin_return_address(0));
}

// Newer ones skip a layer that lacks this. No property is defined yet, and there is no clDeinitLayer: the layer stays
// in memory, and stops its threads at exit.
[[gnu::visibility("default")]] cl_int CL_API_CALL clInitLayerWithProperties(cl_uint num_entries,
                                                                            const cl_icd_dispatch* target_dispatch,
                                                                            cl_uint* num_entries_ret,
                                                                            const cl_icd_dispatch** layer_dispatch_ret,
                                                                            const cl_properties* /*properties*/) {
  return reprise::layer::initLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret,
                                   __builtin_return_address(0));
}

// For the Python package: writes the report so far to a file, as JSON.
[[gnu::visibility("default")]] cl_int reprise_write_report(const char* path) {
  return reprise::layer::guard("reprise_write_report", [&] {
    reprise::layer::require(path != nullptr, CL_INVALID_VALUE, "there is no path");
    reprise::observe::writeReport(path);
  });
}
}
// NOLINTEND(readability-identifier-naming)
