#include "import/dumps/dump_times.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"

#define DAY (86400 * SECOND)
#define COARSE_BELOW (20 * SECOND)
#define LATEST_TIME (INT64_MAX / 2)

/* Times of day pass midnight. */
static void count_days(struct dumps *dumps)
{
    int64_t days = 0;
    for (size_t at = 1; at < dumps->count && days < LATEST_TIME; at++) {
        struct saved_date *date = &dumps->list[at].date;
        if (strcmp(date->kind, KIND_TIME_OF_DAY) != 0)
            return;
        if (date->time + days < dumps->list[at - 1].date.time - DAY / 2)
            days += DAY;
        date->time += days;
    }
}

/* Returns why the dates cannot time the dumps, and where; or NULL. */
static const char *find_fault(const struct dumps *dumps, size_t series_count,
                              const struct dump **culprit)
{
    size_t *last_of = xcalloc(series_count, sizeof *last_of); /* counted from 1 */
    const char *fault = NULL;
    for (size_t at = 0; !fault && at < dumps->count; at++) {
        const struct dump *dump = *culprit = &dumps->list[at];
        const struct dump *last =
            last_of[dump->series] ? dumps->list + last_of[dump->series] - 1 : NULL;
        bool same_file = last && last->file == dump->file;
        if (!dump->date_line || (same_file && last->date_line == dump->date_line))
            fault = "has no date of its own";
        else if (strcmp(dump->date.kind, dumps->list->date.kind) != 0)
            fault = "has a date that cannot be compared with the first";
        else if (same_file && dump->date.time < last->date.time)
            fault = "is dated before the one above it";
        else if (last && dump->date.time == last->date.time)
            fault = "has the same date as the one before";
        last_of[dump->series] = at + 1;
    }
    free(last_of);
    return fault;
}

static int compare_places(const struct dump *a, const struct dump *b)
{
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->order != b->order)
        return a->order < b->order ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

static int compare_in_text(const void *a, const void *b)
{
    return compare_places(a, b);
}

void dump_times_gather(struct dumps *dumps)
{
    for (size_t at = 0; at < dumps->tool_count; at++)
        *APPEND(dumps->list, dumps->count, dumps->capacity) = dumps->of_tools[at];
    if (dumps->tool_count)
        qsort(dumps->list, dumps->count, sizeof *dumps->list, compare_in_text);
    dumps->tool_count = 0;
}

int dump_times_check_folders(const struct dumps *dumps, size_t series_count, struct error *error)
{
    size_t *last_of = xcalloc(series_count, sizeof *last_of); /* counted from 1 */
    int result = 0;
    for (size_t at = 0; result == 0 && at < dumps->count; at++) {
        const struct dump *dump = &dumps->list[at];
        const struct dump *last =
            last_of[dump->series] ? dumps->list + last_of[dump->series] - 1 : NULL;
        if (last && dump->folder && last->folder == dump->folder && last->file != dump->file &&
            dump->date.time == last->date.time)
            result = FAIL(error,
                          "%s and %s hold the same counters, and no dates tell which came first; "
                          "name the files or folders in their order",
                          last->place.file, dump->place.file);
        last_of[dump->series] = at + 1;
    }
    free(last_of);
    return result;
}

static int compare_dates(const void *a, const void *b)
{
    int64_t left = ((const struct dump *)a)->date.time;
    int64_t right = ((const struct dump *)b)->date.time;
    return left == right ? compare_places(a, b) : (left > right) - (left < right);
}

static int compare_samples(const void *a, const void *b)
{
    size_t left = ((const struct dump *)a)->sample;
    size_t right = ((const struct dump *)b)->sample;
    return left == right ? compare_places(a, b) : (left > right) - (left < right);
}

static int compare_dated_samples(const void *a, const void *b)
{
    bool is_one_sample = ((const struct dump *)a)->sample == ((const struct dump *)b)->sample;
    return is_one_sample ? compare_dates(a, b) : compare_samples(a, b);
}

/* A sample ends where a series comes round again. */
static void number_samples(struct dump *first, const struct dump *end, size_t *next_of)
{
    size_t sample = 0;
    for (const struct dump *dump = first; dump < end; dump++)
        sample = next_of[dump->series] > sample ? next_of[dump->series] : sample;
    for (struct dump *dump = first; dump < end; dump++) {
        sample += next_of[dump->series] > sample;
        dump->sample = sample;
        next_of[dump->series] = sample + 1;
    }
}

/* With no dates, files of different interfaces run side by side, and those of one follow on. */
static void number_by_file(struct dumps *dumps, size_t *next_of)
{
    for (size_t first = 0, end = 0; first < dumps->count; first = end) {
        while (end < dumps->count && dumps->list[end].file == dumps->list[first].file)
            end++;
        number_samples(dumps->list + first, dumps->list + end, next_of);
    }
}

