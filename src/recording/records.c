#include "recording/records.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recording/format.h"
#include "util/alloc.h"

#define SYNC "\xf5\x9e"
#define CRC_POLYNOMIAL UINT32_C(0xedb88320)

enum { TYPE_AT = 2, LENGTH_AT = 3, CHECK_AT = 7, HEADER_SIZE = 9, CRC_SIZE = 4 };
enum { READ_SIZE = 1 << 16, CRC_SLICES = 8, LONGEST_SKIP = 512 };
/* Or else an endless stream or a huge hole would be searched for ever. */
enum { LONGEST_DAMAGE = 4 * MAX_RECORD_SIZE };

static uint32_t crc_tables[CRC_SLICES][256];

static void fill_crc_tables(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 1; bit <= 8 * CRC_SLICES; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
            if (bit % 8 == 0)
                crc_tables[bit / 8 - 1][byte] = crc;
        }
    }
}

static uint32_t load_word(const uint8_t *at)
{
    return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

static void store_little(uint8_t *at, uint32_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        at[i] = (uint8_t)(number >> 8 * i);
}

static uint32_t crc_of_word(uint32_t word, size_t bytes_after)
{
    return crc_tables[bytes_after + 3][word & 0xff] ^
           crc_tables[bytes_after + 2][word >> 8 & 0xff] ^
           crc_tables[bytes_after + 1][word >> 16 & 0xff] ^ crc_tables[bytes_after][word >> 24];
}

/* Eight bytes at a time, as every byte that is replayed passes through it. */
static uint32_t crc_of(const uint8_t *data, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_crc_tables);
    uint32_t crc = UINT32_MAX;
    for (; size >= CRC_SLICES; size -= CRC_SLICES, data += CRC_SLICES)
        crc = crc_of_word(crc ^ load_word(data), 4) ^ crc_of_word(load_word(data + 4), 0);
    for (; size; size--)
        crc = crc >> 8 ^ crc_tables[0][(crc ^ *data++) & 0xff];
    return ~crc;
}

int signature_check(const void *start, size_t size, struct error *error)
{
    if (memcmp(start, RECORDING_SIGNATURE, size < MAGIC_SIZE ? size : MAGIC_SIZE) != 0)
        return FAIL(error, "it is no recording");
    if (memcmp(start, RECORDING_SIGNATURE, size < SIGNATURE_SIZE ? size : SIGNATURE_SIZE) != 0)
        return FAIL(error, "it is a recording in a later format than this nicstat-tui knows");
    return 0;
}

