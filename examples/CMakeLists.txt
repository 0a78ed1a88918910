# Each NAME.cpp becomes build/examples/NAME, with the text of NAME.cl embedded. They are plain OpenCL programs.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

file(GLOB mains CONFIGURE_DEPENDS *.cpp)
foreach(main ${mains})
  get_filename_component(name ${main} NAME_WE)
  add_executable(example_${name} ${main})
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE reprise_options OpenCL::OpenCL)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl)
    reprise_embed(example_${name} ${name}.cl)
  endif()
endforeach()

# These enable the layer by themselves.
foreach(name conjugate_gradients heat)
  target_link_libraries(example_${name} PRIVATE reprise::reprise)
endforeach()

# Every example checks its own result.
reprise_command_test(example_quicksort ${REPRISE_RUN} $<TARGET_FILE:example_quicksort> 300000)
reprise_command_test(example_bfs ${REPRISE_RUN} $<TARGET_FILE:example_bfs> 16384)
reprise_command_test(example_mandelbrot ${REPRISE_RUN} $<TARGET_FILE:example_mandelbrot> 512 test.ppm)
reprise_command_test(example_conjugate_gradients $<TARGET_FILE:example_conjugate_gradients>)
reprise_command_test(example_heat $<TARGET_FILE:example_heat> 20001)
reprise_command_test(example_pyopencl ${REPRISE_RUN} /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/tree_sum.py)
