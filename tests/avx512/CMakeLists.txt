# A libprim.so that uses the VBMI kernels on a CPU whose AVX-512 lacks VBMI. Preloaded, it replaces
# the real one, with which it shares every object but the shuffles and the ISA dispatch.
get_target_property(cpu_directory prim_avx512 SOURCE_DIR)
add_library(prim_emulated_vbmi SHARED EXCLUDE_FROM_ALL
  ${cpu_directory}/isa/dispatch.c ${cpu_directory}/kernels/shuffle.c
  "$<FILTER:$<TARGET_PROPERTY:prim,SOURCES>,EXCLUDE,/(prim_avx512[.]dir/.*/shuffle|isa/dispatch)[.]c[.]o$>")
add_dependencies(prim_emulated_vbmi prim)
get_target_property(libraries prim LINK_LIBRARIES)
get_target_property(soversion prim SOVERSION)
if(TBB::tbb IN_LIST libraries)
  find_package(TBB CONFIG REQUIRED)
endif()
target_link_libraries(prim_emulated_vbmi PRIVATE ${libraries})
set_target_properties(prim_emulated_vbmi PROPERTIES OUTPUT_NAME prim SOVERSION ${soversion}
  LINKER_LANGUAGE CXX C_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(prim_emulated_vbmi PRIVATE
  $<TARGET_PROPERTY:prim_avx512,INCLUDE_DIRECTORIES>)
target_compile_options(prim_emulated_vbmi PRIVATE $<TARGET_PROPERTY:prim_avx512,COMPILE_OPTIONS>
  -include ${CMAKE_CURRENT_SOURCE_DIR}/emulate_vbmi.h)
