/* What a prompt and the command typed at it say about the output that follows. */
#ifndef IMPORT_SHELL_COMMAND_H
#define IMPORT_SHELL_COMMAND_H

#include <stdbool.h>

#include "frame/device.h"

enum { MAX_COMMAND_INTERFACES = 64 };

/* The interfaces whose output follows, in turn. */
struct interface_turns {
    char names[MAX_COMMAND_INTERFACES][DEVICE_NAME_SIZE];
    size_t count, next;
    bool is_open; /* they come from a list that is not spelt out, so each is a new one */
};

struct shell_command {
    char host[DEVICE_NAME_SIZE];
    struct interface_turns stats, info; /* of `ethtool -S` and of `ethtool -i` */
    bool is_typed;                      /* there is more than a prompt */
    bool repeats;                       /* until it is interrupted */
    bool dates_each_round;              /* of its `for` loop, and not each dump */
    bool gives_one_dump;
    bool gives_other_output; /* such as `ethtool -g`, whose lines look like counters */
    bool may_count_loss;     /* in output that is not read, as `ip -s link` does */
};

/* False, leaving `command` alone, unless the line has a prompt or runs ethtool. */
bool shell_command_read(const char *line, struct shell_command *command);

void turns_set_one(struct interface_turns *turns, const char *name);
/* Gives the name of the next interface that has output; empty if it is not known. */
void turns_take(struct interface_turns *turns, char name[DEVICE_NAME_SIZE]);

#endif
