#include "sources/shm/shm_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"

enum { TRIES_IF_WAITING = 40, TRIES_AT_ONCE = 2, MOST_NAME_BYTES = 64 << 20, SMALLEST_PAGE = 4096 };
enum { MOST_SPARE_READ = 1 << 16 };

enum outcome { DONE, UNSETTLED, REFUSED };

PRINTF_LIKE(3)
static enum outcome say(struct shm_file *file, enum outcome outcome, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file->problem, sizeof file->problem, format, arguments);
    va_end(arguments);
    return outcome;
}

uint64_t shm_number(const unsigned char *bytes, size_t size, bool big_endian)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[big_endian ? i : size - 1 - i];
    return number;
}

uint64_t shm_median(uint64_t first, uint64_t second, uint64_t third, size_t size)
{
    /* Distances from the first keep their order across a wrap, and across zero. */
    size_t unused = 64 - 8 * size;
    int64_t to_second = (int64_t)((second - first) << unused);
    int64_t to_third = (int64_t)((third - first) << unused);
    if ((to_second < 0) != (to_third < 0))
        return first;
    return (to_second < to_third) != (to_second < 0) ? second : third;
}

static enum outcome check_type(struct shm_file *file, const struct stat *status)
{
    if (S_ISREG(status->st_mode))
        return DONE;
    return say(file, REFUSED, "it is %s, not a file that holds a counter block",
               S_ISDIR(status->st_mode)    ? "a directory"
               : S_ISFIFO(status->st_mode) ? "a pipe"
                                           : "a device or socket");
}

/* Merely opening a device can disturb it, so the type is checked first. */
static enum outcome follow_path(struct shm_file *file, struct stat *status)
{
    int error = stat(file->path, status) ? errno : 0;
    file->is_missing = error == ENOENT;
    if (error)
        return say(file, REFUSED, "cannot open it: %s", strerror(error));
    if (check_type(file, status))
        return REFUSED;
    if (file->fd >= 0 && status->st_dev == file->device && status->st_ino == file->inode)
        return DONE;
    int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return say(file, REFUSED, "cannot open it: %s", strerror(errno));
    if (fstat(fd, status) || !S_ISREG(status->st_mode)) {
        close(fd);
        return say(file, UNSETTLED, "it was replaced while it was being opened");
    }
    if (file->fd >= 0)
        close(file->fd);
    file->was_replaced |= file->fd >= 0;
    file->fd = fd;
    file->device = status->st_dev;
    file->inode = status->st_ino;
    return DONE;
}

static enum outcome read_at(struct shm_file *file, void *into, size_t size, off_t offset)
{
    ssize_t got = size ? pread(file->fd, into, size, offset) : 0;
    /* What is read next must not be older than this. */
    __sync_synchronize();
    if (got < 0)
        return say(file, REFUSED, "cannot read it: %s", strerror(errno));
    return (size_t)got == size ? DONE : say(file, UNSETTLED, "it was truncated while being read");
}

static unsigned char *scratch(struct shm_file *file, size_t size)
{
    if (size >= file->scratch_size) {
        free(file->scratch);
        file->scratch_size = size + 1;
        file->scratch = xcalloc(file->scratch_size, 1);
    }
    return file->scratch;
}

static bool fits_a_larger_block(const struct shm_geometry *geometry)
{
    size_t spare = (size_t)geometry->spare;
    for (size_t size = 2 * geometry->value_size; size <= sizeof(uint64_t); size *= 2)
        if (spare == geometry->slots * (size - geometry->value_size))
            return true;
    return spare % (geometry->name_size + geometry->value_size) == 0;
}

/* A header that understates the block would have us take names for values. Zeros are padding. */
static enum outcome check_spare(struct shm_file *file, const struct shm_geometry *geometry,
                                off_t size)
{
    bool fits_a_title = geometry->spare == (off_t)geometry->name_size;
    if (!geometry->spare || size % SMALLEST_PAGE == 0 ||
        !(fits_a_title || fits_a_larger_block(geometry)))
        return DONE;
    size_t length = geometry->spare < MOST_SPARE_READ ? (size_t)geometry->spare : MOST_SPARE_READ;
    unsigned char *spare = scratch(file, length);
    enum outcome outcome = read_at(file, spare, length, geometry->end);
    if (outcome || (!spare[0] && memcmp(spare, spare + 1, length - 1) == 0))
        return outcome;
    return say(file, UNSETTLED, "its header describes %jd bytes, but its size of %jd is that of %s",
               (intmax_t)geometry->end, (intmax_t)size,
               fits_a_title ? "a block with a title, which is not supported" : "a larger block");
}

static enum outcome read_tail(struct shm_file *file, struct shm_geometry *geometry, off_t size)
{
    char magic[sizeof(uint64_t)] = {0};
    geometry->spare = size - geometry->end;
    enum outcome outcome = geometry->spare < (off_t)sizeof magic
                               ? DONE
                               : read_at(file, magic, sizeof magic, geometry->end);
    geometry->has_trailer = memcmp(magic, TRAILER_MAGIC_TEXT, sizeof magic) == 0;
    if (geometry->has_trailer)
        geometry->spare = 0;
    return outcome ? outcome : check_spare(file, geometry, size);
}

