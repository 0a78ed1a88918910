# A user's project, built against an installed Reprise.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)
find_package(reprise 0.1 REQUIRED)
enable_testing()

add_executable(plain has_device_enqueue.c)
target_link_libraries(plain PRIVATE reprise::headers)
add_test(NAME wrapped COMMAND reprise::command run -- $<TARGET_FILE:plain>)

add_executable(linked has_device_enqueue.c)
target_link_libraries(linked PRIVATE reprise::reprise)
add_test(NAME linked COMMAND linked)
