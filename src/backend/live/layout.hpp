// The constants that the host shares with the live kernel.
#pragma once

namespace reprise::backend::live {

#include "backend/live/cl/ring_layout.h"

}  // namespace reprise::backend::live
