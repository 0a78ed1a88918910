# Each FOLDER/NAME.cpp is a program of its own, build/tests/FOLDER_NAME, and one CTest test. The files of an optional
# folder FOLDER/NAME/ are compiled into it too.
find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# The tests' own speed does not matter; the time to compile them does.
add_compile_options(-O0)
# A precompiled header serves only code with the same flags, and libraries and programs differ in this one.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)

add_subdirectory(support)

# reprise_lint_as_one(FOLDER LIBRARY...): clang-tidy spends most of its time in GoogleTest's headers. This target is
# never built; it stands for the folder's programs in compile_commands.json.
function(reprise_lint_as_one folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(lint_${folder} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(lint_${folder} PRIVATE reprise_testing ${ARGN})
  reprise_compile_as_one(lint_${folder})
endfunction()

# reprise_tests(FOLDER LIBRARY...)
function(reprise_tests folder)
  if(REPRISE_UNITY)
    reprise_lint_as_one(${folder} ${ARGN})
    set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)
  endif()
  file(GLOB mains CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(main ${mains})
    get_filename_component(stem ${main} NAME_WE)
    set(name ${folder}_${stem})
    file(GLOB parts CONFIGURE_DEPENDS ${folder}/${stem}/*.cpp)
    add_executable(${name} ${main} ${parts})
    target_link_libraries(${name} PRIVATE reprise_testing ${RAPIDCHECK_LIBRARY} ${ARGN})
    target_precompile_headers(${name} REUSE_FROM reprise_testing)
    if(parts)
      reprise_compile_as_one(${name})
    endif()
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS ${folder})
  endforeach()
endfunction()

reprise_tests(api)
reprise_tests(unit reprise_plan reprise_runtime reprise_executor reprise_driver reprise_module reprise_support)
reprise_tests(compiler reprise_compiler reprise_module reprise_support)

# Each NAME_driver/ is a layer that tests load beneath Reprise, build/tests/libNAME_driver.so.
file(GLOB mocks CONFIGURE_DEPENDS *_driver)
foreach(folder ${mocks})
  get_filename_component(name ${folder} NAME)
  add_library(${name} MODULE ${folder}/${name}.cpp)
  target_link_libraries(${name} PRIVATE reprise_options)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_dependencies(reprise_testing ${name})
endforeach()

# With the system's PyOpenCL and loader. install_pip runs all the Python tests, with PyPI's.
reprise_command_test(python_package ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
  /usr/bin/python3 -m unittest discover --pattern test_enable.py --start-directory ${CMAKE_CURRENT_SOURCE_DIR}/python)

foreach(way tree tarball deb clone pip)
  reprise_command_test(install_${way} ${CMAKE_CURRENT_SOURCE_DIR}/install/run ${way} ${PROJECT_BINARY_DIR})
  # Each of these writes the build folder's list of installed files, or uses every core.
  set_tests_properties(install_${way} PROPERTIES RESOURCE_LOCK installation TIMEOUT 1800)
endforeach()

# The longest tests start first, so that no core idles at the end.
set_tests_properties(install_pip api_launch_graphs api_executor_forms api_command_buffers PROPERTIES COST 100)
set_tests_properties(install_clone python_package PROPERTIES COST 50)
