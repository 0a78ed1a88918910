# reprise::reprise: the public headers, and a library whose only job is to enable the layer.
add_library(reprise_enable SHARED enable.cpp)
add_library(reprise::reprise ALIAS reprise_enable)
set_target_properties(reprise_enable PROPERTIES OUTPUT_NAME reprise-enable EXPORT_NAME reprise)
add_dependencies(reprise_enable reprise_layer)
target_link_libraries(reprise_enable PRIVATE reprise_support INTERFACE OpenCL::OpenCL)
target_include_directories(reprise_enable INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_definitions(reprise_enable INTERFACE CL_ENABLE_BETA_EXTENSIONS=)

# The application calls nothing in the library, so the linker must be told to keep it.
target_link_options(reprise_enable INTERFACE
  LINKER:--push-state,--no-as-needed $<TARGET_LINKER_FILE:reprise::reprise> LINKER:--pop-state)
# Where another loader comes first and ignores layers, this puts ours before it.
get_filename_component(loader_folder ${OpenCL_LIBRARY} DIRECTORY)
target_link_options(reprise_enable PRIVATE LINKER:--auxiliary=${loader_folder}/libOpenCL.so.1)
