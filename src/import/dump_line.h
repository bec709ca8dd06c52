/* Tells what one line of a saved terminal session or mail is. */
#ifndef IMPORT_DUMP_LINE_H
#define IMPORT_DUMP_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "import/date_line.h"
#include "import/labels.h"
#include "import/shell_command.h"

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
};

/* The strings point into the line. */
struct dump_line {
    enum line_kind kind;
    const char *text; /* without its quoting */

    const char *name; /* of a counter, with its indent */
    size_t name_length;
    uint64_t value;

    bool has_date;
    struct saved_date date;
    struct label label; /* of a heading */
};

/* Changes the text. `command` is filled in only for LINE_COMMAND. */
struct dump_line dump_line_read(char *text, struct shell_command *command);

#endif
