/* Tells what one line of a saved terminal session or mail is. */
#ifndef IMPORT_LINES_DUMP_LINE_H
#define IMPORT_LINES_DUMP_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "import/lines/date_line.h"
#include "import/lines/labels.h"
#include "import/lines/shell_command.h"

enum line_kind {
    LINE_UNKNOWN,
    LINE_IGNORED, /* blank, or such as "..." */
    LINE_COUNTER,
    LINE_PREFIXED, /* a counter, but with more on its line */
    LINE_MAIL_HEADER,
    LINE_HEADER,
    LINE_NO_STATS, /* ethtool's refusal, in place of a dump */
    LINE_COMMAND,
    LINE_HEADING, /* a date, an interface's name, both, or only a rule */
    LINE_WORD,    /* a heading if a dump follows */
    LINE_UNCLEAR_DATE,
    LINE_OWN_REPORT, /* the first of a report of this program */
};

/* The strings point into the line. */
struct dump_line {
    enum line_kind kind;
    const char *text; /* without its indent */

    const char *name; /* of a counter, with its indent */
    size_t name_length;
    uint64_t value;

    bool has_date;
    struct saved_date date;
    struct label label; /* of a heading */
};

/* Changes the text. `command` is filled in only for LINE_COMMAND. */
struct dump_line dump_line_read(char *text, struct shell_command *command);
bool dump_line_is_own_report(const char *text);

/* It is no part of a dump, and says nothing for sure about one. */
static inline bool line_is_strange(const struct dump_line *line)
{
    return line->kind == LINE_UNKNOWN || line->kind == LINE_PREFIXED || line->kind == LINE_WORD ||
           line->kind == LINE_UNCLEAR_DATE;
}

#endif
