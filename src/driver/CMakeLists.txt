reprise_library(reprise_driver reprise_support)
target_include_directories(reprise_driver SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
reprise_embed(reprise_driver cl/behaviour.cl cl/portable.cl cl/cpu.cl cl/ptx.cl)
