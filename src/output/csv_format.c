/* Reports as CSV, one row a stat or a node of the tree. */
#include "output/csv_format.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/tree_fields.h"
#include "output/verdict_parts.h"
#include "util/alloc.h"
#include "util/text.h"

/* New columns go on the end. Every file has those before FIRST_OPTIONAL. */
enum csv_column {
    TIME,
    DEVICE,
    SOURCE,
    NAME,
    VALUE,
    DELTA,
    RATE,
    PEAK,
    KIND,
    UNIT,
    DIR,
    QUEUE,
    CPU,
    PRIORITY,
    INSTANCE,
    BUCKET,
    TROUBLE,
    LOWER_BOUND,
    WIRE_RATE,
    WIRE_ESTIMATE,
    MEANING,
    VERDICT, /* and the rest of its columns */
    COLUMNS = VERDICT + VERDICT_CSV_COLUMNS,
    FIRST_OPTIONAL = LOWER_BOUND,
};

static const char *const headings[VERDICT] = {
    "time",     "device", "source",  "name",        "value",     "delta",         "rate",
    "peak",     "kind",   "unit",    "dir",         "queue",     "cpu",           "priority",
    "instance", "bucket", "trouble", "lower_bound", "wire_rate", "wire_estimate", "meaning",
};

static const char *heading_of(enum csv_column column)
{
    return column < VERDICT ? headings[column] : verdict_csv_headings[column - VERDICT];
}

struct csv_writer {
    struct buffer *out;
    const struct report *report;
    struct short_text time;
    struct verdict verdict;
    bool has_rows;
    struct buffer scratch;
};

/* As nearly every name is. */
static bool is_plain_word(const char *text)
{
    while ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9') || *text == '_')
        text++;
    return !*text;
}

void csv_append_text(struct buffer *out, const char *text)
{
    if (!text)
        return;
    if (is_plain_word(text)) {
        buffer_puts(out, text);
        return;
    }
    /* Some spreadsheets split at semicolons, which would let a formula begin in mid-cell. */
    bool quoted = strpbrk(text, "\",;") != NULL;
    char first = text[strspn(text, " ")];
    buffer_puts(out, quoted ? "\"" : "");
    buffer_puts(out, first && strchr("=+-@", first) ? "'" : "");
    struct buffer escaped = {0};
    text_append_escaped(&escaped, text, TEXT_UTF8);
    for (const char *at = buffer_text(&escaped); *at; at++) {
        buffer_append(out, at, 1);
        if (*at == '"')
            buffer_append(out, at, 1);
        else if (*at == ';' && at[1] && strchr("=+-@", at[1]))
            buffer_puts(out, "'");
    }
    buffer_free(&escaped);
    buffer_puts(out, quoted ? "\"" : "");
}

/* Every row has the state, and the first of a report has the rest. */
static void append_verdict(struct csv_writer *writer, size_t column)
{
    if (column && writer->has_rows)
        return;
    buffer_clear(&writer->scratch);
    verdict_append_cell(&writer->scratch, &writer->verdict, column);
    csv_append_text(writer->out, buffer_text(&writer->scratch));
}

static struct short_text label_text(int32_t label)
{
    return label == STAT_NONE ? (struct short_text){""} : format_short("%" PRId32, label);
}

static struct short_text bucket_text(struct stat_bucket bucket)
{
    if (!bucket.present)
        return (struct short_text){""};
    if (bucket.high == UINT64_MAX)
        return format_short("%" PRIu64 "-max", bucket.low);
    return format_short("%" PRIu64 "-%" PRIu64, bucket.low, bucket.high);
}

static struct short_text wire_text(const struct report *report, const struct row *row,
                                   enum csv_column column)
{
    struct wire_figure wire = row_wire_rate(&report->from, row);
    if (column == WIRE_ESTIMATE)
        return format_short("%s", wire.estimate ? "true" : "");
    return isnan(wire.bits_per_second) ? (struct short_text){""}
                                       : format_decimal(wire.bits_per_second);
}

/* The cells that we spell ourselves, which need no quoting. */
static struct short_text own_cell(const struct csv_writer *writer, const struct row *row,
                                  enum csv_column column)
{
    const int32_t labels[] = {row->decl->queue, row->decl->cpu, row->decl->priority};
    if (column == TIME)
        return writer->time;
    if (column <= PEAK)
        return report_figure(row, (enum row_measure)(MEASURE_VALUE + column - VALUE));
    if (column <= PRIORITY)
        return label_text(labels[column - QUEUE]);
    return column == BUCKET ? bucket_text(row->decl->bucket)
                            : wire_text(writer->report, row, column);
}

