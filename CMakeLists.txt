cmake_minimum_required(VERSION 3.25)
project(reprise VERSION 0.1.0 DESCRIPTION "Device-side enqueue and cheap launch loops for any OpenCL driver" LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

option(REPRISE_DEVELOPMENT "Build the tests and the benchmark" ON)
# A newer compiler's warnings must not stop an installation.
option(REPRISE_WERROR "Treat warnings as errors" ${REPRISE_DEVELOPMENT})
option(REPRISE_UNITY "Compile each source folder as one file: quicker from scratch, slower after a small change" OFF)

include(cmake/Targets.cmake)

foreach(part support graph module compiler driver executor runtime backend plan capture layer enable witness cli)
  add_subdirectory(src/${part})
endforeach()

# With build/python on PYTHONPATH, the package finds the layer of this build.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/reprise ${PROJECT_BINARY_DIR}/python/reprise SYMBOLIC)

enable_testing()
add_subdirectory(examples)
if(REPRISE_DEVELOPMENT)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

if(SKBUILD)
  include(cmake/Wheel.cmake)
else()
  include(cmake/Install.cmake)
endif()
