/* Gives the terminal back without curses: after a crash, or while curses is stuck in a write. */
#ifndef UI_TOOLKIT_RESCUE_H
#define UI_TOOLKIT_RESCUE_H

/* Before curses starts, and after. */
void rescue_save_modes(void);
void rescue_save_exit_sequence(void);

/* Undoes Ctrl-S. */
void rescue_restart_output(void);
/* Safe in a signal handler and on any thread. */
void rescue_terminal(void);

#endif
