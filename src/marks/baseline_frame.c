#include "marks/baseline_frame.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "frame/frame_copy.h"
#include "marks/reset_evidence.h"
#include "stats/widen.h"
#include "util/alloc.h"
#include "util/text.h"

/* For judging whether a narrow counter can have wrapped unseen. */
#define FASTEST_USUAL_LINK_MBIT 1e5
#define SMALLEST_FRAME_BYTES 84
#define PACKETS_PER_CPU_SECOND 3e7

/* One block's way from the mark to the first frame. */
struct unwatched_time {
    struct source_match from;
    const struct device *device;
    double seconds; /* INFINITY if unknown */
    struct stat_set *then, *now;

    size_t found, unsaved, fallen, may_have_wrapped, cleared;
    const char *first_fallen;
};

static double ceiling_of(const struct unwatched_time *unwatched, const struct stat_decl *decl)
{
    if (decl->cpu != STAT_NONE)
        return PACKETS_PER_CPU_SECOND;
    double mbit =
        fmax(FASTEST_USUAL_LINK_MBIT, unwatched->device ? unwatched->device->real_speed_mbit : 0);
    return mbit * 1e6 / 8 / (decl->unit == STAT_UNIT_BYTES ? 1 : SMALLEST_FRAME_BYTES);
}

static struct widen_step step_from_zero(struct unwatched_time *unwatched,
                                        const struct stat_decl *decl, uint64_t raw)
{
    bool may_have_wrapped =
        raw && decl->width < 64 &&
        ceiling_of(unwatched, decl) * unwatched->seconds >= ldexp(1, decl->width);
    unwatched->may_have_wrapped += may_have_wrapped;
    return (struct widen_step){.increment = raw, .lower_bound = may_have_wrapped};
}

static struct widen_step step_from_saved(struct unwatched_time *unwatched,
                                         const struct stat_decl *decl, uint64_t saved, uint64_t raw)
{
    /* Nobody watched a device for resets, so a fall of its counter is never taken for a wrap. */
    const struct widen_context context = {.seconds = unwatched->seconds,
                                          .ceiling =
                                              decl->width < 64 ? ceiling_of(unwatched, decl) : 0,
                                          .restarted = unwatched->device != NULL};
    struct widen_step step =
        widen(&(struct widener){.last = saved, .seen = true}, decl, raw, &context);
    if (step.broke && unwatched->fallen++ == 0)
        unwatched->first_fallen = decl->name;
    unwatched->may_have_wrapped += step.lower_bound && !step.broke;
    return step;
}

/* A queue that comes back into use may hold old counts, and a list that was cut hides some. */
static bool was_created_since(const struct unwatched_time *unwatched, const struct stat_decl *decl)
{
    return decl->created_on_use && decl->queue == STAT_NONE && !unwatched->from.saved->has_caveat;
}

static struct widen_step step_of(struct unwatched_time *unwatched, const struct stat_decl *decl,
                                 const uint64_t *saved, uint64_t raw)
{
    unwatched->cleared += decl->clear_on_read;
    if (decl->clear_on_read || unwatched->from.delta_base == FROM_NOW)
        return (struct widen_step){.lower_bound = true};
    if (saved)
        return step_from_saved(unwatched, decl, *saved, raw);
    if (unwatched->from.delta_base == FROM_ZERO || was_created_since(unwatched, decl))
        return step_from_zero(unwatched, decl, raw);
    unwatched->unsaved += raw != 0;
    return (struct widen_step){.lower_bound = raw != 0};
}

