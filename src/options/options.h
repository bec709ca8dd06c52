/* What the command line and the settings file ask for. */
#ifndef OPTIONS_OPTIONS_H
#define OPTIONS_OPTIONS_H

#include "output/report.h"
#include "output/verdict/gate.h"
#include "recording/time_spec.h"
#include "settings/file.h"
#include "sources/api/source.h"
#include "sources/links/link_table.h"
#include "util/clock.h"

#define DEFAULT_INTERVAL SECOND
#define SHORTEST_INTERVAL (100 * MICROSECOND)
#define LONGEST_INTERVAL (86400 * SECOND)

enum { EXIT_USAGE = 2, EXIT_GATE_FAILED = 3, EXIT_CANNOT_TELL = 4 };

/* Strings are borrowed from argv and the settings. */
struct options {
    char **targets;
    size_t target_count, target_capacity;
    struct target *userspace_targets; /* these are not among the targets */
    size_t userspace_target_count, userspace_target_capacity;
    char **command; /* ends with NULL; or NULL */

    int64_t interval;
    int64_t sample;                     /* 0 for once an interval */
    double burst_threshold;             /* 0 for none */
    uint64_t count;                     /* 0 for no limit */
    const struct report_format *format; /* NULL unless asked for */
    struct filter *filter, *fail_if;
    struct loss_limit loss_limit;
    struct sort_order order;
    const struct source **sources;      /* ends with NULL */
    const struct source **fast_sources; /* the same */
    const char **logs;
    size_t log_count, log_capacity;
    uint64_t log_limit; /* in bytes, or 0 */
    bool records_to_stdout;
    struct time_spec from, to;
    const char **pairs; /* each is OLD=NEW */
    size_t pair_count, pair_capacity;
    const char *mark, *since, *unmark; /* names of baselines, or NULL */
    const char *driver;                /* or NULL */
    const char **namespaces;
    size_t namespace_count, namespace_capacity;

    const char *config; /* or NULL */
    struct settings settings;
    struct named_filters named_filters;
    bool *has_flag; /* for each row of the table */

    uint32_t speed_mbit;
    enum tree_grouping grouping;
    bool interval_was_given;
    bool replay;  /* the targets are files */
    bool compare; /* two of them, and `replay` is set too */
    bool take_counts, profile, reasons, optics, all_namespaces;
    bool marks, strict;
    bool tree, all, list, summary, wire, quiet, help, version;
    bool no_config;
};

void options_free(struct options *options);

bool options_want_screen(const struct options *options);
/* Whether it is --mark, --unmark or --marks, which watch nothing. */
bool options_ask_for_mark_command(const struct options *options);

#endif
