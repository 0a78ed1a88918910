#include "runtime/context.hpp"

#include <mutex>
#include <unordered_map>

#include "support/immortal.hpp"
#include "support/log.hpp"

namespace reprise::runtime {
namespace {

class Callbacks {
 public:
  void set(cl_context context, ContextCallback callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.erase(context);
    if (callback.function != nullptr) callbacks_.emplace(context, callback);
  }

  ContextCallback find(cl_context context) {
    const std::lock_guard lock(mutex_);
    const auto found = callbacks_.find(context);
    return found == callbacks_.end() ? ContextCallback{} : found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<cl_context, ContextCallback> callbacks_;
};

}  // namespace

void setContextCallback(cl_context context, ContextCallback callback) { immortal<Callbacks>().set(context, callback); }

void reportError(cl_context context, const std::string& message) {
  log(LogLevel::Error, message);
  const auto callback = immortal<Callbacks>().find(context);
  if (callback.function != nullptr) callback.function(("reprise: " + message).c_str(), nullptr, 0, callback.userData);
}

}  // namespace reprise::runtime