/* A file system that has no locks is written to without. */
bool recording_lock(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool recording_has_writer(int descriptor)
{
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

size_t record_open(struct buffer *out)
{
    buffer_append(out, (const char[HEADER_SIZE]){SYNC}, HEADER_SIZE);
    return out->length - HEADER_SIZE;
}

void record_close(struct buffer *out, size_t start, unsigned type)
{
    uint8_t *header = (uint8_t *)out->data + start;
    header[TYPE_AT] = (uint8_t)type;
    store_little(header + LENGTH_AT, (uint32_t)(out->length - start - HEADER_SIZE), 4);
    store_little(header + CHECK_AT, crc_of(header, CHECK_AT), 2);
    uint8_t crc[CRC_SIZE];
    store_little(crc, crc_of(header, out->length - start), CRC_SIZE);
    buffer_append(out, (const char *)crc, CRC_SIZE);
}

struct scanner scanner_of_memory(const void *data, size_t size)
{
    return (struct scanner){.descriptor = -1, .has_ended = true, .data = data, .size = size};
}

struct scanner scanner_of_file(int descriptor, uint64_t offset)
{
    return (struct scanner){.descriptor = descriptor, .offset = offset, .origin = offset};
}

struct scanner scanner_of_stream(int descriptor, const void *start, size_t size)
{
    uint8_t *room = xmemdup(start, size);
    return (struct scanner){.descriptor = descriptor,
                            .is_stream = true,
                            .data = room,
                            .room = room,
                            .size = size,
                            .capacity = size};
}

void scanner_free(struct scanner *scanner)
{
    free(scanner->room);
    *scanner = scanner_of_memory(NULL, 0);
}

static void make_room(struct scanner *scanner, size_t needed)
{
    if (scanner->at) {
        memmove(scanner->room, scanner->room + scanner->at, scanner->size - scanner->at);
        scanner->offset += scanner->at;
        scanner->size -= scanner->at;
        scanner->at = 0;
    }
    if (scanner->capacity < needed + READ_SIZE) {
        scanner->capacity = needed + needed / 2 + READ_SIZE;
        scanner->data = scanner->room = must_have(realloc(scanner->room, scanner->capacity));
    }
}

/* Gives SCAN_RECORD once that many bytes lie ahead. */
static enum scan need(struct scanner *scanner, size_t needed)
{
    while (scanner->size - scanner->at < needed) {
        if (scanner->has_ended)
            return SCAN_END;
        if (scanner->is_stream &&
            poll(&(struct pollfd){.fd = scanner->descriptor, .events = POLLIN}, 1, 0) <= 0)
            return SCAN_WAIT;
        make_room(scanner, needed);
        uint8_t *end = scanner->room + scanner->size;
        size_t room = scanner->capacity - scanner->size;
        ssize_t size = scanner->is_stream ? read(scanner->descriptor, end, room)
                                          : pread(scanner->descriptor, end, room,
                                                  (off_t)(scanner->offset + scanner->size));
        if (size < 0 && (errno == EINTR || errno == EAGAIN))
            return SCAN_WAIT;
        if (size < 0) {
            error_set(&scanner->fault, "%s", strerror(errno));
            return SCAN_FAULT;
        }
        scanner->has_ended = size == 0;
        scanner->size += (size_t)size;
    }
    return SCAN_RECORD;
}

/* The size of the whole record that this begins; 0 if it is no header. */
static size_t size_from_header(const uint8_t *header)
{
    uint32_t length = load_word(header + LENGTH_AT);
    bool is_header = memcmp(header, SYNC, TYPE_AT) == 0 && length <= MAX_RECORD_SIZE &&
                     (crc_of(header, CHECK_AT) & 0xffff) == load_word(header + CHECK_AT - 2) >> 16;
    return is_header ? HEADER_SIZE + length + CRC_SIZE : 0;
}

static void skip_damage(struct scanner *scanner, size_t size)
{
    scanner->at += size;
    scanner->damage += size;
}

/* Moves towards the next byte that could begin a record or a signature. */
static void skip_to_candidate(struct scanner *scanner)
{
    const uint8_t *next = scanner->data + scanner->at + 1;
    size_t left = scanner->size - scanner->at - 1;
    const uint8_t *end = next + (left < LONGEST_SKIP ? left : LONGEST_SKIP);
    for (size_t i = 0; i < 2; i++) {
        const uint8_t *found =
            memchr(next, i ? RECORDING_SIGNATURE[0] : SYNC[0], (size_t)(end - next));
        end = found ? found : end;
    }
    skip_damage(scanner, 1 + (size_t)(end - next));
}

static bool is_intact(struct scanner *scanner, size_t size)
{
    const uint8_t *start = scanner->data + scanner->at;
    if (scanner->skims && start[TYPE_AT] == RECORD_FRAME &&
        scanner->size - scanner->at >= size + HEADER_SIZE &&
        start[size + TYPE_AT] == RECORD_FRAME && size_from_header(start + size))
        return true;
    if (crc_of(start, size - CRC_SIZE) == load_word(start + size - CRC_SIZE))
        return true;
    /* A torn record may have others inside it, but false headers must not take for ever. */
    scanner->in_vain += size;
    uint64_t scanned = scanner->offset + scanner->at - scanner->origin;
    skip_damage(scanner, scanner->in_vain > 4 * (scanned + MAX_RECORD_SIZE) ? size : 1);
    return false;
}

static void take_place(struct scanner *scanner, struct record *record)
{
    *record = (struct record){.offset = scanner->offset + scanner->at, .damage = scanner->damage};
    scanner->damage = 0;
}

enum scan scanner_next(struct scanner *scanner, struct record *record)
{
    enum scan scan;
    /* No record is shorter than a signature. */
    while ((scan = need(scanner, SIGNATURE_SIZE)) == SCAN_RECORD) {
        const uint8_t *start = scanner->data + scanner->at;
        if (memcmp(start, RECORDING_SIGNATURE, SIGNATURE_SIZE) == 0) {
            scanner->at += SIGNATURE_SIZE;
            continue;
        }
        /* Elsewhere than at the start, another version's records are just of unknown types. */
        if (scanner->offset + scanner->at == 0 &&
            memcmp(start, RECORDING_SIGNATURE, MAGIC_SIZE) == 0 &&
            signature_check(start, SIGNATURE_SIZE, &scanner->fault))
            return SCAN_FAULT;
        size_t size = size_from_header(start);
        scan = size ? need(scanner, size) : SCAN_END;
        if (scan == SCAN_END) {
            skip_to_candidate(scanner);
            scanner->has_ended |= scanner->damage > LONGEST_DAMAGE;
        } else if (scan != SCAN_RECORD) {
            return scan;
        } else if (is_intact(scanner, size)) {
            take_place(scanner, record);
            record->type = scanner->data[scanner->at + TYPE_AT];
            record->payload = scanner->data + scanner->at + HEADER_SIZE;
            record->size = size - HEADER_SIZE - CRC_SIZE;
            scanner->at += size;
            return SCAN_RECORD;
        }
    }
    if (scan == SCAN_END) {
        skip_damage(scanner, scanner->size - scanner->at);
        take_place(scanner, record);
    }
    return scan;
}
