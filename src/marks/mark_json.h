/* The stored form of a saved mark, which docs/reference/saved-baselines.md specifies. */
#ifndef MARKS_MARK_JSON_H
#define MARKS_MARK_JSON_H

#include "marks/saved_mark.h"

void mark_json_write(struct buffer *out, const struct saved_mark *mark);
/* Both return 0, or -1 for what is too large to be read. */
int mark_json_check_size(uint64_t size, struct error *error);
int mark_json_check_limits(const char *text, struct error *error);
/* Returns 0, or -1 and leaves the mark empty. */
int mark_json_read(struct saved_mark *mark, const char *text, struct error *error);

#endif
