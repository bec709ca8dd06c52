#include "ui/toolkit/rescue.h"

#include <curses.h>
#include <poll.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "util/alloc.h"

enum { EXIT_SEQUENCE_SIZE = 256, LONGEST_WAIT_MS = 200 };

/* CAN ends a sequence that was cut short. Terminfo has no name for switching the mouse off. */
#define CANCEL "\030"
#define MOUSE_OFF "\033[?1006;1000l"

static struct {
    struct termios modes;
    bool has_modes;
    char exit_sequence[EXIT_SEQUENCE_SIZE];
    size_t length;
} saved;

static int add_to_exit_sequence(int byte)
{
    if (saved.length < sizeof saved.exit_sequence)
        saved.exit_sequence[saved.length++] = (char)byte;
    return byte;
}

void rescue_save_modes(void)
{
    saved.has_modes = tcgetattr(STDOUT_FILENO, &saved.modes) == 0;
}

void rescue_save_exit_sequence(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    saved.length = 0;
    tputs(tigetstr("kmous") ? CANCEL MOUSE_OFF : CANCEL, 1, add_to_exit_sequence);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++)
        if (tigetstr(capabilities[i]))
            tputs(tigetstr(capabilities[i]), 1, add_to_exit_sequence);
}

void rescue_restart_output(void)
{
    /* Alone, TCOON undoes only TCOOFF. */
    (void)tcflow(STDOUT_FILENO, TCOOFF);
    (void)tcflow(STDOUT_FILENO, TCOON);
}

void rescue_terminal(void)
{
    if (saved.has_modes)
        (void)tcsetattr(STDOUT_FILENO, TCSANOW, &saved.modes);
    rescue_restart_output();
    struct pollfd room = {.fd = STDOUT_FILENO, .events = POLLOUT};
    if (poll(&room, 1, LONGEST_WAIT_MS) > 0)
        (void)!write(STDOUT_FILENO, saved.exit_sequence, saved.length);
}
