# Adds the CUDA and OpenCL engines to prim_objects, each where its tools are found. Their drivers
# are loaded at run time, and their kernels are embedded.
option(PRIM_WITH_CUDA "Build the CUDA engine, where nvcc 12.1 or later is found" ON)
option(PRIM_WITH_OPENCL "Build the OpenCL engine, where its headers are found" ON)
set(PRIM_CUDA_ARCHITECTURES "" CACHE STRING
  "Machine code to compile, with PTX from the newest; empty: those of 80;89;90;100;120 that nvcc has")
set(PRIM_CUDA_PREBUILT_FATBIN "" CACHE FILEPATH
  "prim_kernels.fatbin from another build of the same sources, to embed without running nvcc")

set(gpu ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS ${gpu}/kernels/*.h)
list(APPEND kernel_headers common/convert.h common/data_type.h common/dialect.h
  common/index_value.h common/scale_rule.h)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS ${gpu}/cuda/*.c)
file(GLOB_RECURSE ocl_sources CONFIGURE_DEPENDS ${gpu}/ocl/*.c)
file(GLOB_RECURSE shared_gpu_sources CONFIGURE_DEPENDS ${gpu}/*.c)
list(REMOVE_ITEM shared_gpu_sources ${cuda_sources} ${ocl_sources})
set(PRIM_USES_CUDA OFF CACHE INTERNAL "")
set(PRIM_USES_OPENCL OFF CACHE INTERNAL "")

# `source` has an #embed of the macro `definition`.
function(prim_embed source definition file)
  target_sources(prim_objects PRIVATE ${file})
  set_source_files_properties(${source} PROPERTIES
    COMPILE_DEFINITIONS ${definition}="${file}" OBJECT_DEPENDS ${file})
endfunction()

function(prim_compile_fatbin output)
  set(architectures ${PRIM_CUDA_ARCHITECTURES})
  if(NOT architectures)
    set(architectures 80 89 90)
    if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND architectures 100 120)
    endif()
  endif()
  list(SORT architectures COMPARE NATURAL)
  list(GET architectures -1 newest)
  # Each architecture gets its own pass, since the newer ones have more conversions.
  list(TRANSFORM architectures REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
  add_custom_command(OUTPUT ${output}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin --threads=0 ${architectures}
      -gencode=arch=compute_${newest},code=compute_${newest} -Xfatbin=-compress-all
      -fmad=false -prec-div=true -ftz=false
      -Xptxas=-warn-spills,-warn-lmem-usage $<$<BOOL:${PRIM_WERROR}>:-Werror=all-warnings>
      -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
      ${gpu}/cuda/kernels.cu -o ${output}
    DEPENDS ${gpu}/cuda/kernels.cu ${gpu}/cuda/dialect.h ${kernel_headers}
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

if(PRIM_WITH_CUDA AND NOT CMAKE_CROSSCOMPILING)
  find_package(Threads QUIET)
  find_package(CUDAToolkit 12.1 QUIET) # for kernel parameters past 4 KiB
endif()
if(PRIM_WITH_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "prim: the CUDA engine is built with nvcc ${CUDAToolkit_VERSION}")
  set(PRIM_USES_CUDA ON CACHE INTERNAL "")
  set(PRIM_CUDA_INCLUDE_DIRS ${CUDAToolkit_INCLUDE_DIRS} CACHE INTERNAL "")
  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/prim_kernels.fatbin)
  if(PRIM_CUDA_PREBUILT_FATBIN)
    add_custom_command(OUTPUT ${fatbin}
      COMMAND ${CMAKE_COMMAND} -E copy ${PRIM_CUDA_PREBUILT_FATBIN} ${fatbin}
      DEPENDS ${PRIM_CUDA_PREBUILT_FATBIN}
      VERBATIM)
  else()
    prim_compile_fatbin(${fatbin})
  endif()
  target_sources(prim_objects PRIVATE ${cuda_sources})
  target_include_directories(prim_objects SYSTEM PRIVATE ${PRIM_CUDA_INCLUDE_DIRS})
  set_property(SOURCE backends.c APPEND PROPERTY COMPILE_DEFINITIONS PRIM_USES_CUDA)
  prim_embed(gpu/cuda/engine.c PRIM_CUDA_FATBIN ${fatbin})
else()
  message(STATUS "prim: without nvcc, so there is no CUDA engine")
endif()

if(PRIM_WITH_OPENCL AND NOT CMAKE_CROSSCOMPILING)
  find_path(PRIM_OPENCL_INCLUDE_DIR CL/cl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(PRIM_WITH_OPENCL AND PRIM_OPENCL_INCLUDE_DIR)
  message(STATUS "prim: the OpenCL engine is built")
  set(PRIM_USES_OPENCL ON CACHE INTERNAL "")
  set(program ${CMAKE_CURRENT_BINARY_DIR}/prim_kernels.cl)
  add_custom_command(OUTPUT ${program}
    COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DINPUT=gpu/ocl/kernels.cl
      -DOUTPUT=${program} -P ${gpu}/ocl/inline_includes.cmake
    DEPENDS ${gpu}/ocl/kernels.cl ${gpu}/ocl/dialect.cl ${kernel_headers}
    VERBATIM)
  target_sources(prim_objects PRIVATE ${ocl_sources})
  target_include_directories(prim_objects SYSTEM PRIVATE ${PRIM_OPENCL_INCLUDE_DIR})
  set_property(SOURCE backends.c APPEND PROPERTY COMPILE_DEFINITIONS PRIM_USES_OPENCL)
  prim_embed(gpu/ocl/launch.c PRIM_OCL_SOURCE ${program})
else()
  message(STATUS "prim: without OpenCL's headers, so there is no OpenCL engine")
endif()

if(PRIM_USES_CUDA OR PRIM_USES_OPENCL)
  target_sources(prim_objects PRIVATE ${shared_gpu_sources})
  set(PRIM_GPU_LIBRARIES ${CMAKE_DL_LIBS} pthread)
endif()

# For the examples and tests that call a driver themselves. CUDA's is a stub, for linking only.
if(PRIM_USES_CUDA AND TARGET CUDA::cuda_driver)
  add_library(prim_cuda_api INTERFACE)
  target_include_directories(prim_cuda_api SYSTEM INTERFACE ${PRIM_CUDA_INCLUDE_DIRS})
  target_link_libraries(prim_cuda_api INTERFACE ${CUDA_cuda_driver_LIBRARY})
endif()
if(PRIM_USES_OPENCL)
  find_library(PRIM_OPENCL_LIBRARY OpenCL)
  if(PRIM_OPENCL_LIBRARY)
    add_library(prim_opencl_api INTERFACE)
    target_include_directories(prim_opencl_api SYSTEM INTERFACE ${PRIM_OPENCL_INCLUDE_DIR})
    target_link_libraries(prim_opencl_api INTERFACE ${PRIM_OPENCL_LIBRARY})
  endif()
endif()
