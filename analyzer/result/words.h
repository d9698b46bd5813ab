/* Lists of names, and the guess at which one a user meant. A list ends with NULL.
 *
 *     suggestion guess = {.typed = "arnea"};
 *     suggestion_consider(&guess, "arena");
 *     fail(error, "no report '%s'%s", guess.typed, suggestion_phrase(&guess, "", "").text);
 */
#ifndef WARPLOG_ANALYZER_RESULT_WORDS_H
#define WARPLOG_ANALYZER_RESULT_WORDS_H

#include <stddef.h>

typedef struct {
    char text[256];
} phrase;

/* Returns the word's position, or -1. */
int words_find(const char *const *words, const char *word);
phrase words_join(const char *const *words, const char *separator);

typedef struct {
    const char *typed;
    char best[64]; /* empty while no candidate is close */
    size_t distance;
} suggestion;

void suggestion_consider(suggestion *guess, const char *candidate);
/* "; did you mean 'PREFIXbest'?", or `otherwise` where no candidate is close. */
phrase suggestion_phrase(const suggestion *guess, const char *prefix, const char *otherwise);

#endif
