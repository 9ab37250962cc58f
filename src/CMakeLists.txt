file(GLOB_RECURSE common_sources CONFIGURE_DEPENDS common/*.c)
add_library(prim_objects OBJECT backends.c ${common_sources})
target_include_directories(prim_objects PRIVATE . ${PROJECT_SOURCE_DIR}/include)
set_target_properties(prim_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

if(PRIM_WITH_TBB)
  find_package(TBB 2021 CONFIG QUIET)
  set(PRIM_USES_TBB ${TBB_FOUND})
endif()
add_subdirectory(cpu)
include(gpu/engines.cmake)

add_library(prim SHARED $<TARGET_OBJECTS:prim_objects> ${PRIM_KERNEL_OBJECTS})
add_library(prim_static STATIC $<TARGET_OBJECTS:prim_objects> ${PRIM_KERNEL_OBJECTS})
add_library(prim::prim ALIAS prim)
add_library(prim::prim_static ALIAS prim_static)
# Before 1.0, a minor version may change the ABI.
set_target_properties(prim PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(prim_static PROPERTIES
  OUTPUT_NAME prim
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
# The script hides what C++ templates export; the library's calls to itself skip the PLT.
target_link_options(prim PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic-functions)
# Pool threads and fork handlers outlive dlclose, so their code must stay mapped. A shared library
# that embeds the static one inherits the flag.
target_link_options(prim PRIVATE LINKER:-z,nodelete)
target_link_options(prim_static INTERFACE LINKER:-z,nodelete)
foreach(library prim prim_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE m ${PRIM_GPU_LIBRARIES})
  if(PRIM_USES_TBB)
    target_link_libraries(${library} PRIVATE TBB::tbb)
  endif()
endforeach()
if(PRIM_USES_TBB)
  # A C-only project links with the C compiler, which leaves out the TBB shim's runtime.
  target_link_libraries(prim_static INTERFACE stdc++)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/packaging.cmake)