static void count_stat_growth(struct unwatched_time *unwatched, size_t index)
{
    const struct stat_decl *decls = unwatched->now->layout->stats;
    const struct stat_decl *decl = &decls[index];
    const struct stat_value *now = stat_set_value(unwatched->now, index);
    if (!(now->flags & STAT_PRESENT))
        return;
    const uint64_t *saved =
        unwatched->from.saved ? saved_source_value(unwatched->from.saved, decl) : NULL;
    unwatched->found += saved && stat_accumulates(decl->kind);
    if (saved)
        stat_set_edit(unwatched->then, index)->raw = *saved;
    if (!stat_accumulates(decl->kind) || decl->is_total)
        return;
    struct widen_step step = step_of(unwatched, decl, saved, now->raw);
    for (int32_t at = (int32_t)index; at != STAT_NONE; at = decls[at].shard_of) {
        stat_set_edit(unwatched->then, (size_t)at)->count -= step.increment;
        stat_set_edit(unwatched->now, (size_t)at)->flags |= step.lower_bound ? STAT_LOWER_BOUND : 0;
    }
    if (!saved)
        stat_set_edit(unwatched->then, index)->raw -= step.increment;
}

static size_t count_vanished(const struct unwatched_time *unwatched)
{
    const struct saved_source *saved = unwatched->from.saved;
    size_t counters = 0;
    for (size_t i = 0; saved && i < saved->layout->count; i++)
        counters += stat_accumulates(saved->layout->stats[i].kind);
    return counters - unwatched->found;
}

static void count_set_growth(struct unwatched_time *unwatched)
{
    const struct stat_layout *layout = unwatched->now->layout;
    for (size_t i = 0; i < layout->count; i++) {
        struct stat_value *now = stat_set_edit(unwatched->now, i);
        *stat_set_edit(unwatched->then, i) = (struct stat_value){
            .raw = now->raw,
            .count = now->count,
            .rate = NAN,
            .flags = now->flags & (STAT_PRESENT | STAT_COUNTED | STAT_WITHHELD)};
        now->flags &= (uint16_t)~STAT_LOWER_BOUND;
    }
    for (size_t i = 0; i < layout->count; i++)
        count_stat_growth(unwatched, i);
    /* What reset or removed some counters may have reset others, which have risen again since. */
    bool may_be_short =
        unwatched->from.may_be_short || unwatched->fallen || count_vanished(unwatched);
    for (size_t i = 0; may_be_short && i < layout->count; i++)
        if (stat_accumulates(layout->stats[i].kind))
            stat_set_edit(unwatched->now, i)->flags |= STAT_LOWER_BOUND;
}

static void announce(const struct unwatched_time *unwatched, const char *source, const char *mark,
                     struct event_list *events)
{
    const char *device = unwatched->device ? unwatched->device->name : NULL;
    if (unwatched->fallen)
        event_add(events, EVENT_RESET, device,
                  "%s %.64s%s fell or jumped since '%s'; this source's counts are lower bounds",
                  source, unwatched->first_fallen,
                  unwatched->fallen > 1 ? format_short(" and %zu more", unwatched->fallen - 1).text
                                        : "",
                  mark);
    if (unwatched->unsaved || count_vanished(unwatched))
        event_add(events, EVENT_LAYOUT, device,
                  "%s has changed since '%s': %zu counters are gone, and %zu count only from now",
                  source, mark, count_vanished(unwatched), unwatched->unsaved);
    if (unwatched->may_have_wrapped && !unwatched->from.may_be_short)
        event_add(events, EVENT_MARK, device,
                  "%s: narrow counters may have wrapped since '%s', and are lower bounds", source,
                  mark);
    if (unwatched->cleared)
        event_add(events, EVENT_MARK, device,
                  "%s: reading clears its counters, so they count from now, not from '%s'", source,
                  mark);
}

/* With the values of its set, and none of its rate samples, of which a first frame has none. */
static struct source_block *copy_block(const struct source_block *block)
{
    struct source_block *copy = block_copy_without_set(block);
    if (block->set) {
        copy->set = must_have(stat_set_new(block->set->layout));
        stat_set_embed(copy->set, 0, block->set);
    }
    return copy;
}

