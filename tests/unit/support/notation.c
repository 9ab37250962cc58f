#include "notation.h"

#include <stdlib.h>
#include <string.h>

int get_rank(const char *dims) {
    int rank = strcmp(dims, "scalar") != 0;
    for (; *dims; dims++)
        rank += *dims == 'x';
    return rank;
}

prim_dim_t *get_dims(const char *dims) {
    if (!dims) return NULL;
    int rank = get_rank(dims);
    prim_dim_t *values = allocate(rank, sizeof *values);
    for (int d = 0; d < rank; d++) {
        char *end;
        values[d] = strtoll(dims, &end, 10);
        if (end == dims) FAIL("\"%s\" is no number", dims);
        dims = end + 1;
    }
    return values;
}

static prim_data_type_t parse_type_name(const char *name) {
    for (prim_data_type_t type = PRIM_F64; type <= PRIM_BOOL; type++)
        if (strcmp(name, prim_data_type_get_name(type)) == 0) return type;
    FAIL("\"%s\" is no type", name);
}

static char *after(char *word, const char *prefix) {
    return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : NULL;
}

static void apply_word(tensor_spec_t *spec, char *word) {
    prim_memory_desc_t *md = &spec->md, was = *md;
    char *strides = after(word, "strides="), *offset = after(word, "offset=");
    char *window = after(word, "window="), *shift = after(word, "shift=");
    if (strides) {
        CHECK_OK(prim_memory_desc_init_by_strides(md, was.ndims, was.dims, was.data_type,
                                                  get_dims(strides)));
        spec->ends_before_parent = true;
    } else if (offset) {
        CHECK_OK(prim_memory_desc_set_offset(md, *get_dims(offset)));
        spec->ends_before_parent = true;
    } else if (window) {
        const prim_dim_t *dims = get_dims(strsep(&window, "@"));
        const prim_dim_t *offsets = get_dims(window);
        CHECK_OK(prim_memory_desc_init_submemory(md, &was, dims, offsets));
        for (int d = 0; d < was.ndims; d++)
            spec->ends_before_parent |= offsets[d] + dims[d] < was.dims[d];
        if (!spec->parent_size) spec->parent_size = prim_memory_desc_get_size(&was);
    } else if (shift) {
        spec->shift = (size_t)*get_dims(shift);
    } else {
        CHECK_OK(prim_memory_desc_init_by_tag(md, was.ndims, was.dims, was.data_type, word));
    }
}

static tensor_spec_t parse_tensor(const char *text) {
    tensor_spec_t spec = {0};
    char *rest = format("%s", text);
    const char *type = strtok_r(rest, " ", &rest), *dims = strtok_r(NULL, " ", &rest);
    if (!type || !dims) FAIL("\"%s\" lacks a type or dims", text);
    CHECK_OK(prim_memory_desc_init_by_strides(&spec.md, get_rank(dims), get_dims(dims),
                                              parse_type_name(type), NULL));
    for (char *word = strtok_r(NULL, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        if (*word != '*') apply_word(&spec, word);
    return spec;
}

prim_memory_desc_t *desc(const char *text) {
    prim_memory_desc_t *md = allocate(1, sizeof *md);
    *md = parse_tensor(text).md;
    return md;
}

static int parse_repeat_count(const char *text) {
    const char *star = strchr(text, '*');
    return star ? (int)strtol(star + 1, NULL, 10) : 1;
}

tensor_spec_t *parse_tensors(const char *list, int *count) {
    *count = 0;
    for (char *rest = format("%s", list); rest;)
        *count += parse_repeat_count(strsep(&rest, ","));
    tensor_spec_t *specs = allocate(*count, sizeof *specs), *next = specs;
    for (char *rest = format("%s", list); rest;) {
        const char *text = strsep(&rest, ",");
        tensor_spec_t spec = parse_tensor(text);
        for (int i = parse_repeat_count(text); i > 0; i--)
            *next++ = spec;
    }
    return specs;
}

const char *printed(const prim_memory_desc_t *md) {
    size_t capacity = prim_memory_desc_print(md, NULL, 0) + 1;
    char *text = allocate(capacity, 1);
    prim_memory_desc_print(md, text, capacity);
    return text;
}

void check_desc(const char *file, int line, const char *what, const prim_memory_desc_t *actual,
                const char *expected) {
    if (!actual || !prim_memory_desc_equal(actual, desc(expected)))
        test_fail(file, line, "%s is %s, not %s", what, actual ? printed(actual) : "NULL",
                  expected);
}
