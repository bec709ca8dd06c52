#include "import/dumps/dump_series.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "frame/ip_balance.h"
#include "import/lines/words.h"
#include "util/alloc.h"

enum { MOST_SERIES_TRIED = 256 };

struct name_entry {
    uint64_t hash;
    size_t at;
};

/* For looking up a dump's counters by name. */
struct name_index {
    struct name_entry *list;
    size_t count;
};

static int compare_entries(const void *a, const void *b)
{
    uint64_t left = ((const struct name_entry *)a)->hash;
    uint64_t right = ((const struct name_entry *)b)->hash;
    return (left > right) - (left < right);
}

/* A link's counter is the same one whether or not a view adds others to it. */
static uint64_t hash_name(const struct dump *dump, const char *name)
{
    return hash_bytes(HASH_START, name,
                      strcspn(name, dump->source == SAVED_LINK ? INSTANCE_MARK : ""));
}

static struct name_index index_of(const struct dump *dump)
{
    struct name_index index = {xcalloc(dump->names->count, sizeof *index.list), dump->names->count};
    const char *name = dump->names->text;
    for (size_t i = 0; i < index.count; i++, name += strlen(name) + 1)
        index.list[i] = (struct name_entry){hash_name(dump, name), i};
    qsort(index.list, index.count, sizeof *index.list, compare_entries);
    return index;
}

static const struct name_entry *look_up(struct name_index index, const struct dump *dump,
                                        const char *name)
{
    return bsearch(&(struct name_entry){.hash = hash_name(dump, name)}, index.list, index.count,
                   sizeof *index.list, compare_entries);
}

/* People repeat the lines that matter, which is no reading in which nothing grew. */
static bool is_quoted_from(const struct dump *part, const struct dump *whole)
{
    if (part->file != whole->file || part->date_line != whole->date_line ||
        part->names->count * 2 > whole->names->count)
        return false;
    struct name_index index = index_of(whole);
    bool is_same = true;
    const char *name = part->names->text;
    for (size_t i = 0; is_same && i < part->names->count; i++, name += strlen(name) + 1) {
        const struct name_entry *same = look_up(index, whole, name);
        is_same = same && whole->values[same->at] == part->values[i];
    }
    free(index.list);
    return is_same;
}

/* Two greps of one tool are two views of one reading, unless a loss grew between them. */
static bool follows_on(const struct dump *last, const struct dump *dump)
{
    if (last->source != dump->source || last->tool != dump->tool || last->view != dump->view)
        return false;
    bool filters_differ = last->filter && dump->filter && last->filter != dump->filter;
    if (!filters_differ &&
        (last->names == dump->names ||
         (last->omits_zeros && (dump->omits_zeros || dump->source == SAVED_QDISC))))
        return true;
    if (is_quoted_from(dump, last) || is_quoted_from(last, dump))
        return false;
    bool is_later = last->date_line && dump->date.time != last->date.time;
    struct name_index index = index_of(last);
    bool follows = false;
    const char *name = dump->names->text;
    for (size_t i = 0; !follows && i < dump->names->count; i++, name += strlen(name) + 1) {
        const struct name_entry *same = look_up(index, dump, name);
        follows = same && (!filters_differ || is_later ||
                           (word_names_trouble(name) && last->values[same->at] != dump->values[i]));
    }
    free(index.list);
    return follows;
}

/* A bit for each IP balance that the counter is a term of. */
static unsigned balances_of(const struct dump *dump, const char *name)
{
    unsigned balances = 0;
    for (size_t at = 0; dump->source == SAVED_SNMP && at < IP_BALANCE_COUNT; at++) {
        const struct counter_sum *sum = &ip_balances[at];
        for (size_t i = 0; i < MAX_SUM_TERMS; i++)
            if ((sum->plus[i] && strcmp(sum->plus[i], name) == 0) ||
                (sum->minus[i] && strcmp(sum->minus[i], name) == 0))
                balances |= 1U << at;
    }
    return balances;
}

