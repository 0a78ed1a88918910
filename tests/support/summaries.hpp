// Lowered kernels, and launches of them as graph/footprint.hpp takes them.
#pragma once

#include <stdexcept>

#include "graph/footprint.hpp"
#include "runtime/programs/compiler_process.hpp"

namespace reprise::test {

inline Module moduleWithSummaries(const std::string& source, const std::string& version = "CL1.2") {
  CompileRequest request;
  request.units.push_back({{"test.cl", source}, {"-cl-std=" + version}, {}});
  request.target.extensions = {"cl_khr_fp64", "cl_khr_global_int32_base_atomics"};
  request.target.macros = {"__IMAGE_SUPPORT__=1"};
  request.target.native = {true, true, true, true, true};
  request.target.outputVersion = version == "CL1.2" ? 120 : 200;
  request.goal = CompileGoal::Lower;
  CompileResult result = runtime::runCompiler(request);
  if (!result.success) throw std::runtime_error(result.log);
  return std::move(result.module);
}

// With one value for each parameter, of which those for pointers do not count.
inline graph::Launch launchWithValues(const Entry& entry, const graph::Range& range,
                                      const std::vector<std::int64_t>& values) {
  graph::Launch launch;
  launch.range = range;
  for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
    const Parameter& parameter = entry.parameters[i];
    const auto kind =
        parameter.kind == ParameterKind::Value ? graph::Argument::Kind::Value : graph::Argument::Kind::Buffer;
    launch.arguments.list.push_back({kind, parameter.size, static_cast<std::uint64_t>(values.at(i))});
  }
  return launch;
}

inline graph::Range lineOf(std::uint32_t items, std::uint32_t group = 0, std::uint64_t offset = 0) {
  const std::uint32_t others = group == 0 ? 0 : 1;
  return {1, {items, 1, 1}, {group, others, others}, {offset, 0, 0}};
}

}  // namespace reprise::test
