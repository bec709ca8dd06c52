#include "command.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "signals.h"
#include "util/alloc.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

/* As execvp() does, hands a script with no #! line to the shell. Returns 0 or an errno. */
static int spawn(pid_t *pid, char **arguments, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes)
{
    int fault = posix_spawnp(pid, arguments[0], actions, attributes, arguments, environ);
    if (fault != ENOEXEC)
        return fault;
    size_t count = 0;
    while (arguments[count])
        count++;
    char *shell[] = {(char[]){"/bin/sh"}, (char[]){"-c"}, (char[]){"exec \"$0\" \"$@\""}};
    char **line = xcalloc(COUNT_OF(shell) + count + 1, sizeof *line);
    memcpy(line, shell, sizeof shell);
    memcpy(line + COUNT_OF(shell), arguments, count * sizeof *line);
    fault = posix_spawn(pid, line[0], actions, attributes, line, environ);
    free(line);
    return fault;
}

int command_start(struct command *command, char **arguments, bool stdout_to_stderr,
                  struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    if (posix_spawn_file_actions_init(&actions) || posix_spawnattr_init(&attributes) ||
        (stdout_to_stderr &&
         posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO)))
        out_of_memory();
    posix_spawnattr_setsigdefault(&attributes, signals_ignored_by_us());
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int fault = spawn(&command->pid, arguments, &actions, &attributes);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (fault == 0)
        return 0;
    *command = (struct command){.exit_status = fault == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
    return FAIL(error, "cannot run '%.256s': %s", arguments[0], strerror(fault));
}

bool command_reap(struct command *command)
{
    int status;
    if (!command->pid || waitpid(command->pid, &status, WNOHANG) != command->pid)
        return false;
    command->pid = 0;
    command->exit_status =
        WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}
