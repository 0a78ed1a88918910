add_library(reprise_layer SHARED)
reprise_sources(reprise_layer)
target_link_libraries(reprise_layer PRIVATE reprise_capture)
target_compile_definitions(reprise_layer PRIVATE REPRISE_VERSION="${PROJECT_VERSION}")
# nodelete: worker threads and the driver's callbacks outlive a loader that closes its layers.
target_link_options(reprise_layer PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # An application may bring an older libstdc++, and loaders are silent about a layer that does not load.
  target_link_options(reprise_layer PRIVATE -static-libstdc++ LINKER:-z,defs)
endif()
set_target_properties(reprise_layer PROPERTIES OUTPUT_NAME reprise LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
