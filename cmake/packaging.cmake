# Installs the targets prim and prim_static with the headers, a CMake package and prim.pc, and
# sets up CPack's .deb and .tar.gz.
include(CMakePackageConfigHelpers)

# What the static library needs besides itself.
set(PRIM_PC_PRIVATE_LIBS "-lm -lpthread -ldl -Wl,-z,nodelete")
if(PRIM_USES_TBB)
  string(PREPEND PRIM_PC_PRIVATE_LIBS "-ltbb -lstdc++ ")
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/prim)
install(TARGETS prim EXPORT prim-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS prim_static EXPORT prim-static-targets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT prim-targets NAMESPACE prim:: DESTINATION ${package_dir})
install(EXPORT prim-static-targets NAMESPACE prim:: DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/prim TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/CHANGELOG.md
  DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/prim)

configure_file(${CMAKE_CURRENT_LIST_DIR}/prim-config.cmake.in prim-config.cmake @ONLY)
# Source compatibility: find_package(prim 0.2) accepts 0.3. The soname tracks the ABI.
write_basic_package_version_file(prim-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/prim-config.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/prim-config-version.cmake DESTINATION ${package_dir})

# Paths in prim.pc start from the file itself, so that an installed tree can be moved.
file(RELATIVE_PATH PRIM_PC_INCLUDEDIR
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/prim.pc.in prim.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/prim.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  # install_benchdnn_lite.cmake says what `packaged` is.
  set(CPACK_INSTALL_CMAKE_PROJECTS
    ${PROJECT_BINARY_DIR} prim Unspecified / ${PROJECT_BINARY_DIR} prim packaged /)
  set(CPACK_PACKAGE_CONTACT "The prim developers")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/\\\\.deps/" "/build[^/]*/")
  include(CPack)
endif()
