// The process's surroundings.
#pragma once

#include <map>
#include <string>

namespace reprise::os {

std::map<std::string, std::string> environment();
// Empty if it is not set.
std::string variable(const char* name);
// Only while the process has one thread.
void setVariable(const char* name, const std::string& value);

int processId();
// The absolute path of the library or executable that holds this code, with links resolved.
const std::string& ownBinary();

}  // namespace reprise::os
