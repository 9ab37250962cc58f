# The parser and the oracle. It does not link libprim, so that each program can choose which it uses.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(benchdnn-lite-oracle OBJECT ${sources})
target_include_directories(benchdnn-lite-oracle PRIVATE ${PROJECT_SOURCE_DIR}/include)
