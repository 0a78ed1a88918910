reprise_library(reprise_runtime reprise_driver reprise_support
  $<TARGET_NAME_IF_EXISTS:reprise_executor> $<TARGET_NAME_IF_EXISTS:reprise_module>)
target_link_libraries(reprise_runtime PRIVATE nlohmann_json::nlohmann_json)
