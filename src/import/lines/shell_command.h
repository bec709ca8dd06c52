/* What a prompt and the command typed at it say about the output that follows. */
#ifndef IMPORT_LINES_SHELL_COMMAND_H
#define IMPORT_LINES_SHELL_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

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
    struct interface_turns stats, info;   /* of `ethtool -S` and of `ethtool -i` */
    struct interface_turns links, qdiscs; /* of ip or ifconfig, and of tc */
    struct interface_turns statistics;    /* files, as in "eth0/statistics/rx_dropped" */
    char inside[DEVICE_NAME_SIZE];        /* the namespace or container that it runs in */
    uint64_t filter;                      /* a hash of what follows its first pipe, and never 0 */
    size_t tool_runs;                     /* how often it runs a program that prints counters */
    bool is_typed;                        /* there is more than a prompt */
    bool repeats;                         /* until it is interrupted */
    bool dates_each_round;                /* of its `for` loop, and not each dump */
    bool gives_one_dump;
    bool gives_other_output; /* such as `ethtool -g`, whose lines look like counters */
    bool may_count_loss;     /* in output that is not read, as `conntrack -S` does */
    bool has_loop, has_filter, omits_zeros, prints_epoch, names_statistics, shows_qdiscs;
    bool runs_other_ethtool, runs_netstat, runs_nstat;
    bool nstat_subtracts; /* it prints what was counted since it last ran */
};

/* False, leaving `command` alone, unless the line has a prompt or runs a tool that is read. */
bool shell_command_read(const char *line, struct shell_command *command);

void turns_set_one(struct interface_turns *turns, const char *name);
/* Gives the name of the next interface that has output; empty if it is not known. */
void turns_take(struct interface_turns *turns, char name[DEVICE_NAME_SIZE]);

#endif
