#include "common/tag.h"

#include "common/error.h"

constexpr int LETTER_COUNT = 12; /* a to l; `x` stands for the dimensions beyond */

#define BAD_TAG(format, ...) PRIM_INVALID("tag \"%.100s\": " format, tag, __VA_ARGS__)

static bool is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The letter's index in the alphabet, in either case and any locale. */
static int get_letter_index(char c) {
    return (c - 'A') & 31;
}

static uint32_t get_letter_set(const char *text) {
    uint32_t set = 0;
    for (; *text; text++)
        if (is_upper(*text) || is_lower(*text)) set |= 1u << get_letter_index(*text);
    return set;
}

/* Which dimension each letter of a tag names; -1 for none. */
typedef struct {
    int8_t dim[26];
    int first_of_x; /* -1 without an `x` */
} alphabet_t;

/* Domain names number their letters in family order. Capitals are the letters that must appear. */
static bool find_family(uint32_t letters, alphabet_t *alphabet) {
    static const char *const families[] = {"GOIdhw", "OIdhw", "NCdhw", "TNc", "LDNC", "LDigO"};
    for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
        bool matches = (letters & ~get_letter_set(families[f])) == 0;
        for (const char *c = families[f]; *c; c++)
            matches &= is_lower(*c) || letters >> get_letter_index(*c) & 1;
        if (!matches) continue;
        int8_t d = 0;
        for (const char *c = families[f]; *c; c++)
            if (letters >> get_letter_index(*c) & 1) alphabet->dim[get_letter_index(*c)] = d++;
        return true;
    }
    return false;
}

static void find_alphabet(const char *tag, alphabet_t *alphabet) {
    memset(alphabet->dim, -1, sizeof alphabet->dim);
    alphabet->first_of_x = -1;
    const uint32_t letters = get_letter_set(tag);
    if (!(letters & 1) && find_family(letters, alphabet)) return;
    for (int d = 0; d < LETTER_COUNT; d++)
        alphabet->dim[d] = (int8_t)d;
    if (!strchr(tag, 'x')) return;
    alphabet->first_of_x = 2;
    for (const char *c = tag; *c; c++)
        if (is_lower(*c) && get_letter_index(*c) < LETTER_COUNT &&
            get_letter_index(*c) >= alphabet->first_of_x)
            alphabet->first_of_x = get_letter_index(*c) + 1;
}

typedef struct {
    int count;
    int order[PRIM_MAX_NDIMS];
    uint32_t seen, capitals;
} outer_part_t;

/* A tag with an `x` serves every rank, by dropping the letters that the rank lacks. */
static prim_status_t add_outer(outer_part_t *outer, int d, int ndims, bool has_x, const char *tag) {
    PRIM_ASSUME(d >= 0);
    if (outer->seen >> d & 1) return BAD_TAG("dimension %d appears twice", d);
    if (d >= ndims && !has_x) return BAD_TAG("it names dimension %d, but the rank is %d", d, ndims);
    outer->seen |= 1u << d;
    if (d < ndims) outer->order[outer->count++] = d;
    return PRIM_SUCCESS;
}

static prim_status_t read_outer_part(const char *tag, const alphabet_t *alphabet, int ndims,
                                     outer_part_t *outer, const char **rest) {
    const bool has_x = alphabet->first_of_x >= 0;
    const char *c = tag;
    for (; *c && !is_digit(*c); c++) {
        if (*c == 'x' && c == strchr(tag, 'x')) {
            for (int d = alphabet->first_of_x; d < ndims; d++)
                PRIM_TRY(add_outer(outer, d, ndims, has_x, tag));
            continue;
        }
        const int d = is_upper(*c) || is_lower(*c) ? alphabet->dim[get_letter_index(*c)] : -1;
        if (d < 0) return BAD_TAG("'%c' names no dimension", *c);
        PRIM_TRY(add_outer(outer, d, ndims, has_x, tag));
        if (is_upper(*c)) outer->capitals |= 1u << d;
    }
    if (outer->count != ndims)
        return BAD_TAG("it names %d dimensions, but the rank is %d", outer->count, ndims);
    *rest = c;
    return PRIM_SUCCESS;
}