static enum outcome read_geometry(struct shm_file *file, off_t size, struct shm_geometry *geometry)
{
    unsigned char header[BLOCK_HEADER_SIZE];
    if (size < BLOCK_HEADER_SIZE)
        return say(file, UNSETTLED, "it is too short for a counter block: %jd bytes, or truncated",
                   (intmax_t)size);
    enum outcome outcome = read_at(file, header, sizeof header, 0);
    if (outcome)
        return outcome;
    geometry->big_endian = header[BLOCK_ENDIAN];
    geometry->value_size = header[BLOCK_VALUE_SIZE];
    geometry->name_size =
        (size_t)shm_number(header + BLOCK_NAME_SIZE, sizeof(uint16_t), geometry->big_endian);
    geometry->slots =
        (size_t)shm_number(header + BLOCK_SLOTS, sizeof(uint16_t), geometry->big_endian);
    if (geometry->value_size > sizeof(uint64_t) ||
        __builtin_popcount(header[BLOCK_VALUE_SIZE]) != 1)
        return say(file, UNSETTLED,
                   "it is no counter block: its value size is %zu, not 1, 2, 4 or 8",
                   geometry->value_size);
    if (geometry->slots && !geometry->name_size)
        return say(file, UNSETTLED, "it is no counter block: its name size is 0");
    uint64_t name_bytes = (uint64_t)geometry->slots * geometry->name_size;
    uint64_t end = BLOCK_HEADER_SIZE + name_bytes + geometry->slots * geometry->value_size;
    if (end > (uint64_t)size)
        return say(file, UNSETTLED,
                   "it is short or truncated: its header describes %" PRIu64
                   " bytes, and it has %jd",
                   end, (intmax_t)size);
    if (name_bytes > MOST_NAME_BYTES)
        return say(file, REFUSED, "its names take more than %d MiB", MOST_NAME_BYTES >> 20);
    geometry->values_at = BLOCK_HEADER_SIZE + (off_t)name_bytes;
    geometry->end = (off_t)end;
    return read_tail(file, geometry, size);
}

static bool same_geometry(const struct shm_geometry *a, const struct shm_geometry *b)
{
    return a->big_endian == b->big_endian && a->has_trailer == b->has_trailer &&
           a->value_size == b->value_size && a->name_size == b->name_size && a->slots == b->slots;
}

static void forget_description(struct shm_file *file)
{
    free(file->description);
    file->description = NULL;
    file->revision++;
}

static void keep_description(struct shm_file *file, size_t size)
{
    forget_description(file);
    file->description = memcpy(xcalloc(size + 1, 1), file->scratch, size);
    file->description_size = size;
    file->slots_wanted = file->geometry.slots;
}

static void take_geometry(struct shm_file *file, const struct shm_geometry *geometry)
{
    if (!file->values || !same_geometry(geometry, &file->geometry)) {
        forget_description(file);
        free(file->values);
        file->values = xcalloc(geometry->slots + 1, sizeof *file->values);
    }
    file->geometry = *geometry;
}

/* Neither the writer's stores nor the kernel's copy need be atomic, so what moves is read thrice.
 */
static enum outcome read_values(struct shm_file *file)
{
    const struct shm_geometry *geometry = &file->geometry;
    size_t size = file->slots_wanted * geometry->value_size;
    unsigned char *copies = scratch(file, 3 * size);
    size_t taken = 0;
    file->window.begun = clock_monotonic();
    while (taken < 2 || (taken == 2 && memcmp(copies, copies + size, size) != 0)) {
        enum outcome outcome = read_at(file, copies + taken++ * size, size, geometry->values_at);
        if (outcome)
            return outcome;
    }
    file->window.ended = clock_monotonic();
    file->values_moved = false;
    for (size_t slot = 0; slot < file->slots_wanted; slot++) {
        uint64_t read[3] = {0};
        for (size_t i = 0; i < taken; i++)
            read[i] = shm_number(copies + i * size + slot * geometry->value_size,
                                 geometry->value_size, geometry->big_endian);
        uint64_t value =
            taken == 2 ? read[0] : shm_median(read[0], read[1], read[2], geometry->value_size);
        file->values_moved |= value != file->values[slot];
        file->values[slot] = value;
    }
    return DONE;
}

/* Names that differ from those we had are kept, and leave it unsettled. */
static enum outcome check_names(struct shm_file *file)
{
    size_t size = file->geometry.slots * file->geometry.name_size;
    enum outcome outcome = read_at(file, scratch(file, size), size, BLOCK_HEADER_SIZE);
    if (outcome || (file->description && memcmp(file->scratch, file->description, size) == 0))
        return outcome;
    keep_description(file, size);
    return say(file, UNSETTLED, "its names keep changing");
}

