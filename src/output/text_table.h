/* A table whose columns are aligned with blanks, and whose cells stay text. */
#ifndef OUTPUT_TEXT_TABLE_H
#define OUTPUT_TEXT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/buffer.h"

enum { MAX_TEXT_COLUMNS = 16 };

struct text_column {
    const char *heading;
    bool is_figure;
};

struct text_table {
    const struct text_column *columns;
    size_t column_count;
    uint32_t omitted; /* a bit for each column that does not apply */
    size_t row_count;
    const void *context;
    bool (*shows)(const void *context, size_t row); /* optional */
    void (*append)(struct buffer *out, const void *context, size_t row, size_t column);
};

/* False, with nothing written, if it shows no row. */
bool text_table_write(struct buffer *out, const struct text_table *table);
/* A line that begins with "# ", in which any text stays text. */
void text_remark(struct buffer *out, const char *format, ...) PRINTF_LIKE(2);

#endif
