set(PRIM_GGML_ROOT ${PROJECT_SOURCE_DIR}/.deps/ggml CACHE PATH "Where to look for ggml first")

if(NOT CMAKE_CROSSCOMPILING)
  find_package(ggml CONFIG QUIET HINTS ${PRIM_GGML_ROOT})
endif()
# A ggml that loads its back ends at run time has no CPU library to link.
if(TARGET ggml::ggml-cpu)
  # An older ggml lacks the kind of custom op that the example needs.
  file(STRINGS ${GGML_INCLUDE_DIR}/ggml.h ggml_has_custom_ops REGEX "ggml_custom_4d")
endif()
if(NOT ggml_has_custom_ops)
  message(STATUS "prim: without a recent ggml, so its example is left out")
  if(PRIM_BUILD_TESTS)
    add_test(NAME example.ggml COMMAND ${CMAKE_COMMAND} -E echo "skipped: ggml was not found")
    set_tests_properties(example.ggml PROPERTIES SKIP_REGULAR_EXPRESSION skipped LABELS example)
  endif()
  return()
endif()

# ggml comes first, so that a newer libstdc++ beside it loads before the system's.
add_library(example-ggml STATIC prim_ggml.c twins.c)
target_link_libraries(example-ggml PUBLIC ggml::ggml-cpu ggml::ggml-base prim m)
get_target_property(ggml_library ggml::ggml-cpu LOCATION)
cmake_path(GET ggml_library PARENT_PATH ggml_directory)
foreach(program check time)
  add_executable(example-ggml-${program} ${program}.c)
  target_link_libraries(example-ggml-${program} PRIVATE example-ggml)
  # Given by hand, since CMake warns of a second TBB beside ggml, which this path does not load.
  set_target_properties(example-ggml-${program} PROPERTIES SKIP_BUILD_RPATH ON)
  target_link_options(example-ggml-${program} PRIVATE
    LINKER:-rpath,$<TARGET_FILE_DIR:prim> LINKER:-rpath,${ggml_directory})
endforeach()

if(PRIM_BUILD_TESTS)
  add_test(NAME example.ggml COMMAND example-ggml-check)
  # With a cache this small, prim divides even the small problems. Some checks have more threads
  # than cores, so waiting ones must not spin. OpenMP keeps memory to the end.
  set_tests_properties(example.ggml PROPERTIES LABELS example
    ENVIRONMENT "PRIM_CPU_CACHE_BYTES=4096;OMP_WAIT_POLICY=passive;ASAN_OPTIONS=detect_leaks=0")
endif()
