#include "plan/preparation.hpp"

#include <algorithm>
#include <map>

#include "backend/live/live_backend.hpp"
#include "module/serialization.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/compile_service.hpp"
#include "runtime/programs/compiler_process.hpp"
#include "runtime/programs/encoding.hpp"
#include "support/disk_cache.hpp"
#include "support/log.hpp"

namespace reprise::plan {
namespace {

struct LoopProgram {
  runtime::ProgramSource source;
  std::string lowered;  // Its module, if the application's build made one.
  std::vector<std::string> kernels;
};

auto fieldsOf(runtime::MaybeConst<LoopProgram> auto& program) {
  auto& source = program.source;
  return std::tie(source.units, source.savedFiles, source.linkOptions, source.needsLowering, program.lowered,
                  program.kernels);
}

std::vector<LoopProgram> programsOf(const Functions& functions) {
  std::vector<LoopProgram> programs;
  std::map<std::uint64_t, std::size_t> places;
  for (const auto& function : functions) {
    const auto& build = function->build();
    if (!build) continue;
    const auto [place, isNew] = places.try_emplace(build->identity(), programs.size());
    if (isNew) {
      programs.push_back({build->programSource(), build->lowered() != nullptr ? serialize(*build->lowered()) : "", {}});
    }
    programs[place->second].kernels.push_back(function->name());
  }
  return programs;
}

Functions functionsOf(cl_context context, cl_device_id device, const std::vector<LoopProgram>& programs) {
  Functions functions;
  for (const auto& [source, lowered, kernels] : programs) {
    runtime::Build::Lowered parts;
    if (auto module = deserialize<Module>(lowered)) parts.module = std::make_shared<const Module>(std::move(*module));
    const auto build = std::make_shared<const runtime::Build>(context, device, source, std::move(parts));
    for (const auto& name : kernels) functions.push_back(runtime::KernelFunction::of(context, device, build, name));
  }
  std::ranges::sort(functions, {}, [](const auto& function) { return function->id(); });
  return functions;
}

}  // namespace

void prepareElsewhere(const Functions& functions, Way way, const PeriodCosts& costs) {
  const auto programs = programsOf(functions);
  if (programs.empty() || diskCache().folder().empty()) return;
  auto* const device = functions.front()->device();
  // The last three make the job a new one when its result would differ.
  const auto loop = runtime::Writer::encode(programs, way, runtime::compilerStamp(), settings().math, settings().mode);
  const auto key = loopsKey(device);
  const auto result =
      runtime::runOptional(device, runtime::JobKind::Loop, loop,
                           runtime::Writer::encode(key.low, key.high, costs.driver, costs.areOfLongRun));
  if (result.status != CL_SUCCESS) return log(LogLevel::Debug, "a loop was not prepared: " + result.text);
  // The job may have been done for another command line.
  if (auto prepared = decodeLoop(result.text)) {
    prepared->costs = costs;
    remember(key, *prepared);
  }
}

std::string prepareHere(cl_context context, cl_device_id device, std::string_view loop, std::string_view extra) {
  std::vector<LoopProgram> programs;
  Way way = Driver;
  runtime::Reader(loop).decode(programs, way);
  Digest key;
  PeriodCosts costs;
  runtime::Reader(extra).decode(key.low, key.high, costs.driver, costs.areOfLongRun);
  const auto fusion = fuse(functionsOf(context, device, programs));
  if (fusion->modules.empty()) return "";
  const RememberedLoop prepared{fusion, Ways().set(way), std::nullopt, std::nullopt, costs};
  remember(key, prepared);
  if (way == Live) {
    const backend::live::Live tested(context, device, fusion, std::make_shared<backend::live::Ring>(context, device));
  } else if (way == Interpreter) {
    const backend::Interpreter cached(context, device, fusion);
  }
  return encodeLoop(prepared);
}

}  // namespace reprise::plan
