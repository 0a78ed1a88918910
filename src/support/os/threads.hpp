#pragma once

#include <functional>

namespace reprise::os {

// Detached. It receives none of the application's signals.
void startThread(const char* name, std::function<void()> body);

bool isMainThread();
// The calling thread, and the processes that it starts, yield to others from now on.
void lowerThreadPriority();

}  // namespace reprise::os
