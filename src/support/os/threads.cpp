#include "support/os/threads.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <thread>
#include <utility>

namespace reprise::os {

void startThread(const char* name, std::function<void()> body) {
  std::thread([name, body = std::move(body)] {
    sigset_t signals;
    sigfillset(&signals);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&signals, fault);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    pthread_setname_np(pthread_self(), name);
    body();
  }).detach();
}

bool isMainThread() { return gettid() == getpid(); }

void lowerThreadPriority() { setpriority(PRIO_PROCESS, gettid(), 5); }

}  // namespace reprise::os
