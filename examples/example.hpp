// What the examples share: a device with a default device queue, and a main() that reports errors.
#pragma once

#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

// Makes the first platform's default device, and a queue on it, the defaults of the C++ bindings.
inline cl::Program buildWithDeviceQueue(const std::string& source) {
  const cl::Device device = cl::Device::getDefault();
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  if (device.getInfo<CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES>() == 0) {
    throw std::runtime_error(name + " has no device enqueue; start this with `reprise run --`");
  }
  std::printf("On %s\n", name.c_str());

  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  cl_int status = CL_SUCCESS;
  // It lives as long as the process.
  clCreateCommandQueueWithProperties(cl::Context::getDefault()(), device(), properties, &status);
  if (status != CL_SUCCESS) throw cl::Error(status, "clCreateCommandQueueWithProperties");

  cl::Program program(source);
  program.build("-cl-std=CL2.0");
  return program;
}

template <class Element>
cl::Buffer upload(const std::vector<Element>& elements) {
  return {CL_MEM_COPY_HOST_PTR, elements.size() * sizeof(Element), const_cast<Element*>(elements.data())};
}

template <class Element = cl_uint>
std::vector<Element> download(const cl::Buffer& buffer) {
  std::vector<Element> elements(buffer.getInfo<CL_MEM_SIZE>() / sizeof(Element));
  cl::enqueueReadBuffer(buffer, CL_TRUE, 0, elements.size() * sizeof(Element), elements.data());
  return elements;
}

// Launches one work-item, waits for all that it starts, and returns the milliseconds that this took.
template <class... Arguments>
double launchParent(const cl::Program& program, const char* name, const Arguments&... arguments) {
  cl::KernelFunctor<Arguments...> parent(program, name);
  const auto start = std::chrono::steady_clock::now();
  parent(cl::EnqueueArgs(cl::NDRange(1)), arguments...).wait();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

inline cl_uint parseCount(const std::string& text, cl_uint least, cl_uint most) {
  const bool digits = !text.empty() && text.size() <= 10 && text.find_first_not_of("0123456789") == std::string::npos;
  if (digits && std::stoull(text) >= least && std::stoull(text) <= most) return std::stoul(text);
  throw std::runtime_error("'" + text + "' is not a number from " + std::to_string(least) + " to " +
                           std::to_string(most));
}

// `body` returns whether its result was right.
inline int exitStatusOf(bool (*body)(const std::vector<std::string>&), int argc, char** argv) {
  try {
    return body({argv + 1, argv + argc}) ? 0 : 1;
  } catch (const cl::BuildError& error) {
    for (const auto& log : error.getBuildLog()) std::fprintf(stderr, "%s\n", log.second.c_str());
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s returned %d\n", error.what(), error.err());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 1;
}

}  // namespace example
