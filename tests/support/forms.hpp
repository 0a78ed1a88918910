// Gives PoCL the executor of another kind of device, for the whole process and those that it starts:
//   if (rerunWith({executorForm("teams")})) return;
#pragma once

#include <string>

#include "tests/support/paths.hpp"

namespace reprise::test {

// The names are those of the files in forms/.
inline std::string executorForm(const std::string& name) {
  return "_REPRISE_TEST_TRAITS=" + sourcePath("tests/support/forms/" + name + ".cl");
}

}  // namespace reprise::test
