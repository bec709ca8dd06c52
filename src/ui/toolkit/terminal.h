/* Starting and ending curses, and reading keys and the mouse. */
#ifndef UI_TOOLKIT_TERMINAL_H
#define UI_TOOLKIT_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "util/error.h"

/* Keys are characters, or one of curses' KEY_ codes wrapped in this. */
#define SPECIAL(key) (0x1000000 | (key))
#define CONTROL(letter) ((letter)&0x1f)

enum { KEY_ESCAPE = 27 };

struct terminal {
    struct screen *screen;
    FILE *keyboard;
    int descriptor;           /* to wait on for input; -1 if there is no keyboard */
    struct io_thread *writer; /* a thread, as the terminal may stop taking output */
    bool is_away;             /* the shell has it */
};

struct key_event {
    enum { KEY_PRESS, MOUSE_CLICK, MOUSE_WHEEL } type;
    int key;
    int y, x;
    int turn; /* of the wheel: -1 is up, 1 down */
};

/* Returns 0 or -1. */
int terminal_open(struct terminal *terminal, struct error *error);
void terminal_close(struct terminal *terminal);
/* Gets an ssh that feeds us, and reads the same keyboard, to give that up before a key is lost. */
void terminal_claim_keyboard(const struct terminal *terminal);
/* False while it takes no output, or we run in the background. Curses must then be left alone. */
bool terminal_is_ready(struct terminal *terminal);
/* Sends it what has been drawn. */
void terminal_paint(struct terminal *terminal);
/* Gives it back to the shell, and returns when we are continued. */
void terminal_suspend(struct terminal *terminal);
/* Takes the window's present size, and has the next refresh repaint all of it. */
void terminal_refit(void);
/* False when nothing is waiting. */
bool terminal_read(struct key_event *event);

#endif
