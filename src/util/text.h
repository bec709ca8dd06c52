/* Keeping text from outside (names from drivers, interfaces and files) as mere text. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

enum text_charset { TEXT_ASCII, TEXT_UTF8 };

/* Control characters, those that reorder or break a line, and zero-width spaces and joiners. */
bool text_is_control(uint32_t character);
/* Appends the text, with \xNN for each byte of a control or of anything outside the charset. */
void text_append_escaped(struct buffer *out, const char *text, enum text_charset charset);

/* Copies as much as fits, and terminates it. */
void text_copy(char *to, size_t size, const char *from);
/* The same, but what does not fit is left out of the middle, as paths differ at their ends. */
void text_copy_ends(char *to, size_t size, const char *from);
/* Whether the first `length` characters are this word, ignoring case. */
bool text_is_word(const char *text, size_t length, const char *word);
/* Only * and ? are special, and case is ignored. */
bool text_glob(const char *pattern, const char *text);
/* For tables: | separates alternatives, * is any text and % is any digits, or none. */
bool text_matches(const char *pattern, const char *text);

#endif
