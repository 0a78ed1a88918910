add_library(reprise_testing STATIC main.cpp paths.cpp process.cpp rig.cpp work.cpp)
target_include_directories(reprise_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(reprise_testing PUBLIC reprise_options GTest::gmock GTest::gtest OpenCL::OpenCL)
target_compile_definitions(reprise_testing PUBLIC
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_precompile_headers(reprise_testing PRIVATE <gmock/gmock.h> <filesystem> <thread>)
reprise_compile_as_one(reprise_testing)
