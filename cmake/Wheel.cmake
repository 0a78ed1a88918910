# What the wheel holds beside the Python package. pip puts these in the environment's own bin/ and lib/, so the command
# starts with no interpreter before it, and finds the layer as in any other installation.
install(TARGETS reprise_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS reprise_layer reprise_witness LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib)
