#include <prim/version.h>

#define STRINGIFY(major, minor, patch) #major "." #minor "." #patch
#define FORMAT_VERSION(major, minor, patch) STRINGIFY(major, minor, patch)

int prim_get_version(void) {
    return PRIM_VERSION;
}

const char *prim_get_version_string(void) {
    return FORMAT_VERSION(PRIM_VERSION_MAJOR, PRIM_VERSION_MINOR, PRIM_VERSION_PATCH);
}
