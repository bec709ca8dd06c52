#include "ui/terminal.h"

#include <curses.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/alloc.h"

enum { ESCAPE_DELAY_MS = 25 };

static void restore(void)
{
    endwin();
}

static FILE *open_keyboard(void)
{
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return keyboard ? keyboard : fopen("/dev/null", "re");
}

int terminal_open(struct terminal *terminal, struct error *error)
{
    *terminal = (struct terminal){.keyboard = open_keyboard(), .descriptor = -1};
    terminal->screen = terminal->keyboard ? newterm(NULL, stdout, terminal->keyboard) : NULL;
    if (!terminal->screen || !tigetstr("cup")) {
        const char *type = getenv("TERM");
        terminal_close(terminal);
        return FAIL(error, "cannot draw on terminal type '%.64s'; set TERM, or use -o text",
                    type ? type : "");
    }
    if (isatty(fileno(terminal->keyboard)))
        terminal->descriptor = fileno(terminal->keyboard);
    on_out_of_memory(restore);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    terminal_refit();
    return 0;
}

void terminal_close(struct terminal *terminal)
{
    on_out_of_memory(NULL);
    if (terminal->screen) {
        endwin();
        delscreen(terminal->screen);
    }
    if (terminal->keyboard && terminal->keyboard != stdin)
        fclose(terminal->keyboard);
    *terminal = (struct terminal){.descriptor = -1};
}

void terminal_refit(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

static bool read_mouse(struct input *input)
{
    MEVENT event;
    if (getmouse(&event) != OK)
        return false;
    *input = (struct input){.type = INPUT_CLICK, .y = event.y, .x = event.x};
    if (!(event.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)))
        return event.bstate & BUTTON1_PRESSED;
    input->type = INPUT_WHEEL;
    input->turn = event.bstate & BUTTON4_PRESSED ? -1 : 1;
    return true;
}

bool terminal_read(struct input *input)
{
    wint_t key;
    for (int kind; (kind = get_wch(&key)) != ERR;) {
        *input = (struct input){.type = INPUT_KEY,
                                .key = kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key};
        if (input->key != SPECIAL(KEY_MOUSE) || read_mouse(input))
            return true;
    }
    return false;
}
