#include "literal_case.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LITERALS = 12, FILL_BYTE = 0xEE };

typedef struct {
    size_t size;
    uint8_t *before, *after;
    prim_memory_t memory; /* all of its bytes */
} literal_buffer_t;

static void store_values(uint8_t *bytes, size_t size, prim_data_type_t type, const char *text) {
    if (type == PRIM_E8M0) type = PRIM_U8;
    int64_t offset = 0;
    while (text && *text) {
        char *end;
        const uint64_t bits =
            *text == '#' ? strtoull(text + 1, &end, 16) : number_encode(type, strtod(text, &end));
        CHECK(end != text);
        for (long count = *end == '*' ? strtol(end + 1, &end, 10) : 1; count > 0; count--) {
            CHECK((size_t)(offset * prim_data_type_get_bits(type) / 8) < size);
            set_element(bytes, type, offset++, bits);
        }
        text = end + strspn(end, " ");
    }
}

static const prim_memory_desc_t *get_literal_md(prim_primitive_desc_t pd,
                                                const literal_t *literal) {
    const bool is_for_all = (literal->arg & 0xFFFFFF) == 0xFFFFFF;
    const prim_memory_desc_t *md =
        prim_primitive_desc_get_md(pd, is_for_all ? literal->arg - 0xFFFFFF : literal->arg);
    CHECK(md);
    return md;
}

static int find_buffer_index(const literal_t *literals, int index) {
    int owner = 0;
    while (owner < index && literals[owner].arg != literals[index].shared_arg)
        owner++;
    return owner;
}

static void init_buffer(literal_buffer_t *buffer, prim_data_type_t type, const literal_t *literal) {
    buffer->before = memset(allocate(buffer->size + 1, 1), FILL_BYTE, buffer->size);
    store_values(buffer->before, buffer->size, type, literal->before);
    buffer->after = memcpy(allocate(buffer->size + 1, 1), buffer->before, buffer->size);
    store_values(buffer->after, buffer->size, type, literal->after);
    buffer->memory = new_memory(desc(format("u8 %zu", buffer->size)), PRIM_MEMORY_ALLOCATE);
}

static prim_status_t execute_and_wait(prim_primitive_desc_t pd, int count,
                                      const prim_exec_arg_t *args) {
    const prim_status_t status =
        prim_primitive_execute(new_primitive(pd), test_stream(), count, args);
    return status == PRIM_SUCCESS ? prim_stream_wait(test_stream()) : status;
}

static void check_buffer(const literal_buffer_t *buffer, const uint8_t *expected, int arg) {
    const uint8_t *actual = download(buffer->memory);
    for (size_t i = 0; i < buffer->size; i++)
        if (actual[i] != expected[i])
            FAIL("byte %zu of argument %#x is %#x, expected %#x", i, arg, actual[i], expected[i]);
}

void check_literals(prim_primitive_desc_t pd, const char *error_parts, const literal_t *literals) {
    literal_buffer_t buffers[MAX_LITERALS] = {};
    prim_exec_arg_t args[MAX_LITERALS];
    int count = 0;
    for (; literals[count].arg; count++) {
        CHECK(count < MAX_LITERALS);
        literal_buffer_t *buffer = &buffers[find_buffer_index(literals, count)];
        const size_t size = prim_memory_desc_get_size(get_literal_md(pd, &literals[count]));
        if (size > buffer->size) buffer->size = size;
    }
    for (int i = 0; i < count; i++) {
        const prim_memory_desc_t *md = get_literal_md(pd, &literals[i]);
        const int owner = find_buffer_index(literals, i);
        if (owner == i)
            init_buffer(&buffers[i],
                        literals[i].value_type ? literals[i].value_type : md->data_type,
                        &literals[i]);
        args[i] = (prim_exec_arg_t){literals[i].arg,
                                    new_memory(md, get_memory_handle(buffers[owner].memory))};
    }
    const bool writes = !error_parts || test_engine_kind() != PRIM_CPU;
    do {
        test_note("implementation %s", prim_primitive_desc_get_impl_name(pd));
        for (int i = 0; i < count; i++)
            if (buffers[i].size > 0) upload(buffers[i].memory, buffers[i].before);
        if (error_parts)
            CHECK_INVALID(execute_and_wait(pd, count, args), error_parts);
        else
            CHECK_OK(execute_and_wait(pd, count, args));
        for (int i = 0; i < count; i++)
            if (buffers[i].size > 0)
                check_buffer(&buffers[i], writes ? buffers[i].after : buffers[i].before,
                             args[i].arg);
    } while (prim_primitive_desc_next_impl(pd) == PRIM_SUCCESS);
}

void check_creation(prim_status_t status) {
    if (status == PRIM_UNIMPLEMENTED && test_engine_kind() != PRIM_CPU)
        test_skip(format("%s", prim_last_error()));
    CHECK_OK(status);
}

prim_primitive_desc_t create_reorder(const char *src, const char *dst, prim_primitive_attr_t attr) {
    return CREATE_PD(prim_reorder_primitive_desc_create, desc(src), test_engine(), desc(dst),
                     test_engine(), attr);
}

void check_reorder_refused(const char *src, const char *dst, prim_primitive_attr_t attr,
                           const char *error_parts) {
    prim_primitive_desc_t pd;
    test_note("%s to %s", src, dst);
    CHECK_INVALID(prim_reorder_primitive_desc_create(&pd, desc(src), test_engine(), desc(dst),
                                                     test_engine(), attr),
                  error_parts);
}

const prim_memory_desc_t *const *parse_descs(const char *list) {
    int count;
    const tensor_spec_t *specs = parse_tensors(list, &count);
    const prim_memory_desc_t **mds =
        (const prim_memory_desc_t **)allocate((size_t)count, sizeof *mds);
    for (int i = 0; i < count; i++)
        mds[i] = &specs[i].md;
    return mds;
}

void set_parameter(prim_primitive_attr_t attr, int arg, int mask, const char *groups,
                   prim_data_type_t type) {
    const int group_count = groups ? get_rank(groups) : 0;
    if (arg < PRIM_ARG_ZERO_POINTS(0))
        CHECK_OK(prim_primitive_attr_set_scales(attr, arg - PRIM_ARG_SCALES(0), mask, group_count,
                                                get_dims(groups), type));
    else
        CHECK_OK(prim_primitive_attr_set_zero_points(attr, arg - PRIM_ARG_ZERO_POINTS(0), mask,
                                                     group_count, get_dims(groups), type));
}

const prim_memory_desc_t *create_strided_desc(prim_data_type_t type, const char *dims,
                                              const char *strides, prim_dim_t offset) {
    prim_memory_desc_t *md = allocate(1, sizeof *md);
    CHECK_OK(prim_memory_desc_init_by_strides(md, get_rank(dims), get_dims(dims), type,
                                              get_dims(strides)));
    CHECK_OK(prim_memory_desc_set_offset(md, offset));
    return md;
}
