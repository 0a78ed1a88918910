add_library(reprise_testing STATIC main.cpp paths.cpp process.cpp rig.cpp work.cpp)
target_include_directories(reprise_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(reprise_testing PUBLIC reprise_options GTest::gmock GTest::gtest OpenCL::OpenCL)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")
