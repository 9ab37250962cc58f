# Shared, so that the Python scripts here and in tests/formats can load it.
add_library(example-formats SHARED formats.c)
set_target_properties(example-formats PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(example-formats PRIVATE prim)
