#include "tag.h"

#include "util.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define REST (-1) /* stands in the outer part for the letter x */

static const char canonical_letters[] = "abcdefghijkl";
/* In logical order. Capitals are mandatory. */
static const char *const families[] = {"GOIdhw", "OIdhw", "NCdhw", "TNc", "LDNC", "LDigO"};

typedef struct {
    char letters[sizeof canonical_letters]; /* of dimensions 0, 1, ... */
    int nouter, nblocks;
    int outer[sizeof canonical_letters];
    block_t blocks[PRIM_MAX_BLOCKS];
    unsigned named, capitals, blocked; /* sets of dimensions */
    bool has_rest;
} tag_t;

static bool has_letter(const char *text, char letter) {
    return strchr(text, tolower(letter)) || strchr(text, toupper(letter));
}

static bool match_family(const char *text, const char *family, tag_t *tag) {
    for (const char *c = text; *c; c++)
        if (!isdigit((unsigned char)*c) && !has_letter(family, *c)) return false;
    int count = 0;
    for (const char *c = family; *c; c++) {
        if (has_letter(text, *c))
            tag->letters[count++] = (char)tolower(*c);
        else if (isupper(*c))
            return false;
    }
    tag->letters[count] = 0;
    return true;
}

static bool choose_letters(const char *text, tag_t *tag) {
    if (has_letter(text, 'a')) {
        memcpy(tag->letters, canonical_letters, sizeof canonical_letters);
        return true;
    }
    for (int f = 0; f < COUNT_OF(families); f++)
        if (match_family(text, families[f], tag)) return true;
    return FAIL("its letters name no known set of dimensions");
}

static bool find_dim(const tag_t *tag, char letter, int *dim) {
    const char *found = letter ? strchr(tag->letters, letter) : NULL;
    if (!found) return FAIL("a dimension's letter is missing or unknown");
    *dim = (int)(found - tag->letters);
    return true;
}

static bool parse_outer(const char **cursor, tag_t *tag) {
    for (; **cursor && !isdigit((unsigned char)**cursor); ++*cursor) {
        unsigned char letter = (unsigned char)**cursor;
        int dim = REST;
        if (letter == 'x' && !tag->has_rest) {
            tag->has_rest = true;
        } else {
            if (!find_dim(tag, (char)tolower(letter), &dim)) return false;
            if (tag->named >> dim & 1) return FAIL("'%c' appears twice", letter);
            tag->named |= 1U << dim;
            tag->capitals |= (isupper(letter) ? 1U : 0U) << dim;
        }
        tag->outer[tag->nouter++] = dim;
    }
    return true;
}

static bool parse_blocks(const char *cursor, tag_t *tag) {
    while (*cursor) {
        char *letter;
        long size = isdigit((unsigned char)*cursor) ? strtol(cursor, &letter, 10) : 0;
        if (size < 1 || size > INT32_MAX) return FAIL("a block needs a size from 1 to 2^31 - 1");
        if (tag->nblocks == PRIM_MAX_BLOCKS) return FAIL("it has over %d blocks", PRIM_MAX_BLOCKS);
        block_t *block = &tag->blocks[tag->nblocks++];
        block->size = (int)size;
        if (!find_dim(tag, *letter, &block->dim)) return false;
        tag->blocked |= 1U << block->dim;
        cursor = letter + 1;
    }
    return tag->blocked == tag->capitals || FAIL("its capitals and its blocks do not match");
}

static bool parse_tag(const char *text, tag_t *tag) {
    *tag = (tag_t){0};
    const char *cursor = strcmp(text, "x") == 0 ? "a" : text;
    if (choose_letters(cursor, tag) && parse_outer(&cursor, tag) && parse_blocks(cursor, tag))
        return true;
    return FAIL("'%s' is not a tag: %s", text, get_last_failure());
}

bool tag_check_syntax(const char *text) {
    tag_t tag;
    return parse_tag(text, &tag);
}

/* Writes the outer dimensions at this rank, and says whether each appears exactly once. */
static bool expand_outer_dims(const tag_t *tag, int rank, int *order) {
    int first_unnamed = (int)max64(32 - __builtin_clz(tag->named), 2);
    int count = 0;
    for (int i = 0; i < tag->nouter; i++) {
        int dim = tag->outer[i];
        if (dim == REST) {
            for (dim = first_unnamed; dim < rank; dim++)
                order[count++] = dim;
        } else if (dim < rank) {
            order[count++] = dim;
        } else if (!tag->has_rest) {
            return false;
        }
    }
    return count == rank;
}

bool tag_apply(const char *text, layout_t *layout) {
    tag_t tag;
    int order[PRIM_MAX_NDIMS];
    int rank = layout->dims.rank;
    if (!parse_tag(text, &tag)) return false;
    if (!expand_outer_dims(&tag, rank, order))
        return FAIL("the tag %s does not fit rank %d", text, rank);
    for (int b = 0; b < tag.nblocks; b++)
        if (tag.blocks[b].dim < rank) layout->blocks[layout->nblocks++] = tag.blocks[b];
    return layout_pack(layout, order);
}
