set(expect ${CMAKE_CURRENT_SOURCE_DIR}/../benchdnn-lite/tests/expect)
set(stock ${PROJECT_SOURCE_DIR}/../shared/onednn-inputs)

# add_engine_test(<name> <command>...), as <variant>.<name>, in the current `environment`.
function(add_engine_test name)
  add_test(NAME ${variant}.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/on-engine ${engine}
    $<TARGET_FILE:benchdnn-lite> ${ARGN})
  set_tests_properties(${variant}.${name} PROPERTIES
    LABELS ${variant} SKIP_RETURN_CODE 77 ENVIRONMENT "${environment}" TIMEOUT 900)
  # PoCL keeps its builds on disk, so the first test builds the programs for the others.
  if(NOT name STREQUAL "kernel_shapes")
    set_tests_properties(${variant}.${name} PROPERTIES DEPENDS ${variant}.kernel_shapes)
  endif()
endfunction()

function(add_batch_test name)
  add_engine_test(${name} ${expect} "^tests:[1-9][0-9]* passed:[1-9]"
    $<TARGET_FILE:benchdnn-lite> --engine=${engine} ${ARGN})
endfunction()

# A suite is one process, which builds each OpenCL program once.
function(add_engine_tests)
  add_batch_test(kernel_shapes --batch=${CMAKE_CURRENT_SOURCE_DIR}/kernel_shapes)
  add_batch_test(inputs --all-impls --batch=test_all --batch=reorder/test_reorder_cross_engine)
  add_batch_test(random --all-impls --random=2000 --seed=4)
  add_batch_test(timing --mode=F --concat 8x64:8x32)
  add_engine_test(example $<TARGET_FILE:example-${api}>)
  if(TARGET prim_test_support)
    add_executable(prim-${api}-tests ${api}.c error_records.c every_value.c fork.c host_copies.c
      large.c number_rules.c)
    target_include_directories(prim-${api}-tests PRIVATE ../unit ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(prim-${api}-tests PRIVATE prim_test_support prim prim_${api}_api
      ${CMAKE_DL_LIBS})
    add_engine_test(native $<TARGET_FILE:prim-${api}-tests>)
    add_engine_test(unit $<TARGET_FILE:prim-unit-tests> --gtest_brief=1)
    add_engine_test(allocation $<TARGET_FILE:prim-allocation-tests> --gtest_brief=1)
  endif()
  list(APPEND environment NEEDS_FILE=${stock})
  add_batch_test(concat_smoke --concat --batch=${stock}/concat/test_concat_smoke)
  add_batch_test(reorder_smoke --reorder --batch=${stock}/reorder/test_reorder_smoke)
endfunction()

if(PRIM_USES_CUDA OR PRIM_USES_OPENCL)
  add_executable(prim-call-cost call_cost.c)
  target_link_libraries(prim-call-cost PRIVATE prim)
endif()

if(TARGET example-opencl)
  set(variant ocl)
  set(engine ocl)
  set(api opencl)
  # The platform keeps memory to the end, which is no leak of ours.
  set(environment ASAN_OPTIONS=detect_leaks=0)
  add_engine_tests()
else()
  message(STATUS "prim: without OpenCL, so its tests are left out")
endif()

if(TARGET example-cuda)
  add_library(mock-cuda SHARED mock/driver.c mock/kernels.c)
  target_include_directories(mock-cuda PRIVATE ${PROJECT_SOURCE_DIR}/src
    ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(mock-cuda SYSTEM PRIVATE ${PRIM_CUDA_INCLUDE_DIRS})
  target_compile_options(mock-cuda PRIVATE -O1 -fno-strict-aliasing)
  if(NOT PRIM_SANITIZE)
    target_compile_options(mock-cuda PRIVATE -fsanitize=alignment -fsanitize-undefined-trap-on-error)
  endif()
  target_link_libraries(mock-cuda PRIVATE m)
  set_target_properties(mock-cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
  set(variant mock-cuda)
  set(engine cuda)
  set(api cuda)
  set(environment LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/mock)
  add_engine_tests()
else()
  message(STATUS "prim: without CUDA, so its tests are left out")
endif()
