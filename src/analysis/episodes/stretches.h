/* The stretches between marks, and the changes of settings that tell one from another. */
#ifndef ANALYSIS_EPISODES_STRETCHES_H
#define ANALYSIS_EPISODES_STRETCHES_H

#include "analysis/episodes/episodes.h"
#include "analysis/episodes/parameters.h"
#include "analysis/loss/verdict.h"

enum { MAX_STRETCHES = 256, MAX_SETTING_CHANGES = 1024 };

/* How far a run has come. */
struct progress {
    int64_t time, wall;
    double packets; /* of all devices, both ways */
};

struct setting_change {
    struct progress at;
    uint32_t device_id;
    char device[OWNER_SIZE], netns[DEVICE_NAME_SIZE]; /* each may be empty */
    char name[PARAMETER_SIZE], before[PARAMETER_SIZE], after[PARAMETER_SIZE];
};

struct stretch {
    char from[MARK_NAME_SIZE], to[MARK_NAME_SIZE]; /* `to` is empty for the end */
    struct progress start, end;
    enum verdict_state state;
    uint64_t harmful, unclear;
    double share;
    const char *reason; /* of its largest loss; or NULL */
};

/* Both lists are oldest first, and forget their older half when full. All zeros is empty. */
struct stretches {
    struct stretch *closed;
    size_t count, capacity;
    uint64_t forgotten;
    struct stretch open;

    struct setting_change *changes;
    size_t change_count, change_capacity;
    bool has_forgotten_changes;
    int64_t forgotten_until;
};

/* A setting that was not the same in the whole run, as it was in one stretch. */
struct stretch_setting {
    const char *netns, *device, *name;
    const char *value; /* the one that most of its packets met */
    bool changed;      /* it had others too */
};

struct progress progress_of(const struct monitor *monitor);

/* Forgets all so far, and opens one at the mark of this name, which is at the latest frame. */
void stretches_begin(struct stretches *stretches, const struct monitor *monitor, const char *mark);
/* Comes just before the monitor sets this mark. */
void stretches_mark(struct stretches *stretches, const struct monitor *monitor, const char *mark);
/* The open one, up to now. */
struct stretch stretches_last(const struct stretches *stretches, const struct monitor *monitor);
void stretches_add_change(struct stretches *stretches, const struct setting_change *change);
/* Gives the one at `*at`, which starts at 0, and moves on. False after the last. */
bool stretch_next_setting(const struct stretches *stretches, const struct stretch *stretch,
                          size_t *at, struct stretch_setting *setting);
void stretches_free(struct stretches *stretches);

#endif
