#include "analyzer/result/words.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = sizeof((suggestion){0}.best) - 1
};

int words_find(const char *const *words, const char *word) {
    for (int i = 0; words[i] != NULL; i++) {
        if (strcmp(words[i], word) == 0) {
            return i;
        }
    }
    return -1;
}

phrase words_join(const char *const *words, const char *separator) {
    phrase joined = {""};
    for (size_t i = 0; words[i] != NULL; i++) {
        size_t used = strlen(joined.text);
        snprintf(joined.text + used, sizeof joined.text - used, "%s%s", i ? separator : "",
                 words[i]);
    }
    return joined;
}

/* Ignores case, and counts a swap of neighbours as one edit. */
static size_t edit_distance(const char *left, const char *right) {
    size_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    size_t left_length = strlen(left);
    size_t right_length = strlen(right);
    for (size_t i = 0; i <= left_length; i++) {
        for (size_t j = 0; j <= right_length; j++) {
            size_t fewest = i + j;
            if (i > 0 && j > 0) {
                fewest = edits[i - 1][j - 1] + (strncasecmp(left + i - 1, right + j - 1, 1) != 0);
                fewest = MIN(fewest, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
                fewest = MIN(fewest, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = fewest;
        }
    }
    return edits[left_length][right_length];
}

void suggestion_consider(suggestion *guess, const char *candidate) {
    size_t length = strlen(guess->typed);
    if (length > LONGEST_WORD || strlen(candidate) > LONGEST_WORD) {
        return;
    }
    size_t distance = edit_distance(guess->typed, candidate);
    bool is_close = distance <= (length > 5 ? 2U : 1U) ||
                    (length > 2 && strncmp(guess->typed, candidate, length) == 0);
    if (is_close && (guess->best[0] == '\0' || distance < guess->distance)) {
        snprintf(guess->best, sizeof guess->best, "%s", candidate);
        guess->distance = distance;
    }
}

phrase suggestion_phrase(const suggestion *guess, const char *prefix, const char *otherwise) {
    phrase question;
    if (guess->best[0] != '\0') {
        snprintf(question.text, sizeof question.text, "; did you mean '%s%s'?", prefix,
                 guess->best);
    } else {
        snprintf(question.text, sizeof question.text, "%s", otherwise);
    }
    return question;
}