/* Returns whether any counter fell. */
static bool add_baseline_entry(struct frame *baseline, struct frame *first,
                               struct frame_entry *entry, struct source_match from)
{
    /* Our own cost began with this run. */
    if (source_role_of(entry->block->source) == SOURCE_ROLE_OWN_COST)
        return false;
    struct source_block *then = copy_block(entry->block);
    int64_t read_at = baseline->time + (from.saved ? from.saved->delay : 0);
    frame_add(baseline, (struct frame_entry){.block = then,
                                             .window = {read_at, read_at},
                                             .device_id = entry->device_id});
    if (!then->set)
        return false;
    struct source_block *now = copy_block(entry->block);
    block_unref(entry->block);
    entry->block = now;
    struct unwatched_time unwatched = {
        .from = from,
        .device = device_list_find(first->devices, entry->device_id),
        .seconds = baseline->is_untimed ? INFINITY : clock_seconds(first->time - baseline->time),
        .then = then->set,
        .now = now->set,
    };
    count_set_growth(&unwatched);
    announce(&unwatched, now->source, baseline->mark, &first->events);
    return unwatched.fallen > 0;
}

static struct frame *begin_baseline(const struct frame *first, const char *name, int64_t elapsed)
{
    struct frame *baseline = xcalloc(1, sizeof *baseline);
    baseline->cause = FRAME_MARK;
    text_copy(baseline->mark, sizeof baseline->mark, name);
    baseline->is_untimed = elapsed <= 0;
    baseline->time = first->time - (baseline->is_untimed ? first->interval : elapsed);
    /* Only its monotonic time is in the past: this picks a rotated log, and a place on the
     * timeline. */
    baseline->wall = first->wall;
    baseline->interval = first->interval;
    baseline->sampling = first->sampling;
    baseline->devices = device_list_ref(first->devices);
    return baseline;
}

static void stamp_events(struct frame *frame, size_t from)
{
    for (size_t i = from; i < frame->events.count; i++)
        frame->events.events[i].wall = frame->wall;
}

static void name_namespace(struct frame *frame, size_t from, const struct device *device)
{
    const struct device *netns = device ? device_list_find(frame->devices, device->netns_id) : NULL;
    for (size_t i = from; netns && i < frame->events.count; i++) {
        struct event *event = &frame->events.events[i];
        text_copy(event->netns, sizeof event->netns, netns->name);
        if (netns == device)
            event->device[0] = '\0';
    }
}

struct frame *baseline_frame_from_mark(struct frame *first, const char *name,
                                       const struct saved_mark *mark,
                                       const struct host_identity *now,
                                       const struct device_context *context)
{
    size_t old_events = first->events.count;
    struct mark_match match = {name, mark, context, first, &first->events, .now = *now};
    mark_match_begin(&match);
    struct frame *baseline = begin_baseline(first, name, match.elapsed);
    struct device_match device = {0};
    struct reset_evidence evidence = {0};
    for (size_t i = 0; i < first->entry_count; i++) {
        struct frame_entry *entry = &first->entries[i];
        size_t first_event = first->events.count;
        if (i == 0 || entry[-1].device_id != entry->device_id) {
            device = mark_match_device(&match, entry);
            evidence = reset_evidence_find(&match, &device);
        }
        struct source_match from = mark_match_source(&match, &device, entry->block);
        from.may_be_short |= reset_evidence_covers(evidence, entry->block->source);
        bool fell = add_baseline_entry(baseline, first, entry, from);
        /* A link whose own counters fell may be a new one at the old index. */
        device.may_be_short |= fell && source_role_of(entry->block->source) == SOURCE_ROLE_LINK;
        name_namespace(first, first_event, device.device);
    }
    stamp_events(first, old_events);
    return baseline;
}

struct frame *baseline_frame_from_zero(struct frame *first, const char *name, int64_t uptime)
{
    size_t old_events = first->events.count;
    struct frame *baseline = begin_baseline(first, name, uptime);
    for (size_t i = 0; i < first->entry_count; i++)
        add_baseline_entry(baseline, first, &first->entries[i],
                           (struct source_match){.delta_base = FROM_ZERO});
    stamp_events(first, old_events);
    return baseline;
}

bool is_baseline_frame(const struct frame *frame)
{
    return !frame->ticks_taken && frame->mark[0] && strcmp(frame->mark, START_MARK) != 0;
}
