/* An episode is a stretch of one finding's growth. */
#ifndef ANALYSIS_EPISODES_EPISODES_H
#define ANALYSIS_EPISODES_EPISODES_H

#include "analysis/loss/finding.h"

enum { MAX_EPISODES = 2048, MAX_EPISODE_NOTES = 4, OWNER_SIZE = DEVICE_NAME_SIZE + 40 };

struct instant {
    int64_t time, wall;
    uint64_t position; /* the frame's index in a recording */
};

/* Something else that happened then. */
struct episode_note {
    const char *type; /* static: an event's type, or a warning's cause */
    char text[88];
};

struct episode {
    struct instant start, end; /* the readings before its first growth, and of its last */
    uint64_t first_position;   /* of the frame that has its first growth */
    uint64_t packets;
    double offered; /* NAN if not known */
    uint32_t device_id;
    enum source_scope scope;
    enum loss_cause cause;
    char owner[OWNER_SIZE];                           /* as finding_owner() gives it */
    char device[OWNER_SIZE], netns[DEVICE_NAME_SIZE]; /* each may be empty */
    uint32_t bursts;
    double burst_peak;
    struct episode_note notes[MAX_EPISODE_NOTES];
    size_t note_count;
    bool has_more_notes;

    /* A mark cuts an episode in parts, so that it can be counted from there. */
    bool continues, is_cut;
    double offered_before, offered_by_end;
    int64_t bursts_until;
};

struct episodes_left_out {
    int64_t since; /* the time of the mark */
    uint64_t count, packets;
};

/* In order of their start. When full it lets the smallest go. All zeros is empty. */
struct episodes {
    struct episode *list;
    size_t count, capacity;
    struct episodes_left_out left_out[MAX_MARKS];
};

/* What a report lists. Free `list`. */
struct episode_listing {
    struct episode *list;
    size_t count, capacity;
    struct episodes_left_out left_out;
};

/* How long a finding must rest for its episode to close. */
int64_t episode_pause(const struct monitor *monitor);
/* Appends a zeroed one, and may move the others. */
struct episode *episodes_add(struct episodes *episodes, const struct monitor *monitor);
void episode_add_note(struct episode *episode, const char *type, const char *text);

/* Appends those since the mark. */
void episodes_list(struct episode_listing *listing, const struct episodes *episodes,
                   const struct baseline_view *from);
double episode_share(const struct episode *episode);
/* "2 bursts, peak 1.20 Mpps". */
struct short_text episode_bursts_text(const struct episode *episode);
/* All that else happened, with semicolons between. */
void episode_append_context(struct buffer *out, const struct episode *episode);

#endif
