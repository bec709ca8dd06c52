/* What a heading or a file's name says about whose dump follows. */
#ifndef IMPORT_LABELS_H
#define IMPORT_LABELS_H

#include <stdbool.h>

#include "frame/device.h"

/* Empty where it does not say. */
struct label {
    char interface[DEVICE_NAME_SIZE], host[DEVICE_NAME_SIZE];
};

/*
 * Takes all of a heading's words, since two headings that differ at all may be of two devices. But
 * where it tells a sample, or `is_prose`, only words that look like an interface count.
 */
struct label label_of_heading(const char *heading, bool is_prose);
struct label label_of_path(const char *path);

#endif
