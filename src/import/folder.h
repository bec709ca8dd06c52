/* A folder or an archive of saved output, such as a sosreport, as one reading. */
#ifndef IMPORT_FOLDER_H
#define IMPORT_FOLDER_H

#include "import/dumps/dump.h"

bool path_is_folder_or_archive(const char *path);
/* `number` counts the folders from 1. Returns 0 or -1. */
int folder_read(struct dumps *dumps, const char *path, size_t number, struct error *error);

#endif
