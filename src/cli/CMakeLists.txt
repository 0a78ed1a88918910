find_package(CLI11 REQUIRED)

add_executable(reprise_cli)
reprise_sources(reprise_cli)
target_link_libraries(reprise_cli PRIVATE reprise_plan reprise_compiler CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(reprise_cli PRIVATE REPRISE_VERSION="${PROJECT_VERSION}")
reprise_embed(reprise_cli workloads.cl)
# The command's own code is never hot, and CLI11 and the JSON library take long to optimise.
target_compile_options(reprise_cli PRIVATE -O1)
set_target_properties(reprise_cli PROPERTIES OUTPUT_NAME reprise)
# Relocating Clang's tables would be most of what `reprise run` adds to a program's start.
target_link_options(reprise_cli PRIVATE -no-pie)
