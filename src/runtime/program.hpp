// Moved.
#pragma once

#include "runtime/programs/build.hpp"
