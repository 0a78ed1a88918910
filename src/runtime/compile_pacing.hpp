// When a compiler may open its context. On some devices that stalls the application's commands, which a short program
// would feel and never be repaid for. So it waits until the stall is a small share of the application's run, or until
// the application has ended.
#pragma once

#include <chrono>

namespace reprise::runtime::compile_pacing {

// Any thread may call these.

// The run counts from the first call. Before it, there is nothing to stall.
void noteLaunch();
// The commands that are pending will keep the device busy for this long.
void noteWorkAhead(std::chrono::nanoseconds work);
[[nodiscard]] bool isWaiting();
void awaitRoomFor(std::chrono::nanoseconds stall);

// The next two waits are short, and end when exit begins.
void noteExit();
// Starting the compiler's process stalls the application too, though far less.
void awaitRoomForProcess();
// Whether so much work turns out to be pending that there is room for the stall at once, and time to spare.
bool awaitWorkAhead(std::chrono::nanoseconds stall);

}  // namespace reprise::runtime::compile_pacing
