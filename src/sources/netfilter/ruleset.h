/* The rules that can drop a packet, and the hooks that lead to them, whichever tool made them. */
#ifndef SOURCES_NETFILTER_RULESET_H
#define SOURCES_NETFILTER_RULESET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A set of these is a mask of 1 << class. */
enum hook_class { HOOK_INPUT, HOOK_FORWARD, HOOK_OUTPUT, HOOK_INGRESS, HOOK_EGRESS, HOOK_BRIDGE };

/* The first three classes have a gauge each, and the rest share the last. */
enum { UNCOUNTED_LINK = HOOK_INGRESS, UNCOUNTED_GAUGES };

enum rule_action {
    RULE_PASSES,
    RULE_DROPS,    /* every packet that comes so far */
    RULE_MAY_TAKE, /* it drops some, or hands them to something else */
};

enum counter_place { IN_RULE, IN_POLICY, IN_OBJECT };

/* A counter of exactly the packets that one rule or policy drops. */
struct rule_counter {
    char *label;     /* owned, as are the next two */
    char *table;     /* with the next four, where to read it again */
    char *holder;    /* its chain or named counter */
    uint64_t handle; /* or its offset in a legacy table */
    uint8_t family;
    enum counter_place place;
    uint64_t content; /* a hash of what the rule says, which outlasts a move or a reload */
    uint64_t serial;  /* differs if the kernel is known to have made the counter again */
    uint64_t chain;
    uint64_t packets;
    unsigned hooks; /* set by ruleset_resolve() */
};

/* Or a map, whose verdicts are its rules. */
struct chain {
    uint64_t id;
    unsigned hooks;
};

struct jump {
    uint64_t from, to;
};

struct ids {
    uint64_t *list;
    size_t count, capacity;
};

/* All zeros is empty. */
struct ruleset {
    struct chain *chains;
    size_t chain_count, chain_capacity;
    struct jump *jumps;
    size_t jump_count, jump_capacity;
    struct rule_counter *counters;
    size_t counter_count, counter_capacity;
    struct ids uncounted_rules; /* the chain of each */
    struct ids unlisted;        /* the content of counters that count, but are not listed */

    /* Set by ruleset_resolve(). */
    uint64_t uncounted[UNCOUNTED_GAUGES];
    size_t left_out;
};

void ids_add(struct ids *ids, uint64_t id);
bool ids_have(const struct ids *ids, uint64_t id);

void ruleset_add_chain(struct ruleset *ruleset, uint64_t id, unsigned hooks);
void ruleset_add_jump(struct ruleset *ruleset, uint64_t from, uint64_t to);
/* Takes over its strings. */
void ruleset_add_counter(struct ruleset *ruleset, struct rule_counter counter);
/* Follows the jumps, and keeps at most `room` of the counters that a hook leads to. */
void ruleset_resolve(struct ruleset *ruleset, size_t room);
void ruleset_free(struct ruleset *ruleset);
void rule_counter_free(struct rule_counter *counter);

/* For the hooks of IPv4 and IPv6, by NF_INET_*. */
unsigned hooks_of_ip(uint64_t hook);
/* What a target of iptables, other than a plain verdict, does. */
enum rule_action action_of_target(const char *name);

#endif
