/* Turns saved text into the frames that watching the devices would have given. */
#ifndef IMPORT_TEXT_IMPORT_H
#define IMPORT_TEXT_IMPORT_H

#include <stdio.h>

#include "frame/frame.h"

struct text_import_config {
    char *const *paths; /* borrowed */
    size_t path_count;
    FILE *first;        /* the first of them, if it is open already; taken over */
    const char *driver; /* or NULL */
    int64_t interval;   /* or 0 */
    uint32_t speed_mbit;
};

struct text_import;

/* Reads every file to its end, so that a fault in any of them comes before the first report. */
struct text_import *text_import_open(const struct text_import_config *config, struct error *error);
void text_import_close(struct text_import *import);

/* There is only one reading, so there is no growth to show. */
bool text_import_is_lone(const struct text_import *import);

/* For the caller to free; NULL after the final one. */
struct frame *text_import_next_frame(struct text_import *import);
/* Makes the next frame the final one. */
void text_import_finish(struct text_import *import);

#endif
