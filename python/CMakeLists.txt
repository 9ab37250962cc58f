# The Python package. A build tree has it, ready to import, in <build>/python. A wheel is the
# install component `python`.
if(NOT SKBUILD AND NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.SABIModule NumPy)
if(Python_FOUND)
  # Of the packages on PyPI, the one from DLPack's maintainers has its header.
  execute_process(COMMAND ${Python_EXECUTABLE} -c
    "import importlib.util as u; print(u.find_spec('tvm_ffi').submodule_search_locations[0])"
    OUTPUT_VARIABLE tvm_ffi_directory OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT tvm_ffi_directory)
  if(SKBUILD)
    message(FATAL_ERROR "The Python package needs Python's headers, numpy and apache-tvm-ffi")
  endif()
  message(STATUS "prim: without `scripts/install-deps python`, so the Python package is left out")
  return()
endif()

set(package_directory ${CMAKE_CURRENT_BINARY_DIR}/prim)
file(GLOB sources CONFIGURE_DEPENDS src/*.c)
Python_add_library(prim_python MODULE USE_SABI 3.11 WITH_SOABI ${sources})
target_include_directories(prim_python SYSTEM PRIVATE
  ${Python_NumPy_INCLUDE_DIRS} ${tvm_ffi_directory}/include)
target_link_libraries(prim_python PRIVATE prim)
add_dependencies(prim_python prim_onnxruntime)
set_target_properties(prim_python PROPERTIES OUTPUT_NAME _core C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${package_directory})

file(GLOB modules CONFIGURE_DEPENDS prim/*.py prim/*.pyi prim/py.typed)
file(MAKE_DIRECTORY ${package_directory})
foreach(file IN LISTS modules ITEMS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libprim_onnxruntime.so)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package_directory}/${name} SYMBOLIC)
endforeach()

if(NOT SKBUILD)
  return()
endif()

# A wheel has no symbolic links, so each library is installed once, under its soname.
set_target_properties(prim PROPERTIES VERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(prim prim_python prim_onnxruntime PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS prim prim_python prim_onnxruntime
  LIBRARY DESTINATION prim COMPONENT python NAMELINK_SKIP)
get_target_property(libraries prim LINK_LIBRARIES)
if(TBB::tbb IN_LIST libraries)
  find_package(TBB CONFIG REQUIRED)
  get_target_property(tbb_library TBB::tbb LOCATION)
  file(REAL_PATH ${tbb_library} tbb_library)
  install(FILES ${tbb_library} DESTINATION prim RENAME libtbb.so.12 COMPONENT python)
  cmake_path(GET tbb_library PARENT_PATH tbb_directory)
  file(GLOB tbb_notices ${tbb_directory}/python*/site-packages/tbb-*.dist-info/LICENSE.txt
    ${tbb_directory}/../share/doc/tbb/licensing/* ${tbb_directory}/../../share/doc/libtbb12/copyright)
  install(FILES ${tbb_notices} DESTINATION prim/licenses/tbb COMPONENT python)
endif()
