/* Running the COMMAND after `--`. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include <stdbool.h>
#include <sys/types.h>

#include "util/error.h"

/* All zeros is one that has not been started. */
struct command {
    pid_t pid; /* 0 unless it is running */
    int exit_status;
};

/*
 * It runs in the network namespace of that descriptor, or with -1 in ours. Returns 0, or -1 with
 * the exit status that a shell would give.
 */
int command_start(struct command *command, char **arguments, bool stdout_to_stderr, int namespace,
                  struct error *error);
/* True once, when it has ended. Never waits. */
bool command_reap(struct command *command);

#endif
