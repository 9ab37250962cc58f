# Each format against the package that defines it. A test is skipped, with a message, where that
# package is absent.
set(skipped 77)

# A sanitized library cannot be loaded into an ordinary Python.
if(TARGET example-formats AND NOT PRIM_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  foreach(name checkpoint gguf onnxruntime torchao)
    add_test(NAME formats.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run test_${name}.py)
    set_tests_properties(formats.${name} PROPERTIES LABELS formats SKIP_RETURN_CODE ${skipped}
      ENVIRONMENT PRIM_FORMATS_LIBRARY=$<TARGET_FILE:example-formats>)
  endforeach()
endif()

if(TARGET prim_onednn)
  add_executable(onednn-convolution onednn_convolution.c)
  target_link_libraries(onednn-convolution PRIVATE prim prim_onednn)
  # Without VNNI, oneDNN halves s8s8 weights.
  foreach(isa DEFAULT AVX2)
    add_test(NAME formats.onednn_convolution.${isa} COMMAND onednn-convolution)
    set_tests_properties(formats.onednn_convolution.${isa} PROPERTIES LABELS formats
      SKIP_RETURN_CODE ${skipped} ENVIRONMENT "ONEDNN_MAX_CPU_ISA=${isa};OMP_NUM_THREADS=1")
  endforeach()
else()
  add_test(NAME formats.onednn_convolution COMMAND ${CMAKE_COMMAND} -E echo "skipped: no oneDNN")
  set_tests_properties(formats.onednn_convolution PROPERTIES LABELS formats
    SKIP_REGULAR_EXPRESSION skipped)
endif()
