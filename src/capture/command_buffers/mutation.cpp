#include "capture/command_buffers/mutation.hpp"

#include "capture/command_buffers/lists.hpp"

namespace reprise::capture {
namespace {

void changeRange(graph::Launch& launch, const reprise_mutable_dispatch_config& change) {
  const graph::Range before = launch.range;
  require(change.work_dim == 0 || change.work_dim == before.dimensions, CL_INVALID_OPERATION,
          "an update cannot change the number of dimensions");
  if (!change.global_work_offset && !change.global_work_size && !change.local_work_size) return;
  const std::size_t offset[] = {before.offset[0], before.offset[1], before.offset[2]};
  const std::size_t global[] = {before.items[0], before.items[1], before.items[2]};
  const std::size_t local[] = {before.group[0], before.group[1], before.group[2]};
  const auto either = [](const std::size_t* given, const std::size_t* kept) { return given != nullptr ? given : kept; };
  setRange(launch,
           {before.dimensions, either(change.global_work_offset, offset), either(change.global_work_size, global),
            either(change.local_work_size, local[0] == 0 ? nullptr : local)});
  require(launch.range.isUniform() == before.isUniform(), CL_INVALID_OPERATION,
          "an update cannot change whether the work-groups are uniform");
}

}  // namespace

graph::Launch changed(graph::Launch launch, const reprise_mutable_dispatch_config& change,
                      cl_mutable_dispatch_fields_khr updatable) {
  const auto permit = [&](bool wanted, cl_mutable_dispatch_fields_khr field) {
    require(!wanted || (updatable & field) != 0, CL_INVALID_OPERATION, "a field was not recorded as updatable");
  };
  permit(change.global_work_offset != nullptr, CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR);
  permit(change.global_work_size != nullptr, CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR);
  permit(change.local_work_size != nullptr, CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR);
  permit(change.num_args != 0 || change.num_svm_args != 0, CL_MUTABLE_DISPATCH_ARGUMENTS_KHR);
  permit(change.num_exec_infos != 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR);
  for (const auto& argument : countedList(change.arg_list, change.num_args)) {
    setArgument(launch, argument.arg_index, argument.arg_size, argument.arg_value);
  }
  for (const auto& argument : countedList(change.arg_svm_list, change.num_svm_args)) {
    setSvmArgument(launch, argument.arg_index, argument.arg_value);
  }
  for (const auto& info : countedList(change.exec_info_list, change.num_exec_infos)) {
    setExecInfo(launch, info.param_name, info.param_value_size, info.param_value);
  }
  changeRange(launch, change);
  return launch;
}

}  // namespace reprise::capture
