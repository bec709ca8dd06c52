#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/compare_command.h"
#include "cli/mark_commands.h"
#include "options/complete.h"
#include "options/help.h"
#include "options/parse.h"
#include "run/compare.h"
#include "ui/comparison_screen.h"
#include "ui/preferences.h"
#include "ui/toolkit/actions.h"
#include "ui/ui.h"

/* If one was closed, a socket or log would take its number and receive our messages. */
static void occupy_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            exit(EXIT_FAILURE);
}

/* glibc would give most of the threads a heap each, though they seldom allocate. */
static void share_one_heap(void)
{
#ifdef M_ARENA_MAX
    (void)mallopt(M_ARENA_MAX, 1);
#endif
}

static int print_about(const struct options *options)
{
    if (options->help)
        options_print_help(stdout);
    else
        puts("nicstat-tui " VERSION);
    if (fflush(stdout) == 0)
        return EXIT_SUCCESS;
    log_error("%s: cannot write to standard output", strerror(errno));
    return EXIT_FAILURE;
}

/* When the far end stops reading, ssh stops taking keys from the terminal that shows the replay. */
static void close_standard_input(void)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (nothing >= 0) {
        (void)dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
}

static int compare(const struct options *options)
{
    struct comparison comparison;
    struct error error;
    int result = compare_recordings(&comparison, options);
    if (result == 0 && (options_want_screen(options) ? comparison_screen_loop : comparison_print)(
                           &comparison, options, &error)) {
        log_error("%s", error.text);
        result = -1;
    }
    comparison_free(&comparison);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int watch(const struct options *options)
{
    if (options_ask_for_mark_command(options))
        return marks_run(options);
    if (options->compare)
        return compare(options);
    bool on_screen = options_want_screen(options);
    if (options->format == &raw_format && isatty(STDOUT_FILENO)) {
        log_error("raw output is binary; send it to a file or a pipe");
        return EXIT_USAGE;
    }
    if (options->records_to_stdout && isatty(STDOUT_FILENO)) {
        log_error("a recording is binary; send it to a file or a pipe");
        return EXIT_USAGE;
    }
    if (options->records_to_stdout && !options->command && !options->replay)
        close_standard_input();
    struct run run;
    struct error error;
    int status = run_start(&run, options, on_screen, &error);
    if (status == 0)
        status = on_screen ? ui_loop(&run, &error) : batch_loop(&run);
    if (status < 0) {
        log_error("%s", error.text);
        status = EXIT_FAILURE;
    }
    int ending = run_finish(&run);
    return status ? status : ending;
}

int main(int argc, char **argv)
{
    occupy_standard_descriptors();
    share_one_heap();
    /* Only the character set: numbers are written the same way everywhere. */
    (void)setlocale(LC_CTYPE, "");

    if (argc > 1 && strcmp(argv[1], COMPLETE_FLAG) == 0)
        return complete(argc - 2, argv + 2);
    if (argc == 2 && strcmp(argv[1], KEY_TABLE_FLAG) == 0) {
        actions_print(stdout);
        return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
    }

    struct options options;
    struct error error;
    int status;
    if (options_parse(&options, argc, argv, &error) || preferences_check(&options, &error)) {
        log_error("%s", error.text);
        fputs("Try 'nicstat-tui --help'.\n", stderr);
        status = EXIT_USAGE;
    } else {
        status = options.help || options.version ? print_about(&options) : watch(&options);
    }
    options_free(&options);
    return status;
}
