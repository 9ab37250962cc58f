# Each case needs a process of its own, and replaces functions of the C library, as sanitizers do.
if(PRIM_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(prim-cache-size-test cache_size.c ${PROJECT_SOURCE_DIR}/src/cpu/cpu_info.c)
target_include_directories(prim-cache-size-test PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(prim-cache-size-test PRIVATE Threads::Threads)
add_test(NAME host.cache_size COMMAND prim-cache-size-test ${CMAKE_CURRENT_BINARY_DIR}/cpu)

# A plugin as a user would link it: with the static library, and no flag that keeps it loaded.
add_library(prim_host_plugin MODULE plugin.c)
target_link_libraries(prim_host_plugin PRIVATE prim_static)
add_executable(prim-host-tests host.c)
set_target_properties(prim-host-tests PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(prim-host-tests PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(prim-host-tests prim_host_plugin)
foreach(case fork unload cancellation thread_cap no_threads few_threads late_thread_limit)
  add_test(NAME host.${case} COMMAND prim-host-tests $<TARGET_FILE:prim_host_plugin> ${case})
  set_tests_properties(host.${case} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 120 ENVIRONMENT_MODIFICATION PRIM_NUM_THREADS=unset:)
endforeach()
