/* Turns the text of a batch file into tokens. */
#ifndef BENCHDNN_TOKENS_H
#define BENCHDNN_TOKENS_H

#include "util.h"

typedef struct token {
    const char *text;
    int line;
    struct token *next;
} token_t;

/* Drops comments and joins continued tokens. *first is NULL for a text without tokens. Fails on a
 * join that would merge a separate problem or option into the token before it. */
bool tokenize(arena_t *arena, const char *file_name, const char *text, token_t **first);
/* Also fails on a file that cannot be read, or is not text. */
bool tokenize_file(arena_t *arena, const char *path, token_t **first);

#endif
