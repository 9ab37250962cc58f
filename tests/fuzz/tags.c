/* The library's tag parser against the oracle's, which shares no code with it. An input is a line
 * of text, the tag, and then the choices of a shape. */
#include <string.h>

#include "fuzz.h"
#include "tag.h"

constexpr int RARE_CHOICE = 0xA5;

static void require_same_offsets(const layout_t *a, const layout_t *b) {
    REQUIRE(a->end == b->end);
    for (int d = 0; a->end > 0 && d < a->dims.rank; d++) {
        const prim_dim_t extent = a->dims.at[d];
        for (prim_dim_t index = extent - 1; index > 0; index = index * 2 / 3)
            REQUIRE(layout_get_term(a, d, index) == layout_get_term(b, d, index));
    }
}

/* What is printed as a tag parses back to the same layout. */
static void require_round_trip(const prim_memory_desc_t *md) {
    char text[2048];
    REQUIRE(prim_memory_desc_print(md, text, sizeof text) < sizeof text);
    const char *tag = strrchr(text, ' ') + 1;
    if (md->ndims == 0 || strstr(text, " strides=")) return;
    prim_memory_desc_t again;
    REQUIRE_OK(prim_memory_desc_init_by_tag(&again, md->ndims, md->dims, md->data_type, tag));
    REQUIRE(prim_memory_desc_equal(md, &again));
}

static void check_tag(const char *tag, const dims_t *dims, prim_data_type_t type) {
    prim_memory_desc_t md;
    layout_t expected = {.dims = *dims}, actual = {.dims = *dims};
    const bool oracle_accepts = tag_apply(tag, &expected);
    if (!is_accepted(prim_memory_desc_init_by_tag(&md, dims->rank, dims->at, type, tag))) {
        /* The library's limits on sizes are the tighter ones. */
        REQUIRE(!oracle_accepts || strstr(prim_last_error(), "exceed") ||
                strstr(prim_last_error(), "overflows"));
        return;
    }
    require_round_trip(&md);
    if (oracle_accepts && layout_read(&actual, &md)) require_same_offsets(&actual, &expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_end = memchr(data, '\n', size);
    const size_t length = line_end ? (size_t)(line_end - data) : size;
    input_t input = {data + length + (line_end != NULL), data + size};
    /* Exactly as long as the tag, so that a read past its end is seen. */
    char *tag = require_allocation(strndup((const char *)data, length));
    const prim_data_type_t type = PRIM_F64 + take_choice(&input, PRIM_BOOL);
    dims_t dims;
    for (int d = 0; d < PRIM_MAX_NDIMS; d++) {
        dims.at[d] = (take_choice(&input, 40) + (d < 6 ? 3 : 2)) % 40;
        if (take_choice(&input, 256) == RARE_CHOICE) dims.at[d] = take_extreme(&input) & INT64_MAX;
    }
    for (dims.rank = 0; dims.rank <= PRIM_MAX_NDIMS; dims.rank += dims.rank < 14 ? 1 : 9)
        check_tag(tag, &dims, type);
    free(tag);
    return 0;
}
