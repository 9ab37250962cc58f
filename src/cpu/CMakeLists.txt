file(GLOB_RECURSE cpu_sources CONFIGURE_DEPENDS *.c)
list(FILTER cpu_sources EXCLUDE REGEX "/threading/serial\\.c$")
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.c)
list(FILTER kernel_sources EXCLUDE REGEX "/scalar\\.c$")
list(REMOVE_ITEM cpu_sources ${kernel_sources})
target_sources(prim_objects PRIVATE ${cpu_sources})

# The conversions unroll their loops explicitly, so -O3's loop cloning only adds code and compile time.
file(GLOB conversion_sources CONFIGURE_DEPENDS kernels/convert/*.c)
set_source_files_properties(${conversion_sources} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O2>)
# Fully instrumented, each of the unrolled files takes minutes. Outside the fuzzers, their accesses
# are still checked.
set(unrolled_sources kernels/convert/fast_typical.c kernels/convert/fast_flexible.c)
if(PRIM_SANITIZE MATCHES "fuzzer")
  set_property(SOURCE ${unrolled_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all -O0)
elseif(PRIM_SANITIZE MATCHES "address|undefined")
  set_property(SOURCE ${unrolled_sources} APPEND
    PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined -fno-sanitize-address-use-after-scope)
elseif(CMAKE_C_COMPILER_ID MATCHES Clang) # at -O1 it keeps every type's code in each kernel
  set_property(SOURCE ${unrolled_sources} APPEND PROPERTY COMPILE_OPTIONS -O2)
endif()

# Builds sources as prim_<name>, over the vector.h in the ISA's directory. Flags follow.
function(prim_add_kernels name isa sources)
  if(isa STREQUAL portable) # see VEC_HAS_NATIVE_CONVERSIONS
    list(FILTER sources EXCLUDE REGEX "/(fast[a-z_]*|lookup|byte_cast)\\.c$")
  endif()
  add_library(prim_${name} OBJECT ${sources})
  target_include_directories(prim_${name} PRIVATE isa/${isa} .. ${PROJECT_SOURCE_DIR}/include)
  # Kernels run with exceptions masked, and saying so lets loops with a choice in them vectorize.
  target_compile_options(prim_${name} PRIVATE -fno-trapping-math ${ARGN})
  set_target_properties(prim_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  set(PRIM_KERNEL_OBJECTS ${PRIM_KERNEL_OBJECTS} $<TARGET_OBJECTS:prim_${name}> PARENT_SCOPE)
endfunction()

macro(prim_add_isa isa)
  prim_add_kernels(${isa} ${isa} "${kernel_sources}" ${ARGN})
endmacro()

prim_add_isa(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  # Generic tuning clears and copies descriptors with `rep`, which measured a fifth of a small call
  # on Zen 3. This one uses plain moves, and asks for no newer instruction.
  target_compile_options(prim_objects PRIVATE -mtune=skylake)
  prim_add_isa(avx2 -mavx2 -mf16c -mfma)
  set(avx512_flags -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  prim_add_isa(avx512 ${avx512_flags})
  set_property(SOURCE kernels/shuffle.c PROPERTY COMPILE_OPTIONS
    $<$<STREQUAL:$<TARGET_PROPERTY:NAME>,prim_avx512>:-mavx512vbmi>)
  # The shuffles for AVX-512 without VBMI.
  prim_add_kernels(avx512_pairs avx512 kernels/shuffle.c ${avx512_flags} -DVEC_SHUFFLES_PAIRS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  prim_add_isa(neon)
endif()
set(PRIM_KERNEL_OBJECTS ${PRIM_KERNEL_OBJECTS} PARENT_SCOPE)

if(PRIM_USES_TBB)
  message(STATUS "prim: threads come from TBB ${TBB_VERSION}")
  target_sources(prim_objects PRIVATE threading/tbb.cpp)
  target_link_libraries(prim_objects PRIVATE TBB::tbb)
else()
  message(STATUS "prim: without TBB, so the library is single-threaded")
  target_sources(prim_objects PRIVATE threading/serial.c)
endif()
