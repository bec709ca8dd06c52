#include "ui/toolkit/terminal.h"

#include <curses.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "ui/toolkit/rescue.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/io_thread.h"
#include "util/signals.h"

enum { ESCAPE_DELAY_MS = 25, ANSWER_DELAY_MS = 150 };

#define PAINT_TIMEOUT (50 * MILLISECOND)

static void paint(void *unused)
{
    (void)unused;
    refresh();
}

static void leave(void *unused)
{
    (void)unused;
    endwin();
}

static void set_rescue(void (*rescue)(void))
{
    on_out_of_memory(rescue);
    signals_before_dying(rescue);
}

static FILE *open_keyboard(void)
{
    FILE *keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    return keyboard ? keyboard : fopen("/dev/null", "re");
}

/* Asked first, because a failed newterm() leaks. */
static bool can_move_cursor(void)
{
    int status;
    if (setupterm(NULL, STDOUT_FILENO, &status) != OK)
        return false;
    bool can = tigetstr("cup") != NULL;
    del_curterm(cur_term);
    return can;
}

/* TERM often names another terminal than the real one, and these keys differ between them. */
static void learn_common_keys(void)
{
    static const struct {
        const char *sequence;
        int key;
    } keys[] = {
        {"\033[1~", KEY_HOME}, {"\033[7~", KEY_HOME}, {"\033[H", KEY_HOME},  {"\033OH", KEY_HOME},
        {"\033[4~", KEY_END},  {"\033[8~", KEY_END},  {"\033[F", KEY_END},   {"\033OF", KEY_END},
        {"\033[A", KEY_UP},    {"\033[B", KEY_DOWN},  {"\033[C", KEY_RIGHT}, {"\033[D", KEY_LEFT},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (key_defined(keys[i].sequence) == 0)
            define_key(keys[i].sequence, keys[i].key);
}

int terminal_open(struct terminal *terminal, struct error *error)
{
    *terminal = (struct terminal){.keyboard = open_keyboard(), .descriptor = -1};
    /* The handler of curses would lose a Ctrl-Z that comes while it paints. */
    signals_catch_suspend();
    rescue_save_modes();
    if (terminal->keyboard && can_move_cursor())
        terminal->screen = newterm(NULL, stdout, terminal->keyboard);
    if (!terminal->screen) {
        const char *type = getenv("TERM");
        terminal_close(terminal);
        return FAIL(error, "cannot draw on terminal type '%.64s'; set TERM, or use -o text",
                    type ? type : "");
    }
    if (isatty(fileno(terminal->keyboard)))
        terminal->descriptor = fileno(terminal->keyboard);
    terminal->writer = io_thread_new("paint", signals_stop_was_asked);
    rescue_save_exit_sequence();
    set_rescue(rescue_terminal);
    /* ncurses makes a write() of each cursor movement until it has been left and entered again. */
    endwin();
    refresh();
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    learn_common_keys();
    nodelay(stdscr, TRUE);
    curs_set(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
    mouseinterval(0);
    /* Or a repaint would poll for keys every few lines. */
    typeahead(-1);
    terminal_refit();
    return 0;
}

/* False if the writer is stuck. */
static bool give_back(struct terminal *terminal)
{
    if (terminal->is_away)
        return true;
    if (signals_stop_was_asked())
        rescue_restart_output();
    bool is_done = io_thread_wait(terminal->writer, NO_TIMEOUT) &&
                   io_thread_run(terminal->writer, leave, NULL, NO_TIMEOUT);
    if (!is_done)
        rescue_terminal();
    set_rescue(NULL);
    terminal->is_away = true;
    return is_done;
}

bool terminal_is_ready(struct terminal *terminal)
{
    if (io_thread_is_busy(terminal->writer))
        return false;
    if (!terminal->is_away)
        return true;
    pid_t foreground = tcgetpgrp(STDOUT_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return false;
    terminal->is_away = false;
    set_rescue(rescue_terminal);
    terminal_paint(terminal);
    return !io_thread_is_busy(terminal->writer);
}

void terminal_paint(struct terminal *terminal)
{
    (void)io_thread_run(terminal->writer, paint, NULL, PAINT_TIMEOUT);
}

void terminal_suspend(struct terminal *terminal)
{
    if (give_back(terminal))
        signals_suspend();
}

void terminal_close(struct terminal *terminal)
{
    if (terminal->screen) {
        if (!give_back(terminal) || io_thread_is_busy(terminal->writer))
            return;
        io_thread_free(terminal->writer);
        delscreen(terminal->screen);
    }
    if (terminal->keyboard && terminal->keyboard != stdin)
        fclose(terminal->keyboard);
    *terminal = (struct terminal){.descriptor = -1};
}

/*
 * ssh learns that the far end has closed its input only by sending it something. So it is left to
 * read the terminal's answer to a status query, which terminal_read() skips if nobody does.
 */
void terminal_claim_keyboard(const struct terminal *terminal)
{
    static const char query[] = "\033[5n";
    if (terminal->descriptor >= 0 && terminal->keyboard != stdin &&
        write(STDOUT_FILENO, query, sizeof query - 1) > 0)
        napms(ANSWER_DELAY_MS);
}

void terminal_refit(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    clearok(curscr, TRUE);
}

static bool read_mouse(struct key_event *event)
{
    MEVENT mouse;
    if (getmouse(&mouse) != OK)
        return false;
    *event = (struct key_event){.type = MOUSE_CLICK, .y = mouse.y, .x = mouse.x};
    if (!(mouse.bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED)))
        return mouse.bstate & BUTTON1_PRESSED;
    event->type = MOUSE_WHEEL;
    event->turn = mouse.bstate & BUTTON4_PRESSED ? -1 : 1;
    return true;
}

/* Left alone, an unknown key's sequence would act as Esc, then [, then a digit. */
static bool skip_unknown_sequence(void)
{
    wint_t next;
    int kind = get_wch(&next);
    if (kind == OK && (next == '[' || next == 'O')) {
        while (get_wch(&next) == OK && (next < '@' || next == '['))
            continue;
        return true;
    }
    if (kind == OK)
        unget_wch((wchar_t)next);
    else if (kind == KEY_CODE_YES)
        ungetch((int)next);
    return false;
}

bool terminal_read(struct key_event *event)
{
    wint_t key;
    /* Or reading would paint what has changed, and on this thread. */
    wnoutrefresh(stdscr);
    for (int kind; (kind = get_wch(&key)) != ERR;) {
        if (kind == OK && key == KEY_ESCAPE && skip_unknown_sequence())
            continue;
        *event = (struct key_event){.type = KEY_PRESS,
                                    .key = kind == KEY_CODE_YES ? SPECIAL((int)key) : (int)key};
        if (event->key != SPECIAL(KEY_MOUSE) || read_mouse(event))
            return true;
    }
    return false;
}
