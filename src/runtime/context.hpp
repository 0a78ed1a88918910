// Tells the application what went wrong.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <string>

namespace reprise::runtime {

struct ContextCallback {
  void(CL_CALLBACK* function)(const char*, const void*, std::size_t, void*) = nullptr;
  void* userData = nullptr;
};

// For every new context, with a callback or not, since handles are reused.
void setContextCallback(cl_context context, ContextCallback callback);

// Logs an error and gives it to the context's callback. That is the user's code: hold no lock.
void reportError(cl_context context, const std::string& message);

}  // namespace reprise::runtime