/* Values count only if they were read between two equal readings of the names. */
static enum outcome read_plain(struct shm_file *file)
{
    file->writer = WRITER_UNKNOWN;
    enum outcome outcome = file->description ? DONE : check_names(file);
    if (!file->description)
        return outcome;
    outcome = read_values(file);
    return outcome ? outcome : check_names(file);
}

static enum outcome read_trailer(struct shm_file *file, uint64_t words[TRAILER_WORDS])
{
    unsigned char bytes[TRAILER_WORDS][sizeof(uint64_t)];
    enum outcome outcome = read_at(file, bytes, sizeof bytes, file->geometry.end);
    for (size_t i = 0; !outcome && i < TRAILER_WORDS; i++)
        words[i] = shm_number(bytes[i], sizeof bytes[i], file->geometry.big_endian);
    return outcome;
}

static bool same_generation(const uint64_t *a, const uint64_t *b)
{
    return a[TRAILER_WRITER] == b[TRAILER_WRITER] &&
           a[TRAILER_GENERATION] == b[TRAILER_GENERATION] &&
           a[TRAILER_RECORDS_SIZE] == b[TRAILER_RECORDS_SIZE];
}

/* Unlike a PID, the lock is not reused, and means the same in every namespace. */
static enum shm_writer find_writer(int fd)
{
    struct flock whole = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    if (fcntl(fd, F_OFD_GETLK, &whole))
        return WRITER_UNKNOWN;
    return whole.l_type == F_UNLCK ? WRITER_GONE : WRITER_ALIVE;
}

static enum outcome check_trailer(struct shm_file *file, const uint64_t *words, off_t size)
{
    if (words[TRAILER_VERSION] != FORMAT_VERSION)
        return say(file, REFUSED,
                   "its trailer is of version %" PRIu64 ", and this program reads %d",
                   words[TRAILER_VERSION], FORMAT_VERSION);
    if (words[TRAILER_GENERATION] % 2 && file->writer == WRITER_GONE)
        return say(file, REFUSED, "its writer (PID %" PRIu64 ") died while changing its layout",
                   words[TRAILER_PID]);
    if (words[TRAILER_GENERATION] % 2)
        return say(file, UNSETTLED, "its writer has not finished changing its layout");
    uint64_t room = (uint64_t)(size - file->geometry.end);
    if (file->geometry.value_size != sizeof(uint64_t) || words[TRAILER_SIZE] > room ||
        words[TRAILER_SIZE] < TRAILER_WORDS * sizeof(uint64_t) ||
        words[TRAILER_RECORDS_SIZE] > room - words[TRAILER_SIZE] ||
        words[TRAILER_RECORDS_SIZE] > FORMAT_MOST_RECORD_BYTES)
        return say(file, UNSETTLED, "its trailer is truncated or damaged");
    return DONE;
}

static enum outcome read_described(struct shm_file *file, off_t size)
{
    uint64_t before[TRAILER_WORDS] = {0};
    uint64_t after[TRAILER_WORDS] = {0};
    /* Asked first, so that the values read after a death are the last. */
    file->writer = find_writer(file->fd);
    enum outcome outcome = read_trailer(file, before);
    if (!outcome)
        outcome = check_trailer(file, before, size);
    if (!outcome && (!file->description || !same_generation(before, file->trailer))) {
        size_t length = (size_t)before[TRAILER_RECORDS_SIZE];
        outcome = read_at(file, scratch(file, length), length,
                          file->geometry.end + (off_t)before[TRAILER_SIZE]);
        keep_description(file, length);
    }
    if (!outcome)
        outcome = read_values(file);
    if (!outcome)
        outcome = read_trailer(file, after);
    if (!outcome && !same_generation(before, after))
        outcome = say(file, UNSETTLED, "its layout keeps changing");
    if (outcome) {
        forget_description(file);
        return outcome;
    }
    memcpy(file->trailer, before, sizeof before);
    if (before[TRAILER_CLOSED])
        file->writer = WRITER_GONE;
    return DONE;
}

static enum outcome try_reading(struct shm_file *file)
{
    struct stat status;
    struct shm_geometry geometry = {0};
    enum outcome outcome = follow_path(file, &status);
    if (!outcome)
        outcome = read_geometry(file, status.st_size, &geometry);
    if (outcome)
        return outcome;
    take_geometry(file, &geometry);
    return geometry.has_trailer ? read_described(file, status.st_size) : read_plain(file);
}

bool shm_file_read(struct shm_file *file, bool may_wait)
{
    enum outcome outcome = try_reading(file);
    for (int try = 1; outcome == UNSETTLED && try < (may_wait ? TRIES_IF_WAITING : TRIES_AT_ONCE);
         try++) {
        if (try >= TRIES_AT_ONCE)
            nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
        outcome = try_reading(file);
    }
    return outcome == DONE;
}

void shm_file_close(struct shm_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    free(file->description);
    free(file->values);
    free(file->scratch);
}
