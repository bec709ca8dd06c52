#include "stats/remainder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define DEPARTED "all departed"

/* As many again are kept for the drops and errors that belong to no queue. */
enum { MAX_REMAINDERS = 512 };
enum { NAME_SIZE = 128 };

/* Loss rules tell a qdisc's place by the end of its instance. */
static const char *instance_for(const char *instance)
{
    static const char *const places[] = {DEPARTED " root", DEPARTED " ingress"};
    const char *last_word = strrchr(instance, ' ');
    for (size_t i = 0; last_word && i < sizeof places / sizeof places[0]; i++)
        if (strcmp(last_word, places[i] + strlen(DEPARTED)) == 0)
            return places[i];
    return DEPARTED;
}

/* False if the name is too long. */
static bool leave_out_queue(char name[NAME_SIZE], const struct stat_decl *counter)
{
    char number[sizeof "-2147483648"];
    snprintf(number, sizeof number, "%d", (int)counter->queue);
    const char *found = strstr(counter->name, number);
    return snprintf(name, NAME_SIZE, "%.*s%s", found ? (int)(found - counter->name) : 0,
                    counter->name, found ? found + strlen(number) : counter->name) < NAME_SIZE;
}

/* Counters that differ only in their instance or their queue count different packets. */
static bool declare_sum(struct stat_decl *sum, char name[NAME_SIZE],
                        const struct stat_decl *counter)
{
    *sum = *counter;
    sum->shard_of = sum->packets = sum->part_of = STAT_NONE;
    sum->repeats_total = false;
    sum->generation = 0;
    sum->remainder = STAT_SUM_OF_INSTANCES;
    sum->meaning = "The sum of the counters of this name that have long been gone, and are no "
                   "longer listed one by one.";
    if (counter->instance) {
        sum->instance = instance_for(counter->instance);
        return true;
    }
    sum->remainder = STAT_SUM_OF_QUEUES;
    sum->instance = DEPARTED " queues";
    sum->name = name;
    sum->queue = STAT_NONE;
    sum->coverage = STAT_COVERS_SOME;
    return counter->queue != STAT_NONE && leave_out_queue(name, counter);
}

/* Counters of different names may count the same packets. */
static bool declare_largest(struct stat_decl *largest, const struct stat_decl *counter)
{
    *largest = stat_declare(counter->trouble == STAT_DROP ? "other_drops" : "other_errors",
                            STAT_COUNTER, STAT_UNIT_PACKETS);
    largest->instance = DEPARTED;
    largest->dir = counter->dir;
    largest->trouble = counter->trouble;
    largest->remainder = STAT_LARGEST_OF_NAMES;
    largest->meaning = "The most that was counted by any one of the counters that have long been "
                       "gone, and whose names are no longer kept.";
    return remainder_may_take_largest(counter);
}

int remainder_find(const struct stat_layout *layout, const struct stat_decl *counter)
{
    char name[NAME_SIZE];
    struct stat_decl decl;
    int index = declare_sum(&decl, name, counter) ? stat_layout_find(layout, &decl) : STAT_NONE;
    return index == STAT_NONE && declare_largest(&decl, counter) ? stat_layout_find(layout, &decl)
                                                                 : index;
}

int remainder_add(struct stat_layout *layout, const struct stat_decl *counter, size_t *count)
{
    char name[NAME_SIZE];
    struct stat_decl decl;
    bool has_sum = declare_sum(&decl, name, counter);
    if (has_sum && stat_layout_find(layout, &decl) != STAT_NONE)
        return 0;
    size_t room = decl.trouble && decl.queue == STAT_NONE ? 2 * MAX_REMAINDERS : MAX_REMAINDERS;
    if (!(has_sum && *count < room) && !declare_largest(&decl, counter))
        return 0;
    int index = stat_layout_add(layout, &decl);
    *count += index >= 0;
    return index == -ENOMEM ? index : 0;
}
