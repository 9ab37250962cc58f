# Installs benchdnn-lite and its inputs. `cmake --install` keeps the comparison with this machine's
# oneDNN. A package goes to other machines, so CPack takes a program that is linked without it.
install(DIRECTORY inputs DESTINATION ${CMAKE_INSTALL_BINDIR}/../share/prim)
if(NOT dnnl_FOUND)
  install(TARGETS benchdnn-lite)
  return()
endif()
install(TARGETS benchdnn-lite COMPONENT local)

add_executable(benchdnn-lite-packaged
  "$<FILTER:$<TARGET_OBJECTS:benchdnn-lite>,EXCLUDE,/onednn[.]c[.]o$>" tool/onednn_absent.c)
add_dependencies(benchdnn-lite-packaged benchdnn-lite)
target_link_libraries(benchdnn-lite-packaged PRIVATE benchdnn-lite-check ${CMAKE_DL_LIBS})
set_target_properties(benchdnn-lite-packaged PROPERTIES
  OUTPUT_NAME benchdnn-lite
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/packaged
  INSTALL_RPATH $ORIGIN/${bin_to_lib})
install(TARGETS benchdnn-lite-packaged COMPONENT packaged EXCLUDE_FROM_ALL)