static prim_status_t read_blocks(const char *tag, const char *c, const alphabet_t *alphabet,
                                 uint32_t capitals, prim_memory_desc_t *md) {
    uint32_t blocked = 0;
    for (; *c; c++) {
        prim_dim_t size = 0;
        for (; is_digit(*c) && size <= INT32_MAX; c++)
            size = size * 10 + (*c - '0');
        if (size > INT32_MAX) return BAD_TAG("its blocks exceed %d elements", INT32_MAX);
        const int d = is_lower(*c) ? alphabet->dim[get_letter_index(*c)] : -1;
        if (size == 0 || d < 0)
            return BAD_TAG("expected a block such as 16b near character %d", (int)(c - tag));
        if (!(capitals >> d & 1)) return BAD_TAG("'%c' has a block but is not a capital", *c);
        blocked |= 1u << d;
        if (d < md->ndims && prim_md_add_block(md, d, size) != PRIM_SUCCESS)
            return BAD_TAG("%s", prim_last_error());
    }
    if (blocked != capitals)
        return BAD_TAG("dimension %d is a capital but has no block",
                       __builtin_ctz(capitals & ~blocked));
    return PRIM_SUCCESS;
}

prim_status_t prim_tag_apply(prim_memory_desc_t *md, const char *tag) {
    if (strcmp(tag, "abx") == 0 || (strcmp(tag, "x") == 0 && md->ndims <= 1))
        return prim_md_set_dense_strides(md, NULL);
    if (strcmp(tag, "any") == 0) {
        md->private_layout.kind = PRIM_LAYOUT_ANY;
        return PRIM_SUCCESS;
    }
    alphabet_t alphabet;
    find_alphabet(tag, &alphabet);
    outer_part_t outer = {};
    const char *blocks = NULL;
    PRIM_TRY(read_outer_part(tag, &alphabet, md->ndims, &outer, &blocks));
    PRIM_TRY(read_blocks(tag, blocks, &alphabet, outer.capitals, md));
    return prim_md_set_dense_strides(md, outer.order);
}

bool prim_tag_describes(const prim_memory_desc_t *md) {
    if (prim_md_is_any(md) || prim_md_is_row_major(md)) return true;
    prim_memory_desc_t dense = *md;
    if (md->ndims > LETTER_COUNT || prim_md_lay_out_like(&dense, md) != PRIM_SUCCESS) return false;
    dense.private_layout.offset = md->private_layout.offset;
    dense.private_layout.spare_nibble = md->private_layout.spare_nibble;
    return prim_md_finalize(&dense) == PRIM_SUCCESS && prim_md_is_equal(&dense, md);
}

void prim_tag_print(const prim_memory_desc_t *md, prim_text_t *text) {
    const prim_layout_t *layout = &md->private_layout;
    if (prim_md_is_any(md) || md->ndims == 0) {
        prim_text_add(text, prim_md_is_any(md) ? "any" : "abx");
        return;
    }
    int order[PRIM_MAX_NDIMS];
    prim_md_get_order(md, order);
    const bool is_row_major = prim_md_is_row_major(md);
    for (int i = 0; i < md->ndims; i++) {
        const int d = is_row_major ? i : order[i];
        if (d < LETTER_COUNT)
            prim_text_add(text, "%c", (prim_md_block_size(md, d) > 1 ? 'A' : 'a') + d);
        if (d == LETTER_COUNT) prim_text_add(text, "x");
    }
    for (int b = 0; b < layout->nblocks; b++) {
        const int d = layout->block_dims[b];
        if (d < LETTER_COUNT)
            prim_text_add(text, "%d%c", layout->block_sizes[b], 'a' + d);
        else
            prim_text_add(text, "%d[%d]", layout->block_sizes[b], d);
    }
}
