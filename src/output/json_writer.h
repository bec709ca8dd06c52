/*
 * Appends JSON to a buffer that already holds its opening brace. Building a json-c object for each
 * stat made a report of a thousand links several times as slow.
 */
#ifndef OUTPUT_JSON_WRITER_H
#define OUTPUT_JSON_WRITER_H

#include <stdbool.h>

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

#endif