static void append_row(struct csv_writer *writer, const struct row *row,
                       const struct stream_state *state)
{
    const struct stat_decl *decl = row->decl;
    const struct {
        bool is_text;
        const char *text;
    } cells[VERDICT] = {
        [DEVICE] = {true, device_state_place(row->device_state)},
        [SOURCE] = {true, row->track->block->source},
        [NAME] = {true, decl->name},
        [KIND] = {true, stat_kind_name(decl->kind)},
        [UNIT] = {true, stat_unit_name(decl->unit)},
        [DIR] = {true, stat_dir_name(decl->dir)},
        [INSTANCE] = {true, decl->instance},
        [TROUBLE] = {true, stat_trouble_name(decl->trouble)},
        [LOWER_BOUND] = {true, row_is_lower_bound(row) ? "true" : NULL},
    };
    for (size_t i = 0; i < state->csv_column_count; i++) {
        enum csv_column column = state->csv_columns[i];
        buffer_puts(writer->out, i ? "," : "");
        if (column >= VERDICT) {
            append_verdict(writer, column - VERDICT);
        } else if (cells[column].is_text) {
            csv_append_text(writer->out, cells[column].text);
        } else if (column == MEANING) {
            buffer_clear(&writer->scratch);
            row_append_meaning(&writer->scratch, row);
            csv_append_text(writer->out, buffer_text(&writer->scratch));
        } else {
            buffer_puts(writer->out, own_cell(writer, row, column).text);
        }
    }
    buffer_puts(writer->out, "\n");
    writer->has_rows = true;
}

static void append_header(struct buffer *out, const struct report *report,
                          struct stream_state *state)
{
    for (enum csv_column column = TIME; column < COLUMNS; column++) {
        if (((column == WIRE_RATE || column == WIRE_ESTIMATE) && !report->with_wire) ||
            (column == MEANING && !report->with_meanings))
            continue;
        buffer_printf(out, "%s%s", column == TIME ? "" : ",", heading_of(column));
        state->csv_columns[state->csv_column_count++] = (uint8_t)column;
    }
    buffer_puts(out, "\n");
}

static void append_tree_header(struct buffer *out, bool with_verdict)
{
    buffer_puts(out, headings[TIME]);
    for (size_t i = 0; tree_field_name(i); i++)
        buffer_printf(out, ",%s", tree_field_name(i));
    for (size_t i = 0; with_verdict && i < VERDICT_CSV_COLUMNS; i++)
        buffer_printf(out, ",%s", verdict_csv_headings[i]);
}

static void write_tree(struct csv_writer *writer, struct stream_state *state)
{
    struct buffer *out = writer->out;
    const struct tree *tree = writer->report->tree;
    if (!state->csv_holds_tree) {
        append_tree_header(out, true);
        buffer_puts(out, "\n");
    }
    state->csv_holds_tree = true;
    for (size_t row = 0; row < tree->row_count; row++) {
        const struct tree_node *node = tree_row(tree, row);
        buffer_puts(out, writer->time.text);
        for (size_t i = 0; tree_field_name(i); i++) {
            struct tree_field field = tree_field(tree, node, i);
            buffer_printf(out, ",%s", field.figure.text);
            csv_append_text(out, field.text);
        }
        for (size_t i = 0; !state->csv_tree_lacks_verdict && i < VERDICT_CSV_COLUMNS; i++) {
            buffer_puts(out, ",");
            append_verdict(writer, i);
        }
        buffer_puts(out, "\n");
        writer->has_rows = true;
    }
}

struct csv_facts {
    struct csv_writer *writer;
    const struct stream_state *state;
};

void csv_append_fact(const struct csv_facts *facts, const struct csv_fact *fact)
{
    struct csv_writer *writer = facts->writer;
    const struct short_text time = format_utc(fact->wall);
    const struct short_text queue = label_text(fact->queue);
    const char *const cells[VERDICT] = {
        [TIME] = time.text,
        [DEVICE] = fact->device,
        [SOURCE] = fact->source,
        [NAME] = fact->name,
        [VALUE] = fact->value.text,
        [KIND] = stat_kind_name(STAT_GAUGE),
        [UNIT] = stat_unit_name(STAT_UNIT_COUNT),
        [DIR] = stat_dir_name(fact->dir),
        [QUEUE] = queue.text,
        [INSTANCE] = fact->instance,
        [LOWER_BOUND] = fact->is_lower_bound ? "true" : NULL,
    };
    for (size_t i = 0; i < facts->state->csv_column_count; i++) {
        enum csv_column column = facts->state->csv_columns[i];
        buffer_puts(writer->out, i ? "," : "");
        if (column >= VERDICT)
            append_verdict(writer, column - VERDICT);
        else
            csv_append_text(writer->out, cells[column]);
    }
    buffer_puts(writer->out, "\n");
    writer->has_rows = true;
}

