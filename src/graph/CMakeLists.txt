reprise_library(reprise_graph)
target_include_directories(reprise_graph SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
