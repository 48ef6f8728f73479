# The package flopgate_attention.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A folder of their own, as names like libattention.a could be anybody's.
install(TARGETS attention_core attention EXPORT flopgate_attention
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/flopgate
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/flopgate_attention)
install(EXPORT flopgate_attention NAMESPACE flopgate:: DESTINATION ${package_dir}
  FILE flopgate_attention-targets.cmake)
configure_file(cmake/config.cmake.in flopgate_attention-config.cmake @ONLY)
write_basic_package_version_file(flopgate_attention-config-version.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/flopgate_attention-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/flopgate_attention-config-version.cmake
  DESTINATION ${package_dir})
