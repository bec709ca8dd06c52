/* The words of the command line. */
#ifndef OPTIONS_COMMAND_LINE_H
#define OPTIONS_COMMAND_LINE_H

#include "options/table.h"

struct flag {
    const struct option_spec *spec;
    const char *text; /* NULL for a switch */
};

struct flags {
    struct flag *given;
    size_t count, capacity;
};

/* Gives the options their targets and command, and lists the flags without taking them. */
int command_line_read(struct options *options, struct flags *flags, int argc, char **argv,
                      struct error *error);

#endif
