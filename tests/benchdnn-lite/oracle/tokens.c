#include "tokens.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char blanks[] = " \t\r\n\v\f";
static const char byte_order_mark[] = "\xEF\xBB\xBF";

static const char *skip_blanks_and_comments(const char *cursor, int *line) {
    while (*cursor) {
        if (*cursor == '#') {
            cursor += strcspn(cursor, "\r\n");
            continue;
        }
        if (!strchr(blanks, *cursor)) break;
        *line += *cursor == '\n' || (*cursor == '\r' && cursor[1] != '\n');
        cursor++;
    }
    return cursor;
}

/* Whether text starts with a complete shape: "4x5", "4x5:", "4*2", "4x5_nNAME" or "scalar". */
static bool starts_with_shape(const char *text, size_t length) {
    size_t shape_length = starts_with(text, "scalar") ? strlen("scalar") : 0;
    if (isdigit((unsigned char)*text)) shape_length = strspn(text, "0123456789x");
    return shape_length > 0 && (shape_length == length || strchr(":*_n", text[shape_length]));
}

static bool ends_with_separator(const char *text, size_t length) {
    return strchr(",:+=*", text[length - 1]) ||
           (length > 1 && text[length - 1] == 'x' && isdigit((unsigned char)text[length - 2]));
}

/* is_attached: no blank precedes the backslash, as in an option that is cut inside a number. */
static bool is_valid_join(const char *left, size_t left_length, const char *right,
                          size_t right_length, bool is_attached) {
    if (left_length == 0) return true;
    if (starts_with(right, "--") || starts_with(right, "-v")) return false;
    if (!starts_with_shape(right, right_length) || ends_with_separator(left, left_length))
        return true;
    return *left == '-' && is_attached && strspn(right, "0123456789") == right_length;
}

bool tokenize(arena_t *arena, const char *file_name, const char *text, token_t **first) {
    if (starts_with(text, byte_order_mark)) text += strlen(byte_order_mark);
    /* Tokens are laid end to end, so joining two only overwrites the first one's terminator. */
    char *end = arena_alloc(arena, strlen(text) + 1, 1);
    token_t head = {};
    token_t *last = &head;
    bool is_continued = false;
    bool is_attached = false;
    for (int line = 1; *(text = skip_blanks_and_comments(text, &line));) {
        size_t length = strcspn(text, blanks);
        bool has_backslash = text[length - 1] == '\\';
        size_t text_length = length - has_backslash;
        if (last != &head && (is_continued || text_length == 0)) {
            end--;
            if (!is_valid_join(last->text, (size_t)(end - last->text), text, text_length,
                               is_attached))
                return FAIL("%s:%d: a backslash joins '%.*s' to '%.200s'; remove the backslash to "
                            "keep them separate",
                            file_name, line, (int)min64((int64_t)text_length, 200), text,
                            last->text);
        } else {
            last = last->next = arena_alloc(arena, 1, sizeof *last);
            *last = (token_t){.text = end, .line = line};
        }
        end = (char *)mempcpy(end, text, text_length) + 1;
        is_continued = has_backslash;
        is_attached = text_length > 0;
        text += length;
    }
    *first = head.next;
    return true;
}

bool tokenize_file(arena_t *arena, const char *path, token_t **first) {
    FILE *file = fopen(path, "r");
    if (!file) return FAIL("cannot open %s: %s", path, strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    bool ok = !ferror(file) || FAIL("cannot read %s: %s", path, strerror(errno));
    if (length > 0 && text[length - 1] == '\0')
        ok = FAIL("%s holds a zero byte: save it as UTF-8 text", path);
    ok = ok && tokenize(arena, path, length > 0 ? text : "", first);
    free(text);
    fclose(file);
    return ok;
}
