#include "gpu/cuda/error_pool.h"

#include "common/error.h"
#include "gpu/error_record.h"

#include <stdlib.h>
#include <string.h>

constexpr int RECORDS_PER_PAGE = 128;

typedef struct prim_error_page {
    struct prim_error_page *next;
    prim_error_record_t *records;
    CUdeviceptr device_address;
    const void *keys[RECORDS_PER_PAGE]; /* each record's owner; NULL for a free one */
} page_t;

typedef struct {
    page_t *page; /* NULL for none */
    int index;
} entry_t;

/* Its address is the key of the graphs' record. */
static const char graph_key;

static const void *get_key(CUstream stream) {
    static thread_local char per_thread_key;
    if (stream == CU_STREAM_PER_THREAD) return &per_thread_key;
    return stream ? stream : CU_STREAM_LEGACY;
}

static entry_t find_entry(const prim_error_pool_t *pool, const void *key) {
    for (page_t *page = pool->pages; page; page = page->next)
        for (int index = 0; index < RECORDS_PER_PAGE; index++)
            if (page->keys[index] == key) return (entry_t){page, index};
    return (entry_t){};
}

static void free_page(page_t *page, bool has_context) {
    if (page->records && has_context) prim_cu.cuMemFreeHost(page->records);
    free(page);
}

static prim_status_t allocate_records(page_t *page) {
    constexpr size_t BYTES = RECORDS_PER_PAGE * sizeof *page->records;
    void *records;
    PRIM_TRY(PRIM_CU(cuMemHostAlloc, &records, BYTES, CU_MEMHOSTALLOC_DEVICEMAP));
    page->records = memset(records, 0, BYTES);
    return PRIM_CU(cuMemHostGetDevicePointer, &page->device_address, records, 0);
}

static prim_status_t append_page(prim_error_pool_t *pool, entry_t *first_entry) {
    page_t *page = calloc(1, sizeof *page), **link = &pool->pages;
    if (!page) return PRIM_NO_MEMORY("the error records");
    const prim_status_t status = allocate_records(page);
    if (status != PRIM_SUCCESS) {
        free_page(page, true);
        return status;
    }
    while (*link)
        link = &(*link)->next;
    *link = page;
    *first_entry = (entry_t){page, 0};
    return PRIM_SUCCESS;
}

static prim_status_t get_address(prim_error_pool_t *pool, const void *key, void **address) {
    entry_t entry = find_entry(pool, key);
    if (!entry.page) entry = find_entry(pool, nullptr);
    if (!entry.page) PRIM_TRY(append_page(pool, &entry));
    entry.page->keys[entry.index] = key;
    *address = (void *)(uintptr_t)(entry.page->device_address +
                                   (size_t)entry.index * sizeof(prim_error_record_t));
    return PRIM_SUCCESS;
}

/* The first page is allocated now, so that a capture never has to. */
prim_status_t prim_error_pool_init(prim_error_pool_t *pool) {
    void *address;
    *pool = (prim_error_pool_t){.lock = PTHREAD_MUTEX_INITIALIZER};
    return get_address(pool, &graph_key, &address);
}

void prim_error_pool_destroy(prim_error_pool_t *pool, bool has_context) {
    while (pool->pages) {
        page_t *page = pool->pages;
        pool->pages = page->next;
        free_page(page, has_context);
    }
}

prim_status_t prim_error_pool_get_record(prim_error_pool_t *pool, CUstream stream,
                                         bool is_capturing, void **device_address) {
    pthread_mutex_lock(&pool->lock);
    if (!pool->is_used) pool->is_used = true;
    const prim_status_t status =
        get_address(pool, is_capturing ? &graph_key : get_key(stream), device_address);
    pthread_mutex_unlock(&pool->lock);
    return status;
}

/* Only a filled record is cleared, as a graph on another stream may be about to fill it. */
static prim_status_t check_entry(entry_t entry, const char *origin) {
    if (!entry.page) return PRIM_SUCCESS;
    volatile prim_error_record_t *shared = &entry.page->records[entry.index];
    const prim_error_record_t record = *shared;
    if (record.kind != PRIM_NO_DEVICE_ERROR) *shared = (prim_error_record_t){};
    return prim_error_record_get_status(&record, origin);
}

prim_status_t prim_error_pool_check(prim_error_pool_t *pool, CUstream stream) {
    if (!pool->is_used) return PRIM_SUCCESS;
    pthread_mutex_lock(&pool->lock);
    prim_status_t status = check_entry(find_entry(pool, get_key(stream)), "an earlier call");
    if (status == PRIM_SUCCESS)
        status = check_entry(find_entry(pool, &graph_key), "the replay of a graph");
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void prim_error_pool_release(prim_error_pool_t *pool, CUstream stream) {
    if (!pool->is_used) return;
    pthread_mutex_lock(&pool->lock);
    const entry_t entry = find_entry(pool, get_key(stream));
    pthread_mutex_unlock(&pool->lock);
    if (!entry.page || prim_cu.cuStreamSynchronize(stream) != CUDA_SUCCESS) return;
    pthread_mutex_lock(&pool->lock);
    entry.page->records[entry.index] = (prim_error_record_t){};
    entry.page->keys[entry.index] = nullptr;
    pthread_mutex_unlock(&pool->lock);
}
