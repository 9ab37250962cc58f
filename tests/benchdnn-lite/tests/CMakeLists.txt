set(tool $<TARGET_FILE:benchdnn-lite>)
set(skipped 77)

# add_tool_test(<name> <pattern of a line to expect> <arguments>... [ENVIRONMENT <variable>...])
function(add_tool_test name pattern)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" ENVIRONMENT)
  add_test(NAME benchdnn-lite.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/expect ${pattern} ${tool} ${test_UNPARSED_ARGUMENTS})
  set_tests_properties(benchdnn-lite.${name} PROPERTIES
    SKIP_RETURN_CODE ${skipped} ENVIRONMENT "${test_ENVIRONMENT}")
endfunction()

function(add_python_test name python)
  add_test(NAME benchdnn-lite.${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND sh -c
           "command -v \"$0\" || { echo \"skipped: no $0\"; exit ${skipped}; }; exec \"$0\" \"$@\""
           ${python} ${ARGN})
  set_tests_properties(benchdnn-lite.${name} PROPERTIES SKIP_RETURN_CODE ${skipped})
endfunction()

set(all_pass "^tests:[1-9][0-9]* passed:[0-9]+ skipped:0 ")
set(seed 0)
foreach(isa portable avx2 avx512)
  math(EXPR seed "${seed} + 1")
  set(cap ENVIRONMENT PRIM_MAX_ISA=${isa})
  add_tool_test(inputs.${isa} ${all_pass} --all-impls --batch=test_all --batch=test_smoke ${cap})
  add_tool_test(random.${isa} ${all_pass} --random=6000 --seed=${seed} ${cap})
  add_tool_test(kernels.${isa} ${all_pass} --global-skip-impl=ref --batch=test_kernels ${cap})
  # A case that falls to ref is skipped, and so fails the test.
  add_tool_test(models.${isa} ${all_pass} --global-skip-impl=ref --batch=models_cpu ${cap})
endforeach()
add_tool_test(models.ref ${all_pass} --global-impl=ref --batch=models_cpu)
# With caches this small, even small problems are threaded and use streaming stores.
add_tool_test(random.threaded ${all_pass} --random=6000 --seed=0
              ENVIRONMENT PRIM_NUM_THREADS=7 PRIM_CPU_CACHE_BYTES=4096)
add_tool_test(kernels.threaded ${all_pass} --batch=test_kernels --batch=test_all
              ENVIRONMENT PRIM_NUM_THREADS=7 PRIM_CPU_CACHE_BYTES=4096)
foreach(threads parts:2 parts:7 parts:3:at-once workers:1 workers:2 workers:13 workers:4:at-once)
  math(EXPR seed "${seed} + 1")
  string(REPLACE ":" "_" name ${threads})
  set(cases --batch=test_smoke --random=1200)
  # Each of these calls starts threads, which is slow under a sanitizer.
  if(threads MATCHES at-once)
    set(cases --random=600)
  endif()
  add_tool_test(threads.${name} "^parts on the caller's threads: [1-9][0-9]{2}" --threads=${threads}
                --all-impls ${cases} --seed=${seed} ENVIRONMENT PRIM_CPU_CACHE_BYTES=4096)
endforeach()
foreach(kind parts workers)
  add_tool_test(kernels.${kind} ${all_pass} --threads=${kind}:5 --batch=test_kernels --batch=test_all
                ENVIRONMENT PRIM_CPU_CACHE_BYTES=4096)
endforeach()
add_tool_test(perf_cliffs_run ${all_pass} --mode=R --global-skip-impl=ref --batch=perf_cliffs)
add_tool_test(perf_expansions ${all_pass} --global-skip-impl=ref --batch=perf_expansions)
foreach(input cliffs_gpu perf_indexed_gpu perf_scale_rules_gpu)
  add_tool_test(${input} ${all_pass} --mode=I --batch=${input})
endforeach()
set(inputs cliffs type_grid models_cpu perf_indexed perf_scale_rules)
list(TRANSFORM inputs PREPEND --batch=)
foreach(isa avx2 avx512)
  add_tool_test(no_per_element_plan.${isa} ${all_pass} --mode=I --forbid-per-element ${inputs}
                --sweep=2000 --seed=1 ENVIRONMENT PRIM_MAX_ISA=${isa})
endforeach()

set(stock ${PROJECT_SOURCE_DIR}/../shared/onednn-inputs)
add_tool_test(test_concat_ci "^tests:2880 passed:2880 "
              --concat --batch=${stock}/concat/test_concat_ci ENVIRONMENT NEEDS_FILE=${stock})
add_tool_test(test_reorder_ci "^tests:9834 passed:5550 "
              --reorder --batch=${stock}/reorder/test_reorder_ci ENVIRONMENT NEEDS_FILE=${stock})
add_tool_test(harness_reorder_compensation "^tests:4596 passed:4596 " --reorder
              --batch=${stock}/reorder/harness_reorder_compensation ENVIRONMENT NEEDS_FILE=${stock})

if(dnnl_FOUND)
  set(onednn_tests WithOneDnn)
  set(compare --compare=onednn)
  add_tool_test(onednn "^tests:[0-9]+ passed:[1-9][0-9]{3}" --compare=onednn --batch=test_all
                ENVIRONMENT OMP_NUM_THREADS=1)
else()
  set(onednn_tests WithoutOneDnn)
  add_tool_test(onednn "-" ENVIRONMENT NEEDS_FILE=oneDNN)
endif()
# It checks every cache that it grows.
add_tool_test(kv_cache "^32768( +[0-9.]+){3}" --kv-cache --mode=S ${compare}
              ENVIRONMENT OMP_NUM_THREADS=1)
add_python_test(command_line python3
                command_line.py ${tool} Grammar InputErrors Running Timing ${onednn_tests})

add_executable(injected-bugs injected_bugs.c)
target_link_libraries(injected-bugs PRIVATE benchdnn-lite-check)
target_link_options(injected-bugs PRIVATE LINKER:--wrap=prim_primitive_execute)
add_test(NAME benchdnn-lite.injected_bugs COMMAND injected-bugs)

add_executable(oracle-convert oracle_convert.c)
target_link_libraries(oracle-convert PRIVATE benchdnn-lite-check)
add_python_test(oracle_tables ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python
                oracle_tables.py $<TARGET_FILE:oracle-convert>)
