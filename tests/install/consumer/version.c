/* Prints the library's version, and fails if the header's differs. */
#include <prim/version.h>
#include <stdio.h>

#if PRIM_VERSION < PRIM_MAKE_VERSION(0, 3, 0)
#error "PRIM_VERSION must be usable by the preprocessor"
#endif

int main(void) {
    puts(prim_get_version_string());
    return prim_get_version() != PRIM_VERSION;
}
