/*
 * Extended regular expressions that ignore case, and whose cost is at most their steps times the
 * length of the text. Filters run at each key, and libc's have no such limit. In a UTF-8 locale
 * glibc took 2.7 s for .{0,60}z on 20,000 names, and over 8 s for (.?){249}z; compiling
 * a{32767}{999} used up 1 GB. In the C locale the first two take under 0.1 s, so a check made there
 * will wrongly say that regexec() would do.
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
