/*
 * Appends JSON to a buffer that already holds its opening brace. Building a json-c object for each
 * stat made a report of a thousand links several times as slow.
 */
#ifndef OUTPUT_JSON_WRITER_H
#define OUTPUT_JSON_WRITER_H

#include <stdbool.h>

#include "monitor/device_state.h"
#include "util/buffer.h"
#include "util/format.h"

/* In each of these the key is NULL for an element of an array. */

/* The bracket is { or [. */
void json_open(struct buffer *out, const char *key, char bracket);
void json_close(struct buffer *out, char bracket);
/* NULL is null. JSON cannot hold bytes that are not UTF-8, so those are spelt \xNN. */
void json_text(struct buffer *out, const char *key, const char *text);
/* Takes the digits as given, so that every format spells a figure alike. Empty is null. */
void json_number(struct buffer *out, const char *key, struct short_text digits);
void json_truth(struct buffer *out, const char *key, bool value);
void json_if_true(struct buffer *out, const char *key, bool value);
void json_integer(struct buffer *out, const char *key, uint64_t value);
void json_integer_or_null(struct buffer *out, const char *key, bool is_known, uint64_t value);
/* NAN is null. */
void json_decimal(struct buffer *out, const char *key, double value);
/* A number if it is a whole one, and otherwise text. */
void json_setting(struct buffer *out, const char *key, const char *value);
/* Opens an element of an array, with its `device` and `ifindex`. */
void json_open_device(struct buffer *out, const struct device_state *device_state);

#endif
