#include "import/dumps/dump.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

enum { RECENT_NAMES = 64, MAX_GAPS_LISTED = 20, SHOWN_PATH_SIZE = 90 };

const struct dump_names *dumps_share_names(struct dumps *dumps, const struct buffer *text,
                                           size_t count)
{
    struct dump_names *names = dumps->names;
    for (int tried = 0; names && tried < RECENT_NAMES; names = names->next, tried++)
        if (names->size == text->length && memcmp(names->text, text->data, text->length) == 0)
            return names;
    dumps->held += sizeof *names + text->length;
    names = xcalloc(1, sizeof *names);
    *names =
        (struct dump_names){dumps->names, xmemdup(text->data, text->length), text->length, count};
    return dumps->names = names;
}

bool names_conflict(const char *a, const char *b)
{
    return a[0] && b[0] && strcmp(a, b) != 0;
}

struct link_facts *dumps_link_facts(struct dumps *dumps, const char *host, const char *name)
{
    for (struct link_facts *at = dumps->facts; at && at < dumps->facts + dumps->fact_count; at++)
        if (strcmp(at->name, name) == 0 && !names_conflict(at->host, host))
            return at;
    /* So many are refused later. */
    dumps->fact_count -= dumps->fact_count > MAX_DEVICES;
    struct link_facts *facts = APPEND(dumps->facts, dumps->fact_count, dumps->fact_capacity);
    *facts = (struct link_facts){0};
    text_copy(facts->host, sizeof facts->host, host);
    text_copy(facts->name, sizeof facts->name, name);
    return facts;
}

void dumps_add_gap(struct dumps *dumps, struct text_place place, const char *why)
{
    bool goes_on =
        place.line && place.file == dumps->last_gap.file && place.line - dumps->last_gap.line <= 1;
    dumps->last_gap = place;
    if (goes_on || dumps->gaps.count > MAX_GAPS_LISTED)
        return;
    char path[SHOWN_PATH_SIZE];
    text_copy_ends(path, sizeof path, place.file);
    event_add(&dumps->gaps, EVENT_REPLAY, NULL, "%s%s %s%s", path,
              place.line ? format_short(":%zu", place.line).text : "", why,
              dumps->gaps.count == MAX_GAPS_LISTED ? ", and any more such text is not listed" : "")
        ->is_gap = true;
}

void dumps_free(struct dumps *dumps)
{
    for (size_t i = 0; i < dumps->count; i++)
        free(dumps->list[i].values);
    for (size_t i = 0; i < dumps->tool_count; i++)
        free(dumps->of_tools[i].values);
    for (size_t i = 0; i < dumps->path_count; i++)
        free(dumps->paths[i]);
    while (dumps->names) {
        struct dump_names *names = dumps->names;
        dumps->names = names->next;
        free(names->text);
        free(names);
    }
    free(dumps->list);
    free(dumps->of_tools);
    free(dumps->infos);
    free(dumps->facts);
    free(dumps->paths);
    event_list_free(&dumps->gaps);
    *dumps = (struct dumps){0};
}
