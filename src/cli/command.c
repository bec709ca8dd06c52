#include "cli/command.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sources/kernel/namespace.h"
#include "util/alloc.h"
#include "util/signals.h"
#include "util/thread.h"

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

struct launch {
    pid_t pid;
    char **arguments;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int namespace;
    int fault;
};

/* On a thread of its own, because the sources' view of /proc/net follows the main thread. */
static void *launch_in_namespace(void *argument)
{
    struct launch *launch = argument;
    launch->fault = launch->namespace < 0 ? 0 : namespace_join(launch->namespace);
    if (launch->fault == 0)
        launch->fault =
            spawn(&launch->pid, launch->arguments, &launch->actions, &launch->attributes);
    return NULL;
}

int command_start(struct command *command, char **arguments, bool stdout_to_stderr, int namespace,
                  struct error *error)
{
    struct launch launch = {.arguments = arguments, .namespace = namespace, .fault = EAGAIN};
    if (posix_spawn_file_actions_init(&launch.actions) ||
        posix_spawnattr_init(&launch.attributes) ||
        (stdout_to_stderr &&
         posix_spawn_file_actions_adddup2(&launch.actions, STDERR_FILENO, STDOUT_FILENO)))
        out_of_memory();
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    posix_spawnattr_setsigmask(&launch.attributes, &blocked);
    posix_spawnattr_setsigdefault(&launch.attributes, signals_ignored_by_us());
    posix_spawnattr_setflags(&launch.attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    pthread_t thread;
    if (thread_start(&thread, "command", launch_in_namespace, &launch, error) == 0)
        pthread_join(thread, NULL);
    posix_spawn_file_actions_destroy(&launch.actions);
    posix_spawnattr_destroy(&launch.attributes);
    if (launch.fault == 0) {
        command->pid = launch.pid;
        return 0;
    }
    *command =
        (struct command){.exit_status = launch.fault == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN};
    return FAIL(error, "cannot run '%.256s': %s", arguments[0], strerror(launch.fault));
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
