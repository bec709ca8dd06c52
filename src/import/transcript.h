/* Cuts a saved terminal session, mail or ticket into dumps. */
#ifndef IMPORT_TRANSCRIPT_H
#define IMPORT_TRANSCRIPT_H

#include "import/dumps/dump.h"

struct transcript {
    FILE *file;       /* which is closed; NULL to open the path */
    const char *path; /* borrowed */
    size_t folder;    /* as in a dump. A file in a folder need hold nothing. */
    uint64_t view;    /* as in a dump */
};

/* Adds the dumps of one file. Returns 0 or -1. */
int transcript_read(struct dumps *dumps, struct transcript transcript, struct error *error);

#endif
