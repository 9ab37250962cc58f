#ifndef TESTS_UNIT_HOST_PLUGIN_H
#define TESTS_UNIT_HOST_PLUGIN_H

/* Adds a transpose into a large matrix on a new engine, and returns whether the result is right.
 * max_threads: the stream's cap, or 0. */
typedef bool run_transpose_t(int max_threads);

#endif
