/*
 * Extended regular expressions that ignore case, and whose cost is at most their steps times the
 * length of the text. regcomp() and regexec() can take minutes or gigabytes on a few characters.
 */
#ifndef UTIL_PATTERN_H
#define UTIL_PATTERN_H

#include <stdbool.h>

#include "util/error.h"

/* A step is a character, an anchor or a choice, with repetitions written out. */
enum { MAX_PATTERN_STEPS = 500, MAX_PATTERN_DEPTH = 32 };

struct pattern;

/* NULL, with the fault named, if the text is none or is past a limit. */
struct pattern *pattern_new(const char *text, struct error *error);
void pattern_free(struct pattern *pattern);
/* Whether it matches anywhere in the text. It remembers answers, so only one thread may use it. */
bool pattern_matches(struct pattern *pattern, const char *text);

#endif
