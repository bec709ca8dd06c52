/* The text of --help. */
#ifndef OPTIONS_HELP_H
#define OPTIONS_HELP_H

#include <stdio.h>

void options_print_help(FILE *out);

#endif
