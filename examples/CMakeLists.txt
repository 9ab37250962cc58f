foreach(example reorder concat stack split unstack slice pad depth_to_space quantization immediate
    paged_cache)
  add_executable(example-${example} ${example}.c)
  target_link_libraries(example-${example} PRIVATE prim)
  if(PRIM_BUILD_TESTS)
    add_test(NAME example.${example} COMMAND example-${example})
    set_tests_properties(example.${example} PROPERTIES LABELS example)
  endif()
endforeach()

# These need a device, so tests/gpu runs them.
foreach(api cuda opencl)
  if(TARGET prim_${api}_api)
    add_executable(example-${api} ${api}.c)
    target_link_libraries(example-${api} PRIVATE prim prim_${api}_api)
  endif()
endforeach()

add_subdirectory(formats)
add_subdirectory(ggml)
