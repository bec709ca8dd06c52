#include "lib/board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/hash.h"
#include "lib/claim.h"
#include "lib/format.h"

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

static int map(struct board *board, uint64_t token)
{
    /* A file system that filled up later would answer an update with SIGBUS. */
    int error = board->fd < 0 ? 0 : posix_fallocate(board->fd, 0, (off_t)board->size);
    if (error)
        return -error;
    int flags = board->fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    char *base = mmap(NULL, board->size, PROT_READ | PROT_WRITE, flags, board->fd, 0);
    if (base == MAP_FAILED)
        return -errno;
    board->base = base;
    board->values = (void *)(base + BLOCK_HEADER_SIZE + board->slots * NAME_SIZE);
    board->trailer = board->values + board->slots;

    base[BLOCK_ENDIAN] = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    base[BLOCK_VALUE_SIZE] = sizeof(uint64_t);
    memcpy(base + BLOCK_NAME_SIZE, &(uint16_t){NAME_SIZE}, sizeof(uint16_t));
    memcpy(base + BLOCK_SLOTS, &(uint16_t){(uint16_t)board->slots}, sizeof(uint16_t));
    memcpy(&board->trailer[TRAILER_MAGIC], TRAILER_MAGIC_TEXT, sizeof(uint64_t));
    board->trailer[TRAILER_VERSION] = FORMAT_VERSION;
    board->trailer[TRAILER_SIZE] = TRAILER_BYTES;
    board->trailer[TRAILER_WRITER] = token;
    board->trailer[TRAILER_PID] = (uint64_t)board->pid;
    return 0;
}

static int map_file(struct board *board, const char *path, uint64_t token)
{
    char *draft;
    int fd = claim_draft(path, token, &draft);
    if (fd < 0)
        return fd;
    board->fd = fd;
    int error = map(board, token);
    if (!error)
        error = claim_path(path, draft);
    if (error)
        unlink(draft);
    else /* only now, so that it is later than any look that missed this file */
        VALUE_STORE(&board->trailer[TRAILER_STARTED], wall_time());
    free(draft);
    return error;
}

int board_open(struct board *board, const char *path, unsigned slots)
{
    if (slots > UINT16_MAX || (path && !*path))
        return -EINVAL;
    *board = (struct board){
        .slots = (slots ? slots : DEFAULT_SLOTS) | (LINE_SLOTS - 1), .fd = -1, .pid = getpid()};
    board->size = BLOCK_HEADER_SIZE + board->slots * (NAME_SIZE + sizeof(uint64_t)) + TRAILER_BYTES;
    board->line_is_used = calloc(lines_for(board->slots), sizeof *board->line_is_used);
    if (!board->line_is_used)
        return -ENOMEM;
    int error = path ? map_file(board, path, make_token()) : map(board, 0);
    if (error)
        board_close(board);
    return error;
}

void board_close(struct board *board)
{
    /* A forked child that tidies up does not speak for its parent. */
    bool is_owner = board->pid == getpid();
    if (is_owner && board->base)
        VALUE_STORE(&board->trailer[TRAILER_CLOSED], 1);
    if (is_owner && board->fd >= 0)
        claim_release(board->fd);
    if (board->base)
        munmap(board->base, board->size);
    if (board->fd >= 0)
        close(board->fd);
    free(board->line_is_used);
}

static char *name_of(const struct board *board, const uint64_t *value)
{
    return board->base + BLOCK_HEADER_SIZE + (value - board->values) * NAME_SIZE;
}

uint64_t *board_take(struct board *board, size_t count)
{
    size_t lines = lines_for(count);
    size_t first = 0;
    for (size_t line = 0; line < first + lines && first * LINE_SLOTS + count <= board->slots;
         line++)
        if (board->line_is_used[line])
            first = line + 1;
    if (first * LINE_SLOTS + count > board->slots)
        return NULL;
    uint64_t *values = board->values + first * LINE_SLOTS;
    memset(board->line_is_used + first, true, lines);
    /* Writing the names too leaves no page for the fast path to fault in. */
    memset(name_of(board, values), 0, count * NAME_SIZE);
    memset(values, 0, count * sizeof *values);
    return values;
}

void board_give_back(struct board *board, uint64_t *values, size_t count)
{
    if (!values)
        return;
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(name_of(board, &values[i]), 0, __ATOMIC_SEQ_CST);
    memset(name_of(board, values), 0, count * NAME_SIZE);
    memset(values, 0, count * sizeof *values);
    memset(board->line_is_used + (values - board->values) / LINE_SLOTS, false, lines_for(count));
}

/* The first byte, which makes the slot valid, goes last. */
void board_name(struct board *board, const uint64_t *value, const char *name)
{
    char *slot = name_of(board, value);
    for (size_t i = 1; name[i] && i < NAME_SIZE - 1; i++)
        __atomic_store_n(&slot[i], name[i], __ATOMIC_RELAXED);
    __atomic_store_n(slot, name[0], __ATOMIC_RELEASE);
}

bool board_is_named(const struct board *board, const uint64_t *value)
{
    return __atomic_load_n(name_of(board, value), __ATOMIC_RELAXED);
}

/* The __sync functions are full barriers, also to plain stores. */
void board_begin_change(struct board *board)
{
    __sync_fetch_and_or(&board->trailer[TRAILER_GENERATION], 1);
}

int board_write_records(struct board *board, size_t offset, const void *records, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(board->fd, (const char *)records + done, size - done,
                                 (off_t)(board->size + offset + done));
        if (written < 0 && errno != EINTR)
            return -errno;
        done += written < 0 ? 0 : (size_t)written;
    }
    return 0;
}

void board_end_change(struct board *board, size_t records_size)
{
    VALUE_STORE(&board->trailer[TRAILER_RECORDS_SIZE], records_size);
    __sync_fetch_and_add(&board->trailer[TRAILER_GENERATION], 1);
}
