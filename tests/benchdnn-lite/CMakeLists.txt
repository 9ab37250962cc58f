option(PRIM_WITH_ONEDNN "Let benchdnn-lite compare with oneDNN, where that is found" ON)
set(PRIM_ONEDNN_ROOT ${PROJECT_SOURCE_DIR}/.deps/onednn CACHE PATH "Where to look for oneDNN first")

find_package(Threads REQUIRED)

if(NOT TARGET benchdnn-lite-oracle)
  add_subdirectory(oracle)
endif()

# The oracle, the generators, and the checking of one problem, for any test to link.
file(GLOB check_sources CONFIGURE_DEPENDS check/*.c generator/*.c)
add_library(benchdnn-lite-check STATIC ${check_sources} $<TARGET_OBJECTS:benchdnn-lite-oracle>)
target_include_directories(benchdnn-lite-check PUBLIC check generator oracle)
target_link_libraries(benchdnn-lite-check PUBLIC prim m Threads::Threads)

add_executable(benchdnn-lite
  tool/config.c tool/copy.c tool/engines.c
  tool/first_result.c tool/kv_cache.c tool/main.c tool/measure.c tool/new_shapes.c
  tool/onednn_reference.c tool/report.c tool/runner.c tool/engine_timer.c tool/table.c tool/template.c
  tool/timer.c)
target_link_libraries(benchdnn-lite PRIVATE benchdnn-lite-check)
target_sources(benchdnn-lite PRIVATE tool/device_timer.c)
target_link_libraries(benchdnn-lite PRIVATE ${CMAKE_DL_LIBS})
if(PRIM_USES_CUDA)
  target_sources(benchdnn-lite PRIVATE tool/device_timer_cuda.c)
  target_include_directories(benchdnn-lite SYSTEM PRIVATE ${PRIM_CUDA_INCLUDE_DIRS})
endif()
if(PRIM_USES_OPENCL)
  target_sources(benchdnn-lite PRIVATE tool/device_timer_opencl.c)
  target_include_directories(benchdnn-lite SYSTEM PRIVATE ${PRIM_OPENCL_INCLUDE_DIR})
endif()
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET benchdnn-lite PROPERTY INSTALL_RPATH $ORIGIN/${bin_to_lib})

if(PRIM_WITH_ONEDNN AND NOT CMAKE_CROSSCOMPILING)
  find_package(dnnl 3.13 CONFIG QUIET HINTS ${PRIM_ONEDNN_ROOT})
endif()
if(dnnl_FOUND)
  message(STATUS "benchdnn-lite: comparing with oneDNN ${dnnl_VERSION}")
  target_sources(benchdnn-lite PRIVATE tool/onednn.c)
  add_library(prim_onednn INTERFACE)
  target_link_libraries(prim_onednn INTERFACE DNNL::dnnl)
  target_link_libraries(benchdnn-lite PRIVATE prim_onednn)
  get_target_property(onednn_library DNNL::dnnl LOCATION)
  cmake_path(GET onednn_library PARENT_PATH onednn_directory)
  set_property(TARGET benchdnn-lite APPEND PROPERTY INSTALL_RPATH ${onednn_directory})
  # conda-forge's build needs the newer libstdc++ beside it, which must load before the system's.
  if(EXISTS ${onednn_directory}/libstdc++.so.6)
    target_link_libraries(prim_onednn INTERFACE
      -Wl,--push-state,--no-as-needed ${onednn_directory}/libstdc++.so.6 -Wl,--pop-state)
  endif()
else()
  message(STATUS "benchdnn-lite: built without oneDNN 3.13, so without --compare=onednn")
  target_sources(benchdnn-lite PRIVATE tool/onednn_absent.c)
endif()

# --batch looks in ../inputs, beside the program's directory.
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/inputs ${PROJECT_BINARY_DIR}/inputs SYMBOLIC)
include(${PROJECT_SOURCE_DIR}/cmake/install_benchdnn_lite.cmake)

if(PRIM_BUILD_TESTS)
  add_subdirectory(tests)
endif()
