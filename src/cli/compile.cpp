#include <iostream>
#include <sstream>
#include <stdexcept>

#include "cli/commands.hpp"
#include "compiler/compiler.hpp"
#include "module/serialization.hpp"
#include "support/os/process.hpp"
#include "support/settings.hpp"

namespace reprise::cli {

int compile() {
  constexpr Bytes kMemoryLimit = Bytes{4} << 30;
  os::endSelfWithParent();
  // The layer keeps the time, but it may be stopped meanwhile.
  os::limitSelf(std::chrono::seconds(settings().compileSeconds) * 2, kMemoryLimit);

  std::ios::sync_with_stdio(false);
  std::ostringstream input;
  input << std::cin.rdbuf();
  const auto request = deserialize<CompileRequest>(input.view());
  if (!request) throw std::runtime_error("the request is not one of this release's layer");
  std::cout << serialize(compiler::compile(*request)) << std::flush;
  return 0;
}

}  // namespace reprise::cli
