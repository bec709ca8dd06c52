/* Two recordings side by side: their losses, their counters and their settings. */
#ifndef ANALYSIS_COMPARE_COMPARISON_H
#define ANALYSIS_COMPARE_COMPARISON_H

#include "analysis/loss/verdict.h"
#include "query/filter.h"

enum side { BEFORE, AFTER, SIDES };
enum compared {
    COMPARED_LOSSES,
    COMPARED_STATS,
    COMPARED_SETTINGS,
    COMPARED_DEVICES,
    COMPARED_KINDS
};
/* What names a row. A part that does not apply is empty, as is the device of the namespace. */
enum { BY_DEVICE, BY_NAME, BY_PLACE, BY_DIR, BY_KIND, ROW_KEYS };
enum change { CHANGE_UNKNOWN, CHANGE_NONE, CHANGE_BETTER, CHANGE_WORSE };

struct compared_figures {
    bool is_known, is_lower_bound;
    unsigned runs; /* of the recording's, that had this row */
    uint64_t count;
    double offered, peak; /* NAN if not known */
    double rate, share;   /* set by comparison_finish() */
    char *value;          /* of a setting */
};

/*
 * A loss's name is its reason, its place its stage and its kind its intent. A stat's place is its
 * source, and its kind its trouble.
 */
struct compared_row {
    char *keys[ROW_KEYS];
    struct compared_figures sides[SIDES];
    double weight; /* the heaviest come first */
};

struct compared_rows {
    struct compared_row *list;
    size_t count, capacity;
};

struct compared_recording {
    const char *path; /* borrowed */
    unsigned runs;
    double elapsed;
    enum verdict_state state;
    struct compared_figures harmful;
    uint64_t unclear, elsewhere, gaps;
    unsigned unwatched;
};

struct device_pair {
    char *names[SIDES];
};

/* All zeros but for the paths is empty. */
struct comparison {
    struct compared_recording recordings[SIDES];
    struct compared_rows rows[COMPARED_KINDS];
    struct device_pair *pairs; /* rows have the name that the device has after */
    size_t pair_count, pair_capacity;
};

/* The runs of one recording add up. The filter is for stats, and `kernel` may be empty. */
void comparison_add_run(struct comparison *comparison, enum side side,
                        const struct baseline_view *from, const struct filter *filter,
                        const char *kernel);
/* Takes "OLD=NEW", once both recordings have been added. Returns 0 or -1. */
int comparison_pair(struct comparison *comparison, const char *text, struct error *error);
/* Joins the sides, leaves out what tells nothing, and puts the greatest differences first. */
void comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* A row's device is a label such as "blue/eth0". Either of its parts may be NULL. */
struct compared_place {
    const char *netns, *device;
};

struct compared_place comparison_place(const struct comparison *comparison,
                                       const struct compared_row *row);

/* Of losses: by share where both have one, and else by rate. */
enum change change_between(const struct compared_figures *before,
                           const struct compared_figures *after);
/* Of the whole. It is never better, or the same, where the later count may be short. */
enum change comparison_change(const struct comparison *comparison);
const char *change_name(enum change change);

#endif
