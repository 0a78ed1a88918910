# The programs that bench/run.py starts. Each .cpp or .cu file in their folders registers its own cases.
file(GLOB opencl_sources CONFIGURE_DEPENDS opencl/*.cpp)
add_executable(bench_opencl ${opencl_sources})
target_include_directories(bench_opencl PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_opencl PRIVATE reprise_options OpenCL::OpenCL)
# The host computes the expected results, which is slow unless its loops vectorise.
target_compile_options(bench_opencl PRIVATE -O3)
# For the examples' embedded kernels.
add_dependencies(bench_opencl example_bfs example_conjugate_gradients)

# Built only when asked for, since it needs three libraries; docs/applications.md names their packages.
file(GLOB application_sources CONFIGURE_DEPENDS applications/*.cpp)
add_executable(bench_applications EXCLUDE_FROM_ALL ${application_sources} opencl/device.cpp opencl/main.cpp)
target_include_directories(bench_applications PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_applications PRIVATE reprise_options clblast clFFT OpenCL::OpenCL)
configure_file(applications/water.py ${PROJECT_BINARY_DIR}/bin/bench_openmm COPYONLY)

find_program(REPRISE_NVCC nvcc PATHS /usr/local/cuda/bin DOC "The compiler of the CUDA twins; OFF leaves them out")
if(REPRISE_NVCC)
  set(CMAKE_CUDA_COMPILER ${REPRISE_NVCC})
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that the CUDA twins are built for")
  enable_language(CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu)
  add_executable(bench_cuda ${cuda_sources})
  target_include_directories(bench_cuda PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(bench_cuda PRIVATE -O3)
  set_target_properties(bench_cuda PROPERTIES
    CUDA_STANDARD 17 CUDA_SEPARABLE_COMPILATION ON CUDA_RUNTIME_LIBRARY Static)
endif()

reprise_command_test(bench_smoke python3 ${CMAKE_CURRENT_SOURCE_DIR}/run.py --build ${PROJECT_BINARY_DIR} smoke)
