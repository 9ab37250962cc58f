/* "Measured" means on two Zen 3 cores with AVX2, with benchdnn-lite's performance mode. */
#include "cpu/tuning.h"

#include "common/integer.h"

static bool is_intel(void) {
#if defined(__x86_64__)
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

prim_tuning_t prim_make_tuning(prim_dim_t cache_bytes) {
    return (prim_tuning_t){
        /* The least work that pays for waking a thread, and for a worker that is awake. */
        .min_thread_cost = prim_min(128 << 10, cache_bytes / 16),
        .min_worker_cost = prim_min(16 << 10, cache_bytes / 16),
        /* Bytes read and written, past which dst will not stay in the cache anyway. */
        .min_nontemporal_traffic = cache_bytes / 4 * 3 + 1,
        /* A nest this many times smaller than the mean move gains nothing by bypassing the cache,
         * and the rest may be in place, as a KV cache is when a token is appended. */
        .nontemporal_nest_divisor = 64,
        /* Past two L2 caches. Prefetching rows measured up to 2.5x faster on Skylake,
         * where a store that misses holds up the later ones, and slower on Zen 3. */
        .min_prefetched_traffic = is_intel() ? 4 << 20 : INT64_MAX,
        /* A cache block should fit in L2. Blocks that fit in L1 measured up to 1.5x slower. */
        .cache_block_cost = 256 << 10,
        .task_cache_block_cost = 16 << 10,
        /* Estimates: for starting a kernel, and for one element. */
        .call_cost = 128,
        .vector_conversion_cost = 14,
        .scalar_conversion_cost = 512,
        .scalar_nibble_cost = 256,

        /* A task for each of a thousand smaller sources costs more than their bytes do. */
        .max_batched_copy_bytes = 4096,
        /* A longer run is divided among threads. */
        .min_divisible_run_bytes = 8192,
        /* An estimate: enough runs of a few bytes to amortize the start of a kernel. */
        .short_runs_per_call = 128,
        /* Bytes of dst to write, and of source lines to hold in L1, before turning to the loop
         * with the shortest source stride, if that is at most max_near_stride. */
        .dst_block_bytes = 4096,
        .src_block_bytes = 16384,
        .max_near_stride = 1024,
        /* Each factor of 2 in a stride, up to this, halves the cache sets that it can use. */
        .max_set_conflict_stride = 1024,

        /* Fewer elements are moved sooner than a transpose's row tables are filled. */
        .min_transpose_count = 64,
        /* Elements along a tile's side, and in a tile that is narrow the other way. */
        .transpose_side = 64,
        .transpose_area = 4096,
        .max_transpose_side = 256,
        /* Source rows this close are prefetched in any order. */
        .max_prefetched_row_pitch = 1024,
        /* Non-temporal stores to rows at a multiple of this pitch measured up to 2x slower than
         * ordinary stores. */
        .aliasing_row_pitch = 2048,
        .l1_way_count = 8,
        /* Two micro-tiles of 3-byte elements. */
        .min_any_width_side = 8,
        /* The two ends of a row get ordinary stores, which slow short non-temporal ranges down. */
        .min_skewed_dst_row_bytes = 4096,
        /* With an odd pitch, a tile transposes one more line of each dst row than it stores. */
        .skewed_tile_row_bytes = {128, 512},
        /* The scalar moves that a shuffle must replace. Its tables take about a microsecond. */
        .min_shuffle_moves = {256, 4096},
        /* Starting a shuffle costs as much as some 1,000 bytes do. */
        .shuffle_call_bytes = 4096,
        /* Up to this many terms, a shuffle beats a transpose that half fills its vectors. */
        .few_shuffle_terms = 4,

        /* Fewer elements are converted one by one sooner than a pipeline is planned. */
        .min_pipeline_count = 16,
        .min_unpack_count = 1024,
        /* Elements. Shorter rows are converted faster once they are joined in a buffer. */
        .min_row_length = 32,
        .min_unpacked_row_length = 8,
        /* Starting the converter takes about 900 instructions, as some 2,000 elements do. */
        .conversion_call_length = 4096,
        /* Adjacent short rows need no buffer if they amortize a call, and if a row's own parameter
         * fills a vector of f32. */
        .min_joined_length = 512,
        .min_group_length = 8,
        /* The buffer that a tile is expected to need: half of a small L1 cache. */
        .tile_buffer_bytes = 16384,
        /* What a tile reads and writes. At half of this, the calls of a u8 to f32 tile's steps were
         * a fifth of its instructions. */
        .tile_traffic_bytes = 65536,
        /* Across the converted rows. More concurrent streams slow reads from DRAM down. */
        .tile_row_count = 32,
        /* Elements. Following dst measured 1.15x faster up to here, and up to 1.3x slower at 4x
           this. */
        .max_dst_ordered_count = 1 << 20,
        /* Unpacking this many nibbles as vectors costs about as much as loading one as a scalar. */
        .max_unpacked_expansion = 8,
        /* From this many repeats, copying a result beats converting it again. A tile writes
         * about this much, so that threads can share the rest. */
        .min_repeat_count = 3,
        .repeated_tile_bytes = 128 << 10,
        /* Fewer 4-bit elements are too little work for a second thread, so shared bytes are left.
         */
        .min_peeled_count = 2048,
        /* Slabs to aim for in a dense 4-bit dst, so that threads get nearly equal numbers. */
        .slab_count = 64,

        /* Fewer rows or elements are moved sooner than the lane table is filled. */
        .min_interleave_rows = 16,
        .min_interleave_count = 256,
        .usual_interleave_lanes = 64,
        /* Elements in each nest. Fewer are moved sooner than both alternatives are planned. */
        .min_staged_interleave_count = {128, 2048},

        /* The values for indexed moves are estimates. Past this many bytes of a row, the hardware
         * prefetches; and about this many cache misses can be outstanding. */
        .row_prefetch_bytes = 512,
        .prefetch_line_count = 24,
        /* From a table that stays in L2, an unrolled loop with no prefetch measured 1.5x faster. */
        .max_cached_table_bytes = 256 << 10,
        /* Fewer positions are moved sooner in batches that span several outer iterations. */
        .min_element_copy_count = 128,
        /* A row with more runs, or a batch of such rows that exceeds L1, gets a subplan. */
        .max_row_run_count = 32,
        .max_row_batch_bytes = 32 << 10,
        /* Elements that are added one by one sooner than a subplan starts. */
        .max_accumulated_row_length = 8,
        /* Staging pays for several rows, each of so few bytes over all operands. */
        .min_staged_row_count = 8,
        .max_staged_row_bytes = 512,
        /* Fewer positions each sweep the tensor, as their loop would be too short an inner one. */
        .min_inner_position_count = 3,
        /* These share a batch's offsets, which were 40% of the time of a gather of columns. */
        .outer_iterations_per_batch = 8,
        /* Rows are divided into parts of at least this size, until threads have this many to share.
         */
        .min_divided_row_bytes = prim_min(16 << 10, cache_bytes / 16),
        .min_divisible_row_count = 256,
        /* With fewer outer iterations, threads share a scatter by a hash of the rows. That is even
         * only for many rows, so fewer are first checked for duplicates. Checking 65,536 measured
         * 1.4x slower than hashing. */
        .min_divisible_outer_count = 64,
        .max_deduplicated_index_count = 4096,

        /* Estimates, in source bytes. A tile is read twice: from L1 if its groups allow, or from
           L2. */
        .group_tile_bytes = prim_min(16 << 10, cache_bytes / 16),
        .max_group_tile_bytes = prim_min(512 << 10, cache_bytes / 4),
        /* An estimate: enough to amortize the start of a tile and its atomic merge. */
        .elements_per_merge = 8192,
        /* A tile's contiguous runs should be long enough for the hardware to prefetch. Below the
         * minimum, two sequential passes are faster. */
        .group_run_bytes = prim_min(2048, cache_bytes / 16),
        .min_group_run_bytes = prim_min(256, cache_bytes / 64),
    };
}
