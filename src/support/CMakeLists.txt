find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

reprise_library(reprise_support ${CMAKE_DL_LIBS})
target_include_directories(reprise_support SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(reprise_support PRIVATE nlohmann_json::nlohmann_json)
