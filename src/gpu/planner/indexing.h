/* The words of a job that describe its indices. kernels/indices.h reads them. */
#ifndef PRIM_GPU_PLANNER_INDEXING_H
#define PRIM_GPU_PLANNER_INDEXING_H

#include "gpu/planner/packer.h"

/* The index loop of a nest's move; NULL where it has no indices. */
const prim_index_loop_t *prim_gpu_find_index_loop(const prim_problem_t *problem,
                                                  const prim_nest_t *nest);
/* Whether the two differ in their slots at most. Either may be NULL. */
bool prim_gpu_are_index_loops_equal(const prim_index_loop_t *a, const prim_index_loop_t *b);
/* Declines a loop whose numbers the kernels cannot divide. */
[[nodiscard]] prim_status_t prim_gpu_check_index_loop(const prim_index_loop_t *loop);
/* The bits of all element offsets that the loop, which may be NULL, adds to an operand. */
uint64_t prim_gpu_get_index_offset_bits(const prim_index_loop_t *loop, int operand);
/* Whether each index is the element after the last. */
bool prim_gpu_are_indices_dense(const prim_index_operand_t *indices);

int prim_gpu_count_indexing_words(const prim_index_loop_t *loop);
/* Writes a map's terms at *next_word, with their strides times `scale`. */
prim_map_t prim_gpu_write_map(prim_offset_map_t map, int scale, uint64_t *words, int *next_word);
/* Writes at index_word, and the lists of addresses at list_word. */
void prim_gpu_write_indexing(prim_gpu_packer_t *packer, const prim_gpu_part_t *part,
                             prim_dim_t slots_per_position, uint64_t *words, int index_word,
                             int list_word);

/* The output whose duplicate table serves this one in this call, as a tensor's number. */
int prim_gpu_get_table_owner(const prim_gpu_packer_t *packer, int tensor);

#endif
