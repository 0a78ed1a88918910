// The ways to launch from the device. A job names one, and run.py keeps the fastest that gives the right result.
#pragma once

#include "bench/cuda/device.cuh"

namespace bench {

enum class Stream { Block, Thread, Named, Forget, Tail };

inline Stream streamNamed(const std::string& name) {
  const std::map<std::string, Stream> streams{{"block", Stream::Block},
                                              {"thread", Stream::Thread},
                                              {"named", Stream::Named},
                                              {"forget", Stream::Forget},
                                              {"tail", Stream::Tail}};
  return streams.at(name);
}

// One thread's use of a stream. With `retry`, a launch that finds the pool full is tried again, for a few seconds.
class Launcher {
 public:
  __device__ explicit Launcher(Stream kind, bool retry = false) : kind_(kind) {
    if (retry) deadline_ = clock64() + kPatience;
    if (kind == Stream::Thread) stream_ = cudaStreamPerThread;
    if (kind == Stream::Forget) stream_ = cudaStreamFireAndForget;
    if (kind == Stream::Tail) stream_ = cudaStreamTailLaunch;
    if (kind == Stream::Named) cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking);
  }
  __device__ ~Launcher() {
    if (kind_ == Stream::Named) cudaStreamDestroy(stream_);
  }

  template <class Launch>
  __device__ void operator()(Launch launch) const {
    do {
      launch(stream_);
    } while (deadline_ != 0 && cudaGetLastError() != cudaSuccess && clock64() < deadline_);
  }

 private:
  static constexpr long long kPatience = 4'000'000'000;

  Stream kind_;
  long long deadline_ = 0;
  cudaStream_t stream_ = nullptr;
};

}  // namespace bench