/* Appends the counters that only `other` has. With `adds_up`, those of both are added together. */
static void take_in(struct dumps *dumps, struct dump *dump, const struct dump *other, bool adds_up)
{
    struct name_index index = index_of(dump);
    struct buffer names = {0};
    size_t count = dump->names->count;
    buffer_append(&names, dump->names->text, dump->names->size);
    dump->values =
        must_have(reallocarray(dump->values, count + other->names->count, sizeof *dump->values));
    unsigned begun = 0;
    const char *name = dump->names->text;
    for (size_t i = 0; !adds_up && i < count; i++, name += strlen(name) + 1)
        begun |= balances_of(dump, name);
    name = other->names->text;
    for (size_t i = 0; i < other->names->count; i++, name += strlen(name) + 1) {
        const struct name_entry *same = look_up(index, dump, name);
        if (same) {
            dump->values[same->at] += adds_up ? other->values[i] : 0;
            continue;
        }
        buffer_append(&names, name, strlen(name) + 1);
        dump->values[count++] = other->values[i];
        dump->mixes_moments |= (begun & balances_of(dump, name)) != 0;
    }
    dump->names = dumps_share_names(dumps, &names, count);
    buffer_free(&names);
    free(index.list);
}

struct series {
    const struct dump *last;
    size_t older; /* the device's series before it, counted from 1 */
};

size_t dump_series_find(struct dumps *dumps, size_t device_count)
{
    size_t *newest = xcalloc(device_count, sizeof *newest);
    struct series *series = xcalloc(dumps->count, sizeof *series);
    size_t count = 0;
    for (struct dump *dump = dumps->list; dump < dumps->list + dumps->count; dump++) {
        size_t at = newest[dump->device];
        for (int tried = 1; at && !follows_on(series[at - 1].last, dump); tried++)
            at = tried < MOST_SERIES_TRIED ? series[at - 1].older : 0;
        const struct dump *last = at ? series[at - 1].last : NULL;
        if (!last) {
            series[count].older = newest[dump->device];
            at = newest[dump->device] = ++count;
        } else if (dump->holds_increments && !dump->folder) {
            take_in(dumps, dump, last, true);
        }
        dump->follows_zeros = last && last->omits_zeros &&
                              (last->filter == dump->filter || !last->filter || !dump->filter);
        dump->series = at - 1;
        series[at - 1].last = dump;
    }
    free(series);
    free(newest);
    return count;
}

static int compare_sizes(size_t left, size_t right)
{
    return (left > right) - (left < right);
}

/* The best view of a source comes first: the one read most often, then the finest and fullest. */
static int compare_views(const void *a, const void *b, void *lengths)
{
    const struct dump *left = a;
    const struct dump *right = b;
    const size_t *length = lengths;
    const int orders[] = {
        compare_sizes(left->sample, right->sample),
        compare_sizes(left->device, right->device),
        compare_sizes(left->source, right->source),
        compare_sizes(length[right->series], length[left->series]),
        compare_sizes(left->is_coarse, right->is_coarse),
        compare_sizes(right->names->count, left->names->count),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return compare_sizes(left->series, right->series);
}

static int compare_orders(const void *a, const void *b)
{
    return compare_sizes(((const struct dump *)a)->order, ((const struct dump *)b)->order);
}

void dump_series_join(struct dumps *dumps, size_t series_count)
{
    size_t *lengths = xcalloc(series_count, sizeof *lengths);
    for (size_t at = 0; at < dumps->count; at++) {
        dumps->list[at].order = at;
        lengths[dumps->list[at].series]++;
    }
    qsort_r(dumps->list, dumps->count, sizeof *dumps->list, compare_views, lengths);
    free(lengths);
    size_t kept = 0;
    for (struct dump *dump = dumps->list; dump < dumps->list + dumps->count; dump++) {
        struct dump *best = &dumps->list[kept ? kept - 1 : 0];
        if (!kept || best->sample != dump->sample || best->device != dump->device ||
            best->source != dump->source) {
            dumps->list[kept++] = *dump;
            continue;
        }
        size_t before = best->names->count;
        take_in(dumps, best, dump, false);
        best->follows_zeros &= dump->follows_zeros || best->names->count == before;
        best->may_be_cut = false;
        best->order = dump->order < best->order ? dump->order : best->order;
        free(dump->values);
    }
    dumps->count = kept;
    qsort(dumps->list, dumps->count, sizeof *dumps->list, compare_orders);
}
