#pragma once

#include <chrono>

namespace reprise::os {

// Since this process began, to about 10 ms. 0 if the system does not say.
std::chrono::nanoseconds processAge();

}  // namespace reprise::os
