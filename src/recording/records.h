/* The checksummed records of a recording: sealing them, and finding them in what may be damaged. */
#ifndef RECORDING_RECORDS_H
#define RECORDING_RECORDS_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"
#include "util/error.h"

#define RECORDING_EXTENSION ".nicstat"
/* It ends with the version, in two bytes. */
#define RECORDING_SIGNATURE "\x89NICSTAT\r\n\x01\x00"

enum { SIGNATURE_SIZE = 12, MAGIC_SIZE = 10 };

/* Returns 0 for the first bytes of a recording of our version, however few; else -1. */
int signature_check(const void *start, size_t size, struct error *error);

/* Keeps other writers off the file for as long as it is open. False if there is one already. */
bool recording_lock(int descriptor);
bool recording_has_writer(int descriptor);

/* What is appended between these two is the record's payload. */
size_t record_open(struct buffer *out);
void record_close(struct buffer *out, size_t start, unsigned type);

struct record {
    unsigned type;
    const uint8_t *payload; /* valid until the next scan */
    size_t size;
    uint64_t offset;
    uint64_t damage; /* how many bytes just before it were no record */
};

enum scan {
    SCAN_RECORD,
    SCAN_WAIT, /* a stream has no more for now */
    SCAN_END,  /* the record's offset and damage are set */
    SCAN_FAULT,
};

struct scanner {
    int descriptor; /* borrowed; -1 for memory */
    bool is_stream, has_ended;
    bool skims; /* takes a frame unchecked if the header of another follows it */
    const uint8_t *data;
    uint8_t *room;
    size_t at, size, capacity;
    uint64_t offset;    /* of data[0] */
    uint64_t origin;    /* where scanning began */
    uint64_t damage;    /* since the last record */
    uint64_t in_vain;   /* bytes whose checksum was wrong */
    struct error fault; /* for SCAN_FAULT */
};

struct scanner scanner_of_memory(const void *data, size_t size);
struct scanner scanner_of_file(int descriptor, uint64_t offset);
/* It never blocks. `start` is what has been read from the stream already. */
struct scanner scanner_of_stream(int descriptor, const void *start, size_t size);
void scanner_free(struct scanner *scanner);

enum scan scanner_next(struct scanner *scanner, struct record *record);

#endif
