reprise_library(reprise_driver reprise_support)
target_include_directories(reprise_driver SYSTEM PUBLIC ${OpenCL_INCLUDE_DIRS})
file(GLOB deviceSources CONFIGURE_DEPENDS cl/*)
reprise_embed(reprise_driver ${deviceSources})