static void write_csv(struct buffer *out, const struct report *report, struct stream_state *state)
{
    struct csv_writer writer = {out, report, format_utc(report->from.monitor->wall),
                                .verdict = verdict_to_report(report->losses, &report->from)};
    if (report->tree)
        write_tree(&writer, state);
    else if (state->csv_column_count == 0)
        append_header(out, report, state);
    for (size_t i = 0; !report->tree && i < report->rows->count; i++)
        append_row(&writer, &report->rows->list[i], state);
    /* Whoever chose stats with a filter expects no other rows. */
    if (!report->tree && !filter_text(report->query->filter)[0]) {
        const struct csv_facts facts = {&writer, state};
        bursts_write_csv(&facts, report_take_bursts(report, state));
        if (report->journal)
            journal_write_csv(&facts, report);
    }
    verdict_free(&writer.verdict);
    buffer_free(&writer.scratch);
}

/* Every column of figures counts traffic, and may be added up, so the count goes in the name. */
static void append_missed_node(struct buffer *out, const struct stream_state *state,
                               const char *time, const char *count)
{
    buffer_printf(out, "%s,log,missed_reports=%s", time, count);
    for (size_t i = 2; tree_field_name(i); i++)
        buffer_puts(out, ",");
    for (size_t i = 0; !state->csv_tree_lacks_verdict && i < VERDICT_CSV_COLUMNS; i++)
        buffer_puts(out, ",");
    buffer_puts(out, "\n");
}

void csv_append_missed(struct buffer *out, const struct stream_state *state, int64_t wall,
                       uint64_t reports)
{
    const struct short_text time = format_utc(wall);
    const struct short_text count = format_short("%" PRIu64, reports);
    if (state->csv_holds_tree)
        append_missed_node(out, state, time.text, count.text);
    const char *const cells[COLUMNS] = {[TIME] = time.text,
                                        [SOURCE] = "log",
                                        [NAME] = "missed_reports",
                                        [VALUE] = count.text,
                                        [KIND] = stat_kind_name(STAT_GAUGE),
                                        [UNIT] = stat_unit_name(STAT_UNIT_COUNT)};
    for (size_t i = 0; i < state->csv_column_count; i++) {
        const char *cell = cells[state->csv_columns[i]];
        buffer_printf(out, "%s%s", cell ? cell : "", i + 1 < state->csv_column_count ? "," : "\n");
    }
}

static bool is_tree_header(const char *line, bool with_verdict)
{
    struct buffer header = {0};
    append_tree_header(&header, with_verdict);
    bool is_same = strcmp(line, header.data) == 0;
    buffer_free(&header);
    return is_same;
}

static enum csv_column column_named(const char *name, size_t length)
{
    if (length >= 2 && name[0] == '"' && name[length - 1] == '"')
        name++, length -= 2;
    enum csv_column column = TIME;
    while (column < COLUMNS &&
           (strlen(heading_of(column)) != length || strncmp(name, heading_of(column), length) != 0))
        column++;
    return column;
}

static int resume_csv(struct stream_state *state, const char *first_line, struct error *error)
{
    state->csv_tree_lacks_verdict = is_tree_header(first_line, false);
    state->csv_holds_tree = state->csv_tree_lacks_verdict || is_tree_header(first_line, true);
    if (state->csv_holds_tree)
        return 0;

    size_t count = 0;
    bool ours = true;
    for (const char *name = first_line; ours; name++) {
        size_t length = strcspn(name, ",");
        enum csv_column column = column_named(name, length);
        ours = column < COLUMNS && count < COLUMNS && (column == count || count >= FIRST_OPTIONAL);
        state->csv_columns[count++] = (uint8_t)column;
        name += length;
        if (!*name)
            break;
    }
    if (!ours || count < FIRST_OPTIONAL)
        return FAIL(error, "its first line is not the header of our CSV reports");
    state->csv_column_count = count;
    return 0;
}

int csv_check_contents(const struct stream_state *state, bool of_tree, struct error *error)
{
    if (of_tree && state->csv_column_count)
        return FAIL(error, "it holds stats, and --tree has other columns");
    return state->csv_holds_tree && !of_tree ? FAIL(error, "it holds the columns of --tree") : 0;
}

bool csv_lacks_wire_rate(const struct stream_state *state)
{
    return state->csv_column_count &&
           !memchr(state->csv_columns, WIRE_RATE, state->csv_column_count);
}

const struct report_format csv_format = {
    .name = "csv",
    .extensions = {".csv"},
    .resume = resume_csv,
    .write = write_csv,
};
