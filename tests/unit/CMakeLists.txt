include(CheckCSourceRuns)
include(GoogleTest)
find_package(Threads REQUIRED)

if(NOT TARGET benchdnn-lite-oracle)
  add_subdirectory(../benchdnn-lite/oracle oracle)
endif()
set(parallel_for_source ../benchdnn-lite/check/parallel_for.c)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c support/*.cpp)
add_library(prim_test_support OBJECT ${support_sources} ${parallel_for_source})
target_sources(prim_test_support INTERFACE $<TARGET_OBJECTS:benchdnn-lite-oracle>)
add_dependencies(prim_test_support benchdnn-lite-oracle)
target_include_directories(prim_test_support
  PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ../benchdnn-lite)
target_link_libraries(prim_test_support PUBLIC GTest::gtest Threads::Threads m)

file(GLOB unit_test_sources CONFIGURE_DEPENDS *.c)
list(FILTER unit_test_sources EXCLUDE REGEX "/injected_race\\.c$")
add_executable(prim-unit-tests ${unit_test_sources})
target_link_libraries(prim-unit-tests PRIVATE prim_test_support prim)

if(PRIM_WITH_TBB)
  find_package(TBB 2021 CONFIG QUIET)
endif()
if(TBB_FOUND)
  target_sources(prim-unit-tests PRIVATE tbb/tasks.c tbb/tbb_shim.cpp)
  target_link_libraries(prim-unit-tests PRIVATE TBB::tbb)
endif()

# --wrap sees only the calls in the static library, and unlike a replacement malloc it leaves the
# sanitizers working and the device drivers alone.
add_library(prim_watched_heap STATIC allocation/heap.c)
target_link_libraries(prim_watched_heap INTERFACE prim_static)
foreach(function malloc calloc realloc aligned_alloc posix_memalign strdup free)
  target_link_options(prim_watched_heap INTERFACE LINKER:--wrap=${function})
endforeach()
add_executable(prim-allocation-tests allocation/allocation.c)
target_link_libraries(prim-allocation-tests PRIVATE prim_test_support prim_watched_heap)

# Valgrind runs neither a sanitized program nor one for another CPU.
if(NOT PRIM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_executable(prim-many-sources growth/many_sources.c)
  target_link_libraries(prim-many-sources PRIVATE prim_watched_heap)
  foreach(workload concat columns stack split in_place scaled tentative scattered regroup pages
      split_in_place)
    add_test(NAME growth.${workload} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/growth/check
      $<TARGET_FILE:prim-many-sources> ${workload})
    set_tests_properties(growth.${workload} PROPERTIES
      LABELS growth SKIP_RETURN_CODE 77 TIMEOUT 300)
  endforeach()
endif()

if(PRIM_SANITIZE MATCHES "thread")
  add_executable(prim-injected-race injected_race.c ${parallel_for_source})
  target_link_libraries(prim-injected-race PRIVATE prim Threads::Threads)
  add_test(NAME sanitizer.threads.sees_a_injected_race COMMAND prim-injected-race)
  set_tests_properties(sanitizer.threads.sees_a_injected_race PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race.*global 'dst'")
endif()

# Adds every case as the test <variant>.<suite>.<case>, with the given NAME=VALUE environment.
function(prim_add_unit_tests variant)
  foreach(program prim-unit-tests prim-allocation-tests)
    gtest_discover_tests(${program} TEST_PREFIX ${variant}. EXTRA_ARGS ${ARGN}
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit-${variant} TIMEOUT 300)
  endforeach()
endfunction()

# An ISA that this CPU lacks gets one skipped test, and not a screenful. On a CPU that has it, that
# test runs the cases.
function(prim_add_unit_tests_for_isa isa feature)
  check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"${feature}\"); }"
    PRIM_CPU_HAS_${feature})
  if(PRIM_CPU_HAS_${feature})
    prim_add_unit_tests(${isa} PRIM_MAX_ISA=${isa})
  else()
    add_test(NAME ${isa}.all COMMAND prim-unit-tests PRIM_MAX_ISA=${isa})
    set_tests_properties(${isa}.all PROPERTIES
      LABELS unit-${isa} SKIP_REGULAR_EXPRESSION "this CPU lacks the ISA ${isa}")
  endif()
endfunction()

prim_add_unit_tests(portable PRIM_MAX_ISA=portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  prim_add_unit_tests_for_isa(avx2 avx2)
  prim_add_unit_tests_for_isa(avx512 avx512bw)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  prim_add_unit_tests(neon PRIM_MAX_ISA=neon)
endif()

if(TARGET benchdnn-lite)
  add_test(NAME verbose.replay
    COMMAND ${CMAKE_COMMAND} -DUNIT_TESTS=$<TARGET_FILE:prim-unit-tests>
      -DBENCHDNN=$<TARGET_FILE:benchdnn-lite> "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}"
      -P ${CMAKE_CURRENT_SOURCE_DIR}/verbose_replay.cmake)
endif()

add_subdirectory(host)
