/* The steps from a command line to options. The options themselves are in options/table.c. */
#ifndef OPTIONS_PARSE_H
#define OPTIONS_PARSE_H

#include "options/options.h"

/* Returns 0, or -1 for wrong usage. Either way, options_free() must follow. */
int options_parse(struct options *options, int argc, char **argv, struct error *error);

#endif
