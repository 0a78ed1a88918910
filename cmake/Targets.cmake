# What every target of the project compiles with.
add_library(reprise_options INTERFACE)
target_compile_options(reprise_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra $<$<BOOL:${REPRISE_WERROR}>:-Werror>>)
target_compile_definitions(reprise_options INTERFACE
  CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS=
  CL_USE_DEPRECATED_OPENCL_1_0_APIS CL_USE_DEPRECATED_OPENCL_1_1_APIS CL_USE_DEPRECATED_OPENCL_1_2_APIS
  CL_USE_DEPRECATED_OPENCL_2_2_APIS)
target_include_directories(reprise_options INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)
# Header-only, so that the layer brings no shared library into the application.
target_link_libraries(reprise_options INTERFACE fmt::fmt-header-only Threads::Threads)

# reprise_compile_as_one(TARGET): with REPRISE_UNITY, its files share one translation unit, and so one reading of the
# headers, which takes most of the compiler's and clang-tidy's time.
function(reprise_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${REPRISE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  if(REPRISE_UNITY)
    # GCC takes an included .cpp file for a header.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

# reprise_sources(TARGET): adds every .cpp file below the current folder.
function(reprise_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  target_sources(${target} PRIVATE ${sources})
  reprise_compile_as_one(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# reprise_library(NAME DEPENDENCY...): a static library of every .cpp file below the current folder.
function(reprise_library name)
  add_library(${name} STATIC)
  reprise_sources(${name})
  target_link_libraries(${name} PUBLIC reprise_options ${ARGN})
endfunction()

# reprise_embed(TARGET FILE...): after this, `#include "embedded/NAME.inc"` is the file's text as a string literal.
function(reprise_embed target)
  foreach(file ${ARGN})
    get_filename_component(path ${file} ABSOLUTE)
    get_filename_component(name ${file} NAME)
    set(output ${PROJECT_BINARY_DIR}/generated/embedded/${name}.inc)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DINPUT=${path} -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
      DEPENDS ${path} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()

# reprise_command_test(NAME COMMAND...): a test that keeps its caches in the build folder.
# A command that starts with ${REPRISE_RUN} runs under the layer.
set(REPRISE_RUN ${PROJECT_BINARY_DIR}/bin/reprise run --)
function(reprise_command_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
    "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache")
endfunction()
