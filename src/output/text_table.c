#include "output/text_table.h"

#include "util/text.h"

#define HEADINGS SIZE_MAX

struct table_writer {
    const struct text_table *table;
    size_t widths[MAX_TEXT_COLUMNS];
    struct buffer raw, cell;
};

static void fill_cell(struct table_writer *writer, size_t row, size_t column)
{
    const struct text_table *table = writer->table;
    buffer_clear(&writer->raw);
    buffer_clear(&writer->cell);
    if (row == HEADINGS)
        buffer_puts(&writer->raw, table->columns[column].heading);
    else
        table->append(&writer->raw, table->context, row, column);
    text_append_escaped(&writer->cell, buffer_text(&writer->raw), TEXT_UTF8);
}

/* Text in the last column needs no padding. */
static void measure_line(struct table_writer *writer, size_t row)
{
    const struct text_table *table = writer->table;
    for (size_t column = 0; column < table->column_count; column++) {
        if ((table->omitted >> column & 1) ||
            (column + 1 == table->column_count && !table->columns[column].is_figure))
            continue;
        fill_cell(writer, row, column);
        if (writer->cell.length > writer->widths[column])
            writer->widths[column] = writer->cell.length;
    }
}

static void write_line(struct buffer *out, struct table_writer *writer, size_t row)
{
    const struct text_table *table = writer->table;
    for (size_t column = 0; column < table->column_count; column++) {
        if (table->omitted >> column & 1)
            continue;
        fill_cell(writer, row, column);
        int width = (int)writer->widths[column];
        buffer_printf(out, "%s%*s", column ? "  " : "",
                      table->columns[column].is_figure ? width : -width,
                      buffer_text(&writer->cell));
    }
    buffer_puts(out, "\n");
}

static bool shows(const struct text_table *table, size_t row)
{
    return !table->shows || table->shows(table->context, row);
}

bool text_table_write(struct buffer *out, const struct text_table *table)
{
    struct table_writer writer = {.table = table};
    size_t shown = 0;
    measure_line(&writer, HEADINGS);
    for (size_t row = 0; row < table->row_count; row++)
        if (shows(table, row))
            measure_line(&writer, row);
    for (size_t row = 0; row < table->row_count; row++) {
        if (!shows(table, row))
            continue;
        if (shown++ == 0)
            write_line(out, &writer, HEADINGS);
        write_line(out, &writer, row);
    }
    buffer_free(&writer.raw);
    buffer_free(&writer.cell);
    return shown > 0;
}

void text_remark(struct buffer *out, const char *format, ...)
{
    struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&line, format, arguments);
    va_end(arguments);
    buffer_puts(out, "# ");
    text_append_escaped(out, buffer_text(&line), TEXT_UTF8);
    buffer_puts(out, "\n");
    buffer_free(&line);
}
