/* What the settings file adds to the command line: named filters, and defaults for options. */
#ifndef OPTIONS_DEFAULTS_H
#define OPTIONS_DEFAULTS_H

#include "options/command_line.h"

/*
 * Reads the file if this run has a use for it, and checks the options and filters in it. The flags
 * must have been taken, but for filters.
 */
int defaults_read(struct options *options, const struct flags *flags, struct error *error);
/* Takes those that apply to this run and that no flag overrides or conflicts with. */
void defaults_take(struct options *options, const struct flags *flags);
/* Checks the options in the settings, and makes their named filters. Returns 0 or -1. */
int options_check_settings(struct options *options, struct error *error);

#endif