static bool are_of_one_operand(const struct dump *a, const struct dump *b)
{
    return a->file == b->file || (a->folder && a->folder == b->folder);
}

/*
 * Where each tool was run as often as the others, or just once, their order in the text is no
 * guide: "ip, ip, nstat, nstat" is two samples.
 */
static bool number_in_step(struct dumps *dumps, size_t series_count, size_t *next_of)
{
    size_t most = 0;
    bool has_tools = false;
    for (size_t at = 0; at < dumps->count; at++) {
        struct dump *dump = &dumps->list[at];
        dump->sample = next_of[dump->series]++;
        most = dump->sample >= most ? dump->sample + 1 : most;
        has_tools |= dump->tool != NULL;
    }
    /* A link that only one folder or file has belongs to that one's sample. */
    for (size_t first = 0, end = 0; first < dumps->count; first = end) {
        size_t least = SIZE_MAX;
        for (; end < dumps->count && are_of_one_operand(&dumps->list[first], &dumps->list[end]);
             end++)
            if (next_of[dumps->list[end].series] > 1 && dumps->list[end].sample < least)
                least = dumps->list[end].sample;
        for (size_t at = first; least != SIZE_MAX && at < end; at++)
            if (next_of[dumps->list[at].series] == 1)
                dumps->list[at].sample = least;
    }
    bool is_in_step = has_tools;
    for (size_t i = 0; i < series_count; i++) {
        is_in_step &= next_of[i] == most || next_of[i] == 1;
        next_of[i] = 0;
    }
    return is_in_step;
}

static bool has_dates(const struct dumps *dumps)
{
    for (size_t at = 0; at < dumps->count; at++)
        if (dumps->list[at].date_line)
            return true;
    return false;
}

/* Whole seconds at uneven gaps mean that the true gaps were not whole. */
static void warn_of_rounding(const struct dumps *dumps, struct event_list *events)
{
    int64_t shortest = INT64_MAX;
    int64_t longest = 0;
    const struct dump *last = dumps->list;
    for (const struct dump *dump = last + 1; dump < dumps->list + dumps->count; dump++) {
        if (dump->date.time % SECOND)
            return;
        if (dump->series != last->series)
            continue;
        int64_t gap = dump->date.time - last->date.time;
        shortest = gap < shortest ? gap : shortest;
        longest = gap > longest ? gap : longest;
        last = dump;
    }
    if (shortest < longest && shortest < COARSE_BELOW)
        event_add(events, EVENT_REPLAY, NULL,
                  "dates are whole seconds, so a gap may be off by one, and its rate and the peak "
                  "with it");
}

struct dump_schedule dump_times_settle(struct dumps *dumps, size_t series_count, int64_t interval,
                                       struct event_list *events)
{
    count_days(dumps);
    const struct dump *culprit = NULL;
    const char *fault = find_fault(dumps, series_count, &culprit);
    if (fault && has_dates(dumps))
        event_add(events, EVENT_REPLAY, NULL, "%s, as the dump at %.120s:%zu %s",
                  interval ? "times are from --interval" : "rates are unknown", culprit->place.file,
                  culprit->place.line, fault);
    if (!fault && interval)
        event_add(events, EVENT_REPLAY, NULL, "times are from the dates, not from --interval");

    size_t *next_of = xcalloc(series_count, sizeof *next_of);
    if (fault) {
        if (!number_in_step(dumps, series_count, next_of))
            number_by_file(dumps, next_of);
        qsort(dumps->list, dumps->count, sizeof *dumps->list, compare_samples);
    } else {
        qsort(dumps->list, dumps->count, sizeof *dumps->list, compare_dates);
        if (!number_in_step(dumps, series_count, next_of))
            number_samples(dumps->list, dumps->list + dumps->count, next_of);
        qsort(dumps->list, dumps->count, sizeof *dumps->list, compare_dated_samples);
        warn_of_rounding(dumps, events);
    }
    free(next_of);

    const struct dump *last = &dumps->list[dumps->count - 1];
    int64_t steps = last->sample ? (int64_t)last->sample : 1;
    if (interval > LATEST_TIME / steps)
        interval = 0;
    for (size_t at = 0; fault && at < dumps->count; at++)
        dumps->list[at].date.time =
            (int64_t)(dumps->list[at].sample + 1) * (interval ? interval : SECOND);
    int64_t mean = (last->date.time - dumps->list->date.time) / steps;
    return (struct dump_schedule){
        .sample_count = last->sample + 1,
        .is_timed = !fault || interval,
        .is_wall = !fault && !last->date.kind[0],
        .interval = mean > 0 ? mean : SECOND,
    };
}
