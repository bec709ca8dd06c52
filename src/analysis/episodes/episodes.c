#include "analysis/episodes/episodes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

#define SHORTEST_PAUSE (3 * SECOND)

enum { LET_GO_AT_ONCE = MAX_EPISODES / 4 };

int64_t episode_pause(const struct monitor *monitor)
{
    return monitor->interval > SHORTEST_PAUSE / 2 ? 2 * monitor->interval : SHORTEST_PAUSE;
}

static void count_left_out(struct episodes *episodes, const struct monitor *monitor,
                           const struct episode *episode)
{
    for (size_t mark = 0; mark < monitor->mark_count; mark++) {
        struct episodes_left_out *left_out = &episodes->left_out[mark];
        if (left_out->since != monitor->marks[mark].time)
            *left_out = (struct episodes_left_out){.since = monitor->marks[mark].time};
        if (episode->end.time > left_out->since) {
            left_out->count++;
            left_out->packets += episode->packets;
        }
    }
}

static int compare_sizes(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Among equals the oldest go. */
static void let_smallest_go(struct episodes *episodes, const struct monitor *monitor)
{
    uint64_t *sizes = xcalloc(episodes->count, sizeof *sizes);
    for (size_t i = 0; i < episodes->count; i++)
        sizes[i] = episodes->list[i].packets;
    qsort(sizes, episodes->count, sizeof *sizes, compare_sizes);
    uint64_t limit = sizes[LET_GO_AT_ONCE - 1];
    size_t at_limit = 0;
    for (size_t i = 0; i < LET_GO_AT_ONCE; i++)
        at_limit += sizes[i] == limit;
    free(sizes);
    size_t kept = 0;
    for (size_t i = 0; i < episodes->count; i++) {
        const struct episode *episode = &episodes->list[i];
        if (episode->packets > limit || (episode->packets == limit && !at_limit)) {
            episodes->list[kept++] = *episode;
            continue;
        }
        at_limit -= episode->packets == limit;
        count_left_out(episodes, monitor, episode);
    }
    episodes->count = kept;
}

struct episode *episodes_add(struct episodes *episodes, const struct monitor *monitor)
{
    if (episodes->count == MAX_EPISODES)
        let_smallest_go(episodes, monitor);
    return APPEND(episodes->list, episodes->count, episodes->capacity);
}

void episode_add_note(struct episode *episode, const char *type, const char *text)
{
    struct episode_note note = {.type = type};
    text_copy_ends(note.text, sizeof note.text, text);
    for (size_t i = 0; i < episode->note_count; i++)
        if (strcmp(episode->notes[i].text, note.text) == 0)
            return;
    if (episode->note_count < MAX_EPISODE_NOTES)
        episode->notes[episode->note_count++] = note;
    else
        episode->has_more_notes = true;
}

static struct episode *earlier_part(const struct episode_listing *listing, size_t first,
                                    const struct episode *part)
{
    for (size_t i = listing->count; part->continues && i-- > first;) {
        struct episode *earlier = &listing->list[i];
        if (earlier->device_id == part->device_id && earlier->cause == part->cause)
            return earlier->is_cut ? earlier : NULL;
    }
    return NULL;
}

static void join(struct episode *whole, const struct episode *part)
{
    whole->end = part->end;
    whole->packets += part->packets;
    whole->offered = part->offered_by_end - whole->offered_before;
    whole->bursts += part->bursts;
    whole->burst_peak = fmax(whole->burst_peak, part->burst_peak);
    whole->is_cut = part->is_cut;
    whole->has_more_notes |= part->has_more_notes;
    for (size_t i = 0; i < part->note_count; i++)
        episode_add_note(whole, part->notes[i].type, part->notes[i].text);
}

void episodes_list(struct episode_listing *listing, const struct episodes *episodes,
                   const struct baseline_view *from)
{
    int64_t since = from->monitor->marks[from->mark].time;
    size_t first = listing->count;
    /* A mark from before the run may have no time, and then everything comes after it. */
    bool is_untimed = from->monitor->marks[from->mark].is_untimed;
    for (size_t i = 0; i < episodes->count; i++) {
        const struct episode *part = &episodes->list[i];
        if (part->end.time <= since && !is_untimed)
            continue;
        struct episode *whole = earlier_part(listing, first, part);
        if (whole)
            join(whole, part);
        else
            *APPEND(listing->list, listing->count, listing->capacity) = *part;
    }
    if (episodes->left_out[from->mark].since == since) {
        listing->left_out.count += episodes->left_out[from->mark].count;
        listing->left_out.packets += episodes->left_out[from->mark].packets;
    }
}

double episode_share(const struct episode *episode)
{
    double packets = (double)episode->packets;
    return isnan(episode->offered) ? NAN : packets / fmax(round(episode->offered), packets);
}

struct short_text episode_bursts_text(const struct episode *episode)
{
    return format_short("%u burst%s, peak %s", episode->bursts, episode->bursts == 1 ? "" : "s",
                        format_si(episode->burst_peak, "pps").text);
}

void episode_append_context(struct buffer *out, const struct episode *episode)
{
    if (episode->bursts)
        buffer_puts(out, episode_bursts_text(episode).text);
    for (size_t i = 0; i < episode->note_count; i++)
        buffer_printf(out, "%s%s", i || episode->bursts ? "; " : "", episode->notes[i].text);
    buffer_puts(out, episode->has_more_notes ? "; and more" : "");
}
