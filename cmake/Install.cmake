# The installed tree and its packages. The layer and the command find each other as ../lib and ../bin, so the folders
# are fixed and the tree can be moved.
include(CMakePackageConfigHelpers)

add_library(reprise_headers INTERFACE)
target_include_directories(reprise_headers INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(reprise_headers INTERFACE OpenCL::OpenCL)
set_target_properties(reprise_headers PROPERTIES EXPORT_NAME headers)
set_target_properties(reprise_layer PROPERTIES EXPORT_NAME layer)
set_target_properties(reprise_cli PROPERTIES EXPORT_NAME command)
install(TARGETS reprise_layer reprise_enable reprise_cli reprise_headers EXPORT reprise
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS reprise_witness LIBRARY DESTINATION lib)
install(TARGETS example_quicksort example_bfs example_mandelbrot RUNTIME DESTINATION lib/reprise/examples)
install(FILES examples/tree_sum.py examples/conjugate_gradients.py examples/conjugate_gradients.cl
  DESTINATION lib/reprise/examples)
install(DIRECTORY include/reprise DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/reprise RENAME copyright)
install(DIRECTORY docs DESTINATION share/doc/reprise)
install(FILES README.md DESTINATION share/doc/reprise OPTIONAL)

set(staged ${PROJECT_BINARY_DIR}/packaging)
write_basic_package_version_file(${staged}/reprise-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT reprise NAMESPACE reprise:: FILE reprise-targets.cmake DESTINATION lib/cmake/reprise)
install(FILES packaging/reprise-config.cmake ${staged}/reprise-config-version.cmake DESTINATION lib/cmake/reprise)

configure_file(packaging/reprise.pc.in ${staged}/reprise.pc @ONLY)
install(FILES ${staged}/reprise.pc DESTINATION lib/pkgconfig)

# The man page lists the settings from their one declaration.
set(declarations ${PROJECT_SOURCE_DIR}/src/support/settings.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${declarations})
file(READ ${declarations} MAN_SETTINGS)
set(field "[ \n]*\"([^\"]*)\"")
string(REGEX REPLACE "//[^\n]*\n" "" MAN_SETTINGS "${MAN_SETTINGS}")
string(REGEX REPLACE "REPRISE_SETTING\\([^\"]*${field},${field},${field},${field}\\)"
  ".TP\n.BR --\\1 \", \" \\2\n\\4. Default: \\3." MAN_SETTINGS "${MAN_SETTINGS}")
string(REPLACE " Default: ." "" MAN_SETTINGS "${MAN_SETTINGS}")
string(REPLACE "-" "\\-" MAN_SETTINGS "${MAN_SETTINGS}")
string(STRIP "${MAN_SETTINGS}" MAN_SETTINGS)
configure_file(packaging/reprise.1.in ${staged}/reprise.1 @ONLY)
install(FILES ${staged}/reprise.1 DESTINATION share/man/man1)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Reprise project")
set(CPACK_PACKAGE_DESCRIPTION
  "Reprise is an OpenCL layer. It runs unchanged programs on their usual driver, and gives them\n"
  "device-side enqueue, fused launch loops and enqueue calls that do not block.")
string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The first loader that loads layers.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ocl-icd-libopencl1 (>= 2.3)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
include(CPack)
