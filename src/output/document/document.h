/* A document of headings, paragraphs, tables and plots, in which all that is given stays text. */
#ifndef OUTPUT_DOCUMENT_DOCUMENT_H
#define OUTPUT_DOCUMENT_DOCUMENT_H

#include "output/text_table.h"
#include "util/format.h"

enum markup { MARKUP_TEXT, MARKUP_MARKDOWN, MARKUP_HTML };
enum tone { TONE_GOOD, TONE_WARN, TONE_BAD };

/* The first line of each, by which a file is known to be ours. */
#define HTML_OPENING "<!DOCTYPE html><!-- nicstat-tui -->"
#define MARKDOWN_OPENING "<!-- nicstat-tui -->"

/* All zeros but for the first two. */
struct document {
    struct buffer *out;
    enum markup markup;

    const struct text_column *columns; /* of the table under way */
    size_t column_count;
    char **cells;
    size_t cell_count, cell_capacity;
};

/* Nothing closes a document, as HTML allows, so that a further run can be appended to it. */
void document_open(struct document *document, const char *title);
/* Level 1 is the title. */
void document_heading(struct document *document, int level, const char *format, ...) PRINTF_LIKE(3);
/* The answer, set off from the rest. */
void document_lead(struct document *document, enum tone tone, const char *text);
/* The label may be NULL. */
void document_paragraph(struct document *document, const char *label, const char *format, ...)
    PRINTF_LIKE(3);

/* Cells fill it row by row. A table with none is left out. */
void document_table(struct document *document, const struct text_column *columns, size_t count);
void document_cell(struct document *document, const char *format, ...) PRINTF_LIKE(2);
void document_end_table(struct document *document);

void document_append_text(struct document *document, const char *text);
/* "2026-01-02 03:04:05.6", in UTC; a dash if it is not known. */
struct short_text document_time(int64_t wall);

#endif
