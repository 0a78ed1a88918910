# `reprise run` preloads this into every process of a command, so it needs nothing but the C library.
add_library(reprise_witness MODULE witness.cpp)
set_target_properties(reprise_witness PROPERTIES OUTPUT_NAME reprise-witness)
target_link_libraries(reprise_witness PRIVATE reprise_options)
target_compile_options(reprise_witness PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(reprise_witness PRIVATE -fno-sanitize=all LINKER:--as-needed)
add_dependencies(reprise_layer reprise_witness)
