/* What an input can do, and what its frames are like. Ask for these, and never for its kind. */
#ifndef RUN_ABILITIES_H
#define RUN_ABILITIES_H

enum input_ability {
    CAN_MARK = 1 << 0,
    CAN_PAUSE = 1 << 1,
    CAN_LOG = 1 << 2,          /* while it is on screen */
    CAN_SET_INTERVAL = 1 << 3, /* and the fast samples, and what counts as a burst */
    CAN_PROFILE = 1 << 4,      /* time the program's own work */
    CAN_SEEK = 1 << 5,         /* it has a timeline */
    CAN_RUN_OUT = 1 << 6,      /* its frames may end while the screen goes on */

    FOLLOWS_CLOCK = 1 << 7,    /* its frames are of the present, and cannot wait for an output */
    COMES_AT_ONCE = 1 << 8,    /* all its frames are taken before the screen opens */
    COMES_BY_PIPE = 1 << 9,    /* from a program that may be reading the keyboard too */
    KNOWS_SYSTEM = 1 << 10,    /* besides counters: the state of links, CPUs and fast samples */
    KNOWS_ORIGIN = 1 << 11,    /* it tells on which host, and how often, its frames were taken */
    HOLDS_MANY_RUNS = 1 << 12, /* more frames may follow a final one */
};

#endif
