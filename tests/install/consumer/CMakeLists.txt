# A C-only project that uses prim from outside. .ci/check-install builds it, with the concat
# example as its source.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES C)

if(PRIM_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(prim GIT_REPOSITORY ${PRIM_GIT_URL} GIT_TAG ${PRIM_GIT_TAG})
  FetchContent_MakeAvailable(prim)
else()
  find_package(prim 0.1 REQUIRED)
endif()

add_executable(concat concat.c)
target_link_libraries(concat PRIVATE prim::prim)
add_executable(concat_static concat.c)
target_link_libraries(concat_static PRIVATE prim::prim_static)
add_executable(version version.c)
target_link_libraries(version PRIVATE prim::prim)
