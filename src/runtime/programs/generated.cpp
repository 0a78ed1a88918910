#include "runtime/programs/generated.hpp"

#include "runtime/programs/build.hpp"
#include "support/log.hpp"

namespace reprise::runtime {

Generated buildModules(cl_context context, cl_device_id device, const executor::Modules& modules, executor::Parts parts,
                       const std::string& options) {
  const auto buildWith = [&](const driver::ExecutionTraits& traits) {
    return Generated{buildGenerated(context, device, executor::generateSource(modules, traits, parts), options),
                     traits};
  };
  const auto fastest = driver::executionTraits(device);
  const auto portable = driver::portableTraits(device);
  try {
    return buildWith(fastest);
  } catch (const driver::Error& refusal) {
    if (refusal.code() != CL_BUILD_PROGRAM_FAILURE || fastest.primitives == portable.primitives) throw;
    auto generated = buildWith(portable);
    log(LogLevel::Info, "the driver refused the tuned executor, so the portable one runs; REPRISE_LOG=debug says why");
    log(LogLevel::Debug, refusal.what());
    return generated;
  }
}

std::shared_ptr<const executor::Executable> buildExecutable(cl_context context, cl_device_id device,
                                                            const executor::Modules& modules,
                                                            const std::string& options, bool detailedErrors) {
  auto [program, traits] =
      buildModules(context, device, modules, {.executor = true, .detailedErrors = detailedErrors}, options);
  return std::make_shared<const executor::Executable>(std::move(program), device, modules, std::move(traits));
}

}  // namespace reprise::runtime
