/*
 * Takes consistent copies of a counter block. It uses pread() alone: a mapped file that its writer
 * truncated would raise SIGBUS.
 */
#ifndef SOURCES_SHM_SHM_FILE_H
#define SOURCES_SHM_SHM_FILE_H

#include <sys/types.h>

#include "lib/format.h"
#include "sources/api/source.h"

enum shm_writer { WRITER_UNKNOWN, WRITER_ALIVE, WRITER_GONE };

struct shm_geometry {
    bool big_endian, has_trailer;
    size_t value_size, name_size, slots;
    off_t values_at, end;
    off_t spare; /* bytes after a plain block */
};

struct shm_file {
    const char *path; /* borrowed */
    int fd;           /* or -1; while it is held, no other file can have its inode number */
    dev_t device;
    ino_t inode;
    bool was_replaced; /* by another file, since the caller cleared this */
    bool is_missing;

    struct shm_geometry geometry;
    uint64_t trailer[TRAILER_WORDS];
    enum shm_writer writer;
    /* The names of a plain block, or else the records; the revision rises when they change. */
    unsigned char *description;
    size_t description_size;
    uint64_t revision;

    size_t slots_wanted; /* how many of a described block's values are worth reading */
    uint64_t *values;
    bool values_moved; /* since the copy before */
    struct read_window window;
    unsigned char *scratch;
    size_t scratch_size;
    char problem[SOURCE_MESSAGE_SIZE];
};

/* False with a problem. If `may_wait`, it allows a writer some milliseconds to finish a change. */
bool shm_file_read(struct shm_file *file, bool may_wait);
void shm_file_close(struct shm_file *file);

uint64_t shm_number(const unsigned char *bytes, size_t size, bool big_endian);
/* Of three readings of which one may be torn, one that is no further out than the others. */
uint64_t shm_median(uint64_t first, uint64_t second, uint64_t third, size_t size);

#endif
