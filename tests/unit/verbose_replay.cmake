# What PRIM_VERBOSE prints is a batch file: benchdnn-lite passes one case for each line.
set(ENV{PRIM_VERBOSE} 1)
execute_process(COMMAND ${EMULATOR} ${UNIT_TESTS} --gtest_filter=verbose.sample_of_every_primitive
  ERROR_FILE verbose.batch COMMAND_ERROR_IS_FATAL ANY)
unset(ENV{PRIM_VERBOSE})

file(READ verbose.batch log)
foreach(primitive reorder concat stack split unstack slice)
  if(NOT log MATCHES "--${primitive} ")
    message(FATAL_ERROR "PRIM_VERBOSE printed no --${primitive}:\n${log}")
  endif()
endforeach()
string(REGEX MATCHALL " # prim " events "${log}")
list(LENGTH events count)

execute_process(COMMAND ${EMULATOR} ${BENCHDNN} --batch=verbose.batch
  OUTPUT_VARIABLE report ERROR_VARIABLE report RESULT_VARIABLE failed)
if(failed OR NOT report MATCHES "tests:${count} passed:${count} ")
  message(FATAL_ERROR "benchdnn-lite did not pass all ${count} lines:\n${report}")
endif()
