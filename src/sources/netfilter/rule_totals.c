#include "sources/netfilter/rule_totals.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { MAX_GONE = 512 };

struct pairing {
    const struct rule_counter *earlier; /* for a new counter: what it continues */
    bool is_continued, is_replaced;     /* for an old one: its count, and its label */
};

static bool has_label_of(const struct rule_counter *a, const struct rule_counter *b)
{
    bool are_mixed = (a->hooks & (a->hooks - 1)) && (b->hooks & (b->hooks - 1));
    return (a->hooks == b->hooks || are_mixed) && strcmp(a->label, b->label) == 0;
}

/* Of rules that say the same, the one whose count is nearest above is taken to be the same. */
static void pair(const struct rule_totals *totals, const struct ruleset *ruleset,
                 struct pairing *pairs, bool needs_label)
{
    for (size_t old = 0; old < totals->listed; old++) {
        const struct rule_counter *earlier = &totals->list[old].counter;
        const struct rule_counter *best = NULL;
        for (size_t i = 0; !pairs[old].is_continued && i < ruleset->counter_count; i++) {
            const struct rule_counter *counter = &ruleset->counters[i];
            if (counter->content == earlier->content && !pairs[i].earlier &&
                counter->packets >= earlier->packets &&
                (!best || counter->packets < best->packets) &&
                (!needs_label || (earlier->packets && has_label_of(counter, earlier))))
                best = counter;
        }
        if (best) {
            pairs[best - ruleset->counters].earlier = earlier;
            pairs[old].is_continued = true;
        }
    }
}

static uint64_t growth_of(struct rule_totals *totals, const struct rule_counter *counter,
                          const struct rule_counter *earlier)
{
    if (earlier) {
        /* A reload may have restored the count, or it may have begun again and passed it. */
        totals->may_be_short |= earlier->packets && earlier->serial != counter->serial;
        return counter->packets - earlier->packets;
    }
    if (counter->packets && (totals->missed_start || ids_have(&totals->unlisted, counter->content)))
        return 0;
    return counter->packets;
}

void rule_totals_adopt(struct rule_totals *totals, struct ruleset *ruleset, size_t room)
{
    ruleset_resolve(ruleset, room);
    size_t most = ruleset->counter_count + totals->count + 1;
    struct pairing *pairs = xcalloc(most, sizeof *pairs);
    struct rule_total *list = xcalloc(most, sizeof *list);
    pair(totals, ruleset, pairs, true);
    pair(totals, ruleset, pairs, false);

    size_t count = 0;
    for (; count < ruleset->counter_count; count++) {
        const struct rule_counter *counter = &ruleset->counters[count];
        list[count] =
            (struct rule_total){*counter, growth_of(totals, counter, pairs[count].earlier), true};
        for (size_t old = 0; old < totals->count; old++) {
            const struct rule_total *was = &totals->list[old];
            if (pairs[old].is_replaced || !has_label_of(counter, &was->counter))
                continue;
            pairs[old].is_replaced = true;
            list[count].total += was->total;
            list[count].is_new = was->is_new;
            totals->was_zeroed |= old < totals->listed && !pairs[old].is_continued &&
                                  was->counter.content == counter->content &&
                                  was->counter.packets > counter->packets;
            break;
        }
    }
    totals->listed = count;
    for (size_t old = 0; old < totals->count; old++)
        if (pairs[old].is_replaced || count == totals->listed + MAX_GONE)
            rule_counter_free(&totals->list[old].counter);
        else
            list[count++] = totals->list[old];
    free(pairs);
    free(totals->list);
    totals->list = list;
    totals->count = count;
    totals->missed_start = false;
    totals->left_out = ruleset->left_out;
    memcpy(totals->uncounted, ruleset->uncounted, sizeof totals->uncounted);

    const struct ids unlisted = ruleset->unlisted;
    ruleset->unlisted = totals->unlisted;
    totals->unlisted = unlisted;
    ruleset->counter_count = 0;
    ruleset_free(ruleset);
}

void rule_totals_forget_gone(struct rule_totals *totals)
{
    while (totals->count > totals->listed)
        rule_counter_free(&totals->list[--totals->count].counter);
    for (size_t i = 0; i < totals->count; i++)
        totals->list[i].is_new = false;
}

void rule_totals_update(struct rule_totals *totals, size_t at, uint64_t packets)
{
    struct rule_total *rule = &totals->list[at];
    bool was_zeroed = packets < rule->counter.packets;
    rule->total += was_zeroed ? packets : packets - rule->counter.packets;
    rule->counter.packets = packets;
    totals->was_zeroed |= was_zeroed;
}

void rule_totals_free(struct rule_totals *totals)
{
    for (size_t i = 0; i < totals->count; i++)
        rule_counter_free(&totals->list[i].counter);
    free(totals->list);
    free(totals->unlisted.list);
}
