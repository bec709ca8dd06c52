/* --mark, --marks and --unmark, which save, list and remove baselines. */
#ifndef CLI_MARK_COMMANDS_H
#define CLI_MARK_COMMANDS_H

#include "options/options.h"

/* Returns the exit status. */
int marks_run(const struct options *options);

#endif
