#include "analyzer/result/text.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Moves past a character, or past one byte that is none, for which it returns -1. */
static int32_t next_character(const char **text) {
    if ((unsigned char)**text < 0x80) {
        return *(*text)++;
    }
    int32_t character = -1;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)*text,
                                               (utf8proc_ssize_t)strnlen(*text, 4), &character);
    *text += length > 0 ? length : 1;
    return length > 0 ? character : -1;
}

/* Besides control characters, line separators and direction marks rearrange a screen. XML forbids
 * the last two. */
static bool prints(int32_t character) {
    return character >= ' ' && utf8proc_category(character) != UTF8PROC_CATEGORY_CC &&
           !(character >= 0x2028 && character <= 0x202E) &&
           !(character >= 0x2066 && character <= 0x2069) && character != 0xFFFE &&
           character != 0xFFFF;
}

char *text_printable(const char *text) {
    char *copy = malloc(4 * strlen(text) + 1);
    if (copy == NULL) {
        return NULL;
    }
    char *end = copy;
    while (*text != '\0') {
        const char *start = text;
        int32_t character = next_character(&text);
        if (prints(character)) {
            end = mempcpy(end, start, (size_t)(text - start));
        } else if (character == '\n' || character == '\t') {
            end = stpcpy(end, character == '\n' ? "\\n" : "\\t");
        } else if (character < 0x80) {
            end += sprintf(end, "\\x%02x", (unsigned char)*start);
        } else {
            end += sprintf(end, "\\u%04x", (unsigned)character);
        }
    }
    *end = '\0';
    char *fitted = realloc(copy, (size_t)(end - copy) + 1); /* a table keeps one for each cell */
    return fitted ? fitted : copy;
}

void text_tell(const char *label, const char *text) {
    char *printable = text_printable(text);
    fprintf(stderr, "warplog: %s%s\n", label, printable ? printable : "out of memory");
    free(printable);
}

static int next_width(const char **text) {
    int32_t character = next_character(text);
    return character < 0x80 ? 1 : utf8proc_charwidth(character);
}

int text_width(const char *text) {
    int width = 0;
    while (*text != '\0') {
        width += next_width(&text);
    }
    return width;
}

size_t text_prefix(const char *text, int width) {
    const char *fitting = text;
    for (const char *at = text; *at != '\0' && (width -= next_width(&at)) >= 0;) {
        fitting = at;
    }
    return (size_t)(fitting - text);
}

int text_write_clipped(FILE *out, const char *text, int width) {
    int whole = text_width(text);
    if (whole <= width) {
        fputs(text, out);
        return whole;
    }
    const char *cut = text + text_prefix(text, width - 1 - width / 4);
    int written = whole - text_width(cut) + 1;
    const char *tail = cut;
    int left = whole - written + 1;
    while (*tail != '\0' && written + left > width) {
        left -= next_width(&tail);
    }
    fprintf(out, "%.*s…%s", (int)(cut - text), text, tail);
    return written + left;
}

void text_write_wrapped(FILE *out, const char *text, int indent, int width) {
    while (*text != '\0') {
        size_t length = text_prefix(text, width - indent > 20 ? width - indent : 20);
        const char *space = text[length] != '\0' ? memrchr(text, ' ', length + 1) : NULL;
        length = space != NULL && space > text ? (size_t)(space - text) : length;
        fprintf(out, "%*s%.*s\n", indent, "", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}
