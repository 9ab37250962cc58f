/* The version of prim's headers, and of the library that is loaded. Before 1.0, a new minor
 * version may change the ABI, and has a new soname. The build reads the version from this file. */
#ifndef PRIM_VERSION_H
#define PRIM_VERSION_H

#define PRIM_VERSION_MAJOR 0
#define PRIM_VERSION_MINOR 3
#define PRIM_VERSION_PATCH 0

/* For comparisons, as in `#if PRIM_VERSION >= PRIM_MAKE_VERSION(0, 3, 0)`. */
#define PRIM_MAKE_VERSION(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))
#define PRIM_VERSION PRIM_MAKE_VERSION(PRIM_VERSION_MAJOR, PRIM_VERSION_MINOR, PRIM_VERSION_PATCH)

#define PRIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* The PRIM_VERSION that the library was built with. */
PRIM_API int prim_get_version(void);
/* The same as "major.minor.patch". */
PRIM_API const char *prim_get_version_string(void);

#ifdef __cplusplus
}
#endif

#endif
