#include "common/primitives/parts.h"

#include "common/error.h"

#include <inttypes.h>

prim_status_t prim_parts_check_alike(const prim_problem_t *problem, int side, int free_axis) {
    const char *noun = side == PRIM_SRC ? "source" : "dst";
    const prim_memory_desc_t *first = prim_problem_md(problem, side, 0);
    for (int i = 1; i < problem->count[side]; i++) {
        const prim_memory_desc_t *part = prim_problem_md(problem, side, i);
        if (part->ndims != first->ndims)
            return PRIM_INVALID("%s %d has rank %d, %s 0 has rank %d", noun, i, part->ndims, noun,
                                first->ndims);
        for (int d = 0; d < first->ndims; d++)
            if (d != free_axis && part->dims[d] != first->dims[d])
                return PRIM_INVALID("%s %d has %" PRId64 " in dimension %d, %s 0 has %" PRId64,
                                    noun, i, part->dims[d], d, noun, first->dims[d]);
    }
    return PRIM_SUCCESS;
}

/* The two fields of a floating-point type that bound its precision and its range. */
static prim_minifloat_t get_float_format(prim_data_type_t type) {
    if (type == PRIM_F64) return (prim_minifloat_t){.mantissa_bits = 52, .bias = 1023};
    if (type == PRIM_F32) return (prim_minifloat_t){.mantissa_bits = 23, .bias = 127};
    return prim_minifloat(type);
}

static bool holds_every_value(prim_data_type_t type, prim_data_type_t other) {
    if (other == type || other == PRIM_BOOL) return true;
    if (!prim_type_is_float(type))
        return prim_type_is_integer(type) && prim_type_is_integer(other) &&
               prim_get_integer_min(type) <= prim_get_integer_min(other) &&
               prim_get_integer_max(type) >= prim_get_integer_max(other);
    const prim_minifloat_t format = get_float_format(type);
    if (prim_type_is_integer(other))
        return prim_type_bits(other) - prim_type_is_signed_integer(other) <=
               format.mantissa_bits + 1;
    const prim_minifloat_t other_format = get_float_format(other);
    return other_format.mantissa_bits <= format.mantissa_bits && other_format.bias <= format.bias;
}

prim_status_t prim_parts_check_default_type(const prim_problem_t *problem) {
    if (prim_problem_md(problem, PRIM_DST, 0)) return PRIM_SUCCESS;
    const prim_data_type_t first_type = prim_problem_md(problem, PRIM_SRC, 0)->data_type;
    for (int i = 1; i < problem->count[PRIM_SRC]; i++) {
        const prim_memory_desc_t *src = prim_problem_md(problem, PRIM_SRC, i);
        const prim_data_type_t type = src->data_type;
        if (!holds_every_value(first_type, type) && !prim_md_is_empty(src))
            return PRIM_INVALID("dst is NULL, but source 0 is %s and source %d is %s: pass a dst "
                                "of the required type, whose layout may be `any`",
                                prim_data_type_get_name(first_type), i,
                                prim_data_type_get_name(type));
    }
    return PRIM_SUCCESS;
}

void prim_parts_add_moves(prim_problem_t *problem, int side, bool parts_lack_axis) {
    prim_window_t in_whole = {.tensor = prim_tensor_index(problem, !side, 0),
                              .axis = problem->axis,
                              .drops_axis = parts_lack_axis};
    for (int i = 0; i < problem->count[side]; i++) {
        prim_problem_add_move(problem, side, i, in_whole);
        in_whole.position +=
            parts_lack_axis ? 1 : prim_problem_md(problem, side, i)->dims[problem->axis];
    }
}

void prim_parts_print_dims(const prim_problem_t *problem, int side, prim_text_t *text) {
    for (int i = 0, repeats = 0; i < problem->count[side]; i += repeats) {
        const prim_memory_desc_t *part = prim_problem_md(problem, side, i);
        repeats = 1;
        while (i + repeats < problem->count[side] &&
               part->ndims == prim_problem_md(problem, side, i + repeats)->ndims &&
               memcmp(part->dims, prim_problem_md(problem, side, i + repeats)->dims,
                      (size_t)part->ndims * sizeof *part->dims) == 0)
            repeats++;
        if (i > 0) prim_text_add(text, ":");
        prim_text_add_dims(text, part->ndims, part->dims);
        if (repeats > 1) prim_text_add(text, "*%d", repeats);
    }
}

static void print_parts(const prim_problem_t *problem, int side, prim_text_t *text) {
    prim_text_add(text, "--axis=%d ", problem->axis);
    prim_parts_print_dims(problem, side, text);
}

void prim_parts_print_sources(const prim_problem_t *problem, prim_text_t *text) {
    print_parts(problem, PRIM_SRC, text);
}

void prim_parts_print_outputs(const prim_problem_t *problem, prim_text_t *text) {
    print_parts(problem, PRIM_DST, text);
}

prim_status_t prim_parts_create(const prim_operation_t *operation, int side,
                                prim_primitive_desc_t *pd, prim_engine_t engine,
                                const prim_memory_desc_t *whole, int n, int axis,
                                const prim_memory_desc_t *const *parts,
                                prim_primitive_attr_t attr) {
    prim_request_t request = {.operation = operation, .axis = axis, .attr = attr};
    request.side[side] = (prim_side_t){n, parts, NULL, engine};
    request.side[!side] = (prim_side_t){1, whole ? &whole : NULL, NULL, engine};
    return prim_create_descriptor(pd, &request);
}

prim_status_t prim_parts_run(const prim_operation_t *operation, int side, prim_stream_t stream,
                             const prim_tensor_t *whole, int n, int axis,
                             const prim_tensor_t *parts, prim_primitive_attr_t attr) {
    prim_request_t request = {.operation = operation, .axis = axis, .attr = attr};
    request.side[side] = (prim_side_t){n, .tensors = parts};
    request.side[!side] = (prim_side_t){1, .tensors = whole};
    return prim_run_immediately(stream, &request);
}
