#include "lib/value_arena.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "lib/format.h"
#include "lib/publish_file.h"

enum { DEFAULT_SLOTS = 4095, TRAILER_BYTES = TRAILER_WORDS * sizeof(uint64_t) };

static size_t lines_for(size_t count)
{
    return (count + LINE_SLOTS - 1) / LINE_SLOTS;
}

static uint64_t wall_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Tells this run of a program from any other, even one with the same PID. */
static uint64_t make_token(void)
{
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) == sizeof token)
        return token;
    return hash_number(hash_number(HASH_START, wall_time()), (uint64_t)getpid());
}

static int map(struct value_arena *arena, uint64_t token)
{
    /* A file system that filled up later would answer an update with SIGBUS. */
    int error = arena->fd < 0 ? 0 : posix_fallocate(arena->fd, 0, (off_t)arena->size);
    if (error)
        return -error;
    int flags = arena->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    char *base = mmap(NULL, arena->size, PROT_READ | PROT_WRITE, flags, arena->fd, 0);
    if (base == MAP_FAILED)
        return -errno;
    arena->base = base;
    arena->values = (void *)(base + BLOCK_HEADER_SIZE + arena->slots * NAME_SIZE);
    arena->trailer = arena->values + arena->slots;

    base[BLOCK_ENDIAN] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    base[BLOCK_VALUE_SIZE] = sizeof(uint64_t);
    memcpy(base + BLOCK_NAME_SIZE, &(uint16_t){NAME_SIZE}, sizeof(uint16_t));
    memcpy(base + BLOCK_SLOTS, &(uint16_t){(uint16_t)arena->slots}, sizeof(uint16_t));
    memcpy(&arena->trailer[TRAILER_MAGIC], TRAILER_MAGIC_TEXT, sizeof(uint64_t));
    arena->trailer[TRAILER_VERSION] = FORMAT_VERSION;
    arena->trailer[TRAILER_SIZE] = TRAILER_BYTES;
    arena->trailer[TRAILER_WRITER] = token;
    arena->trailer[TRAILER_PID] = (uint64_t)arena->pid;
    return 0;
}

static int map_file(struct value_arena *arena, const char *path, uint64_t token)
{
    char *draft;
    int fd = publish_file_draft(path, token, &draft);
    if (fd < 0)
        return fd;
    arena->fd = fd;
    int error = map(arena, token);
    if (!error)
        error = publish_file_path(path, draft);
    if (error)
        unlink(draft);
    else /* only now, so that it is later than any look that missed this file */
        VALUE_STORE(&arena->trailer[TRAILER_STARTED], wall_time());
    free(draft);
    return error;
}

int value_arena_open(struct value_arena *arena, const char *path, unsigned slots)
{
    if (slots > UINT16_MAX || (path && !*path))
        return -EINVAL;
    *arena = (struct value_arena){
        .slots = (slots ? slots : DEFAULT_SLOTS) | (LINE_SLOTS - 1), .fd = -1, .pid = getpid()};
    arena->size = BLOCK_HEADER_SIZE + arena->slots * (NAME_SIZE + sizeof(uint64_t)) + TRAILER_BYTES;
    arena->line_is_used = calloc(lines_for(arena->slots), sizeof *arena->line_is_used);
    if (!arena->line_is_used)
        return -ENOMEM;
    int error = path ? map_file(arena, path, make_token()) : map(arena, 0);
    if (error)
        value_arena_close(arena);
    return error;
}

void value_arena_close(struct value_arena *arena)
{
    /* A forked child that closes it must not mark its parent as ended. */
    bool is_owner = arena->pid == getpid();
    if (is_owner && arena->base)
        VALUE_STORE(&arena->trailer[TRAILER_CLOSED], 1);
    if (is_owner && arena->fd >= 0)
        publish_file_release(arena->fd);
    if (arena->base)
        munmap(arena->base, arena->size);
    if (arena->fd >= 0)
        close(arena->fd);
    free(arena->line_is_used);
}

static char *name_of(const struct value_arena *arena, const uint64_t *value)
{
    return arena->base + BLOCK_HEADER_SIZE + (value - arena->values) * NAME_SIZE;
}

uint64_t *value_arena_take(struct value_arena *arena, size_t count)
{
    size_t lines = lines_for(count);
    size_t first = 0;
    for (size_t line = 0; line < first + lines && first * LINE_SLOTS + count <= arena->slots;
         line++)
        if (arena->line_is_used[line])
            first = line + 1;
    if (first * LINE_SLOTS + count > arena->slots)
        return NULL;
    uint64_t *values = arena->values + first * LINE_SLOTS;
    memset(arena->line_is_used + first, true, lines);
    /* Writing the names too leaves no page for the fast path to fault in. */
    memset(name_of(arena, values), 0, count * NAME_SIZE);
    memset(values, 0, count * sizeof *values);
    return values;
}

void value_arena_give_back(struct value_arena *arena, uint64_t *values, size_t count)
{
    if (!values)
        return;
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(name_of(arena, &values[i]), 0, __ATOMIC_SEQ_CST);
    memset(name_of(arena, values), 0, count * NAME_SIZE);
    memset(values, 0, count * sizeof *values);
    memset(arena->line_is_used + (values - arena->values) / LINE_SLOTS, false, lines_for(count));
}

/* The first byte, which makes the slot valid, goes last. */
void value_arena_name(struct value_arena *arena, const uint64_t *value, const char *name)
{
    char *slot = name_of(arena, value);
    for (size_t i = 1; name[i] && i < NAME_SIZE - 1; i++)
        __atomic_store_n(&slot[i], name[i], __ATOMIC_RELAXED);
    __atomic_store_n(slot, name[0], __ATOMIC_RELEASE);
}

bool value_arena_is_named(const struct value_arena *arena, const uint64_t *value)
{
    return __atomic_load_n(name_of(arena, value), __ATOMIC_RELAXED);
}

/* The __sync functions are full barriers, also to plain stores. */
void value_arena_begin_change(struct value_arena *arena)
{
    __sync_fetch_and_or(&arena->trailer[TRAILER_GENERATION], 1);
}

int value_arena_write_records(struct value_arena *arena, size_t offset, const void *records,
                              size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(arena->fd, (const char *)records + done, size - done,
                                 (off_t)(arena->size + offset + done));
        if (written < 0 && errno != EINTR)
            return -errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

void value_arena_end_change(struct value_arena *arena, size_t records_size)
{
    VALUE_STORE(&arena->trailer[TRAILER_RECORDS_SIZE], records_size);
    __sync_fetch_and_add(&arena->trailer[TRAILER_GENERATION], 1);
}
