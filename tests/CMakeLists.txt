add_subdirectory(docs)

find_package(GTest QUIET)
if(GTest_FOUND)
  add_subdirectory(unit)
else()
  message(STATUS "prim: GoogleTest was not found, so the unit tests are left out")
endif()

if(TARGET benchdnn-lite)
  add_subdirectory(gpu)
endif()

add_subdirectory(dlpack)
add_subdirectory(formats)

if(TARGET prim_avx512)
  add_subdirectory(avx512)
endif()

if(TARGET benchdnn-lite AND PRIM_SANITIZE MATCHES "fuzzer")
  add_subdirectory(fuzz)
endif()

# Instrumenting kernels that this CPU cannot run would take a quarter of the build.
if(PRIM_SANITIZE AND TARGET prim_avx512
   AND DEFINED PRIM_CPU_HAS_avx512bw AND NOT PRIM_CPU_HAS_avx512bw)
  target_compile_options(prim_avx512 PRIVATE -O0 -fno-sanitize=all)
endif()
