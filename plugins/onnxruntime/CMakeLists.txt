file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# ONNX Runtime hands its API to the plugin, so nothing of it is linked.
function(prim_add_plugin target)
  add_library(${target} MODULE ${sources})
  target_link_libraries(${target} PRIVATE prim)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()
prim_add_plugin(prim_onnxruntime)

# Debug information and sanitizers record type names, which would make the two builds differ.
if(NOT PRIM_BUILD_TESTS OR PRIM_SANITIZE OR NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  return()
endif()
find_path(PRIM_ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h
  HINTS ${PROJECT_SOURCE_DIR}/.deps/onnxruntime/include
  PATH_SUFFIXES onnxruntime onnxruntime/core/session NO_CMAKE_SYSTEM_PATH)
if(PRIM_ONNXRUNTIME_INCLUDE_DIR)
  prim_add_plugin(prim_onnxruntime_reference)
  target_include_directories(prim_onnxruntime_reference SYSTEM PRIVATE ${PRIM_ONNXRUNTIME_INCLUDE_DIR})
  target_compile_definitions(prim_onnxruntime_reference PRIVATE PRIM_USE_ONNXRUNTIME_HEADERS)
  set_target_properties(prim_onnxruntime_reference PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME onnxruntime.abi COMMAND ${CMAKE_COMMAND} -E compare_files
    $<TARGET_FILE:prim_onnxruntime> $<TARGET_FILE:prim_onnxruntime_reference>)
else()
  add_test(NAME onnxruntime.abi COMMAND ${CMAKE_COMMAND} -E echo
    "skipped: scripts/install-deps onnxruntime installs the headers of ONNX Runtime")
  set_tests_properties(onnxruntime.abi PROPERTIES SKIP_REGULAR_EXPRESSION "skipped:")
endif()
