/* Reads an archive with libarchive, which is loaded only then, so that a live run is spared it. */
#ifndef IMPORT_ARCHIVE_FILE_H
#define IMPORT_ARCHIVE_FILE_H

#include "import/members.h"

/* By its first bytes. It must be a regular file. */
bool archive_file_is_one(const char *path);
/* Returns 0 or -1. */
int archive_file_read(struct members *members, const char *path, struct error *error);

#endif
