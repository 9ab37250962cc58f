# libFuzzer's targets, which scripts/fuzz builds and runs.
function(add_fuzz_target name)
  add_executable(fuzz-${name} ${ARGN})
  target_link_libraries(fuzz-${name} PRIVATE benchdnn-lite-check)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzz_target(tags tags.c)
add_fuzz_target(batch-file batch_file.c)
add_fuzz_target(problems mutate.c problems.c routes.c)
