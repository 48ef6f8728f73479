# `cpack` makes a Debian package of the gate alone. Unless the program is static, it fits only
# the distribution that builds it.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR}" flopgate gate /)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PACKAGE_CONTACT "The flopgate project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "\
flopgate builds a change and its base, times their benchmarks
side by side, recomputes their FLOPs, and passes or fails the change.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# What no link command shows: git is run, and a shared libcurl is loaded on first use.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.25)")
if(FLOPGATE_STATIC)
  install(FILES "${PROJECT_BINARY_DIR}/NOTICES.txt" DESTINATION share/doc/flopgate RENAME copyright
    COMPONENT gate)
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libcurl4t64 | libcurl4")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, ccache, cmake, valgrind")

include(CPack)
