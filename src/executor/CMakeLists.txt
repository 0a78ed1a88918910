reprise_library(reprise_executor reprise_driver reprise_graph)
file(GLOB deviceSources CONFIGURE_DEPENDS cl/*)
reprise_embed(reprise_executor ${deviceSources})
