/* Saved baselines as the command line has them: --mark, --marks, --unmark and --since. */
#ifndef CLI_MARK_COMMANDS_H
#define CLI_MARK_COMMANDS_H

#include "marks/saved_mark.h"
#include "options/options.h"

struct run;

bool marks_are_asked_for(const struct options *options);
/* Saves, lists or removes. Returns the exit status. */
int marks_run(const struct options *options);

/* Loads what --since names, if that is a saved mark. Returns 0 or -1. */
int since_load(struct run *run, struct error *error);
/* The frame to take before the first; NULL if the run counts from its start. */
struct frame *since_baseline_frame(struct run *run, struct frame *first);

#endif
