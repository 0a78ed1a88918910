#include <iostream>
#include <stdexcept>

#include "cli/commands.hpp"
#include "cli/devices.hpp"
#include "runtime/programs/lowered_build.hpp"
#include "runtime/programs/translation.hpp"
#include "support/os/environment.hpp"
#include "support/os/files.hpp"

namespace reprise::cli {

int lower(const std::string& file, const std::vector<std::string>& buildOptions, unsigned deviceNumber) {
  auto text = os::readFile(file);
  if (!text) throw std::runtime_error("cannot read " + file);
  runtime::ProgramSource programSource;
  auto& unit = programSource.units.emplace_back();
  unit.source = {file, std::move(*text)};
  unit.options = {"-cl-std=CL2.0", "-I" + std::filesystem::absolute(file).parent_path().string()};
  unit.options.insert(unit.options.end(), buildOptions.begin(), buildOptions.end());

  os::setVariable("OPENCL_LAYERS", "");  // The generator asks what the bare driver can do.
  const Session session(deviceNumber);
  try {
    const auto lowering = runtime::lower(programSource, session.context.get(), session.device);
    std::cerr << lowering.log;
    std::cout << runtime::loweredSource(programSource, lowering.module, session.device);
    return 0;
  } catch (const driver::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace reprise::cli
