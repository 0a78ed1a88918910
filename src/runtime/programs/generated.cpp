#include "runtime/programs/generated.hpp"

#include <utility>

#include "driver/capabilities.hpp"
#include "runtime/programs/build.hpp"
#include "runtime/programs/compile_job.hpp"
#include "runtime/programs/driver_program.hpp"
#include "runtime/threads.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

// It is built even if the application ends meanwhile, so that the next run finds it in the cache.
void upgradeInBackground(const std::shared_ptr<executor::Executable>& starter, cl_context context, cl_device_id device,
                         CompileJob full) {
  compileInBackground(
      [weak = std::weak_ptr(starter), context = driver::Context::retain(context), device, full = std::move(full)] {
        if (weak.expired()) return;
        try {
          auto program = buildOptional(context.get(), device, full.source, full.options, full.warmUps);
          if (const auto executable = weak.lock()) executable->upgrade(std::move(program));
          log(LogLevel::Debug, "the full executor has replaced the starter");
        } catch (const driver::Error& error) {
          log(LogLevel::Info, std::string("the full executor was not built, so a slower one runs: ") + error.what());
        }
      });
}

Generated buildWithTraits(cl_context context, cl_device_id device, const executor::Modules& modules,
                          executor::Parts parts, const std::string& options, const driver::ExecutionTraits& traits) {
  const auto allOptions = parts.userKernels ? options + kArgumentInfo : options;
  const auto buildHere = [&] {
    return buildGenerated(context, device, executor::generateSource(modules, traits, parts), allOptions);
  };
  const auto executableOf = [&](const driver::Program& program) {
    return parts.executor ? std::make_shared<executor::Executable>(program, device, modules, traits) : nullptr;
  };
  if (!parts.executor || !traits.wantsStarter || settings().mode != Mode::Auto) {
    const auto program = buildHere();
    return {program, executableOf(program)};
  }

  CompileJob full;
  full.device = driver::capabilities(device).identity;
  full.source = executor::generateSource(modules, traits, parts);
  full.options = options;
  full.warmUps = {{"__rp_execute", traits.lanes, 1}};
  if (const auto binary = full.findBinary()) {
    if (const auto program = loadBinary(context, device, *binary, allOptions)) return {program, executableOf(program)};
  }
  parts.starter = true;
  const auto program = buildHere();
  const auto starter = executableOf(program);
  upgradeInBackground(starter, context, device, std::move(full));
  return {program, starter};
}

}  // namespace

Generated buildModules(cl_context context, cl_device_id device, const executor::Modules& modules, executor::Parts parts,
                       const std::string& options) {
  const auto fastest = driver::executionTraits(device);
  const auto portable = driver::portableTraits(device);
  try {
    return buildWithTraits(context, device, modules, parts, options, fastest);
  } catch (const driver::Error& refusal) {
    if (refusal.code() != CL_BUILD_PROGRAM_FAILURE || fastest.primitives == portable.primitives) throw;
    auto generated = buildWithTraits(context, device, modules, parts, options, portable);
    log(LogLevel::Info, "the driver refused the tuned executor, so the portable one runs; REPRISE_LOG=debug says why");
    log(LogLevel::Debug, refusal.what());
    return generated;
  }
}

std::shared_ptr<const executor::Executable> buildExecutable(cl_context context, cl_device_id device,
                                                            const executor::Modules& modules,
                                                            const std::string& options, bool detailedErrors) {
  return buildModules(context, device, modules, {.executor = true, .detailedErrors = detailedErrors}, options)
      .executable;
}

}  // namespace reprise::runtime
