/* Saved text, read into dumps. A dump is what one tool printed of one device at one time. */
#ifndef IMPORT_DUMPS_DUMP_H
#define IMPORT_DUMPS_DUMP_H

#include "frame/event.h"
#include "import/dumps/saved_sources.h"
#include "import/lines/date_line.h"
#include "util/buffer.h"
#include "util/text_file.h"

enum { MAX_DEVICES = 4096 };

/* Dumps of the same counters share their names. */
struct dump_names {
    struct dump_names *next;
    char *text; /* each terminated, with any indent beyond the dump's own */
    size_t size, count;
};

/* Pasted `ethtool -i` output. */
struct pasted_info {
    char interface[DEVICE_NAME_SIZE]; /* or empty */
    struct device_details details;
    size_t next_dump; /* how many came before it */
};

/* What else the text says of an interface. Empty is unknown. */
struct link_facts {
    char host[DEVICE_NAME_SIZE], name[DEVICE_NAME_SIZE];
    char lower[DEVICE_NAME_SIZE], master[DEVICE_NAME_SIZE], kind[DEVICE_WORD_SIZE];
    bool is_bond, is_member;
    bool was_noop, was_not_noop;         /* the root qdisc of a link that has never been up */
    bool tells_master, tells_membership; /* so `master` or `is_member` is known */
    struct device_details settings;      /* its rings and queues */
};

struct dump {
    struct text_place place;
    size_t file;   /* its place among the files */
    size_t order;  /* rises through its file, where a diff has two readings in the same lines */
    size_t folder; /* from 1, or 0 if its file was named by itself */
    enum dump_source source;
    const void *tool; /* NULL for `ethtool -S` */
    uint64_t view;    /* dumps that differ in it are never successive readings */
    uint64_t filter;  /* a hash of what its command was piped through; 0 if there is no command */
    const struct dump_names *names;
    uint64_t *values;
    /* Empty if the text does not say. For the protocols' counters, `interface` is the namespace. */
    char interface[DEVICE_NAME_SIZE], host[DEVICE_NAME_SIZE];
    size_t turn;      /* among the interfaces that one command showed without their names */
    int info;         /* into the infos, or -1 */
    size_t date_line; /* 0 if it has no date */
    struct saved_date date;
    bool may_be_cut;       /* its file ends in its last line */
    bool is_coarse;        /* another view of the same counters is better */
    bool omits_zeros;      /* what the same command prints later, and it lacks, was zero */
    bool holds_increments; /* since the dump before */

    /* Set later, once every file has been read. */
    size_t device, series, sample;
    bool follows_zeros; /* a counter that is new in it began at zero */
    bool mixes_moments; /* it joins the terms of an IP balance from several dumps */
};

/* All zeros is empty. */
struct dumps {
    struct dump *list; /* of `ethtool -S`, until the others join them with their devices */
    size_t count, capacity;
    struct dump *of_tools;
    size_t tool_count, tool_capacity;
    struct pasted_info *infos;
    size_t info_count, info_capacity;
    struct link_facts *facts;
    size_t fact_count, fact_capacity;
    char **paths; /* of the files in folders, which places borrow */
    size_t path_count, path_capacity;
    struct dump_names *names;
    size_t file_count;
    uint64_t held; /* bytes in the lists, their values and the names */

    struct event_list gaps;
    struct text_place last_gap;
};

const struct dump_names *dumps_share_names(struct dumps *dumps, const struct buffer *text,
                                           size_t count);
/* It lasts until the next call. */
struct link_facts *dumps_link_facts(struct dumps *dumps, const char *host, const char *name);
/* Says that text which may count lost packets is not used. A line of 0 is the whole file. */
void dumps_add_gap(struct dumps *dumps, struct text_place place, const char *why);
void dumps_free(struct dumps *dumps);

/* Two hosts' names, or the like, of which neither is unknown. */
bool names_conflict(const char *a, const char *b);

#endif
