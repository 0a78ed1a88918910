#include "bench/cuda/device.cuh"

int main(int argc, char** argv) { return bench::runJobs<bench::Device>(argc, argv); }
