/* What a step costs a KV cache that grows by a token: copied, or appended to in place. */
#ifndef BENCHDNN_KV_CACHE_H
#define BENCHDNN_KV_CACHE_H

#include "first_result.h"

/* Prints the table. Fails if a call fails or a cache ends up wrong. */
bool time_kv_cache(const libraries_t *libraries, int rounds);

#endif
