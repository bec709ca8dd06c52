#include "import/counter_run.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "import/lines/words.h"
#include "util/alloc.h"
#include "util/text.h"

enum {
    MAX_COUNTERS = 1 << 20,
    MAX_NAME_MIB = 64,
    MOST_NAMES_SEARCHED = 4096,
    MOST_FORM_FIELDS = 4
};

static const char *name_at(const struct counter_run *run, size_t at)
{
    return run->text.data + run->list[at].name;
}

static void add_dump(const struct counter_run *run, struct dumps *dumps, const struct dump *context,
                     size_t first, size_t end)
{
    size_t indent = SIZE_MAX;
    for (size_t at = first; at < end; at++)
        if (strspn(name_at(run, at), " \t") < indent)
            indent = strspn(name_at(run, at), " \t");

    struct dump *dump = APPEND(dumps->list, dumps->count, dumps->capacity);
    *dump = *context;
    dump->values = xcalloc(end - first, sizeof *dump->values);
    dumps->held += sizeof *dump + (end - first) * sizeof *dump->values;
    struct buffer text = {0};
    for (size_t at = first; at < end; at++) {
        buffer_append(&text, name_at(run, at) + indent, strlen(name_at(run, at)) - indent + 1);
        dump->values[at - first] = run->list[at].value;
    }
    dump->names = dumps_share_names(dumps, &text, end - first);
    buffer_free(&text);

    dump->source = SAVED_ETHTOOL;
    dump->place = run->list[first].place;
    dump->order = run->list[first].order;
    dump->date_line = run->list[first].date_line;
    dump->may_be_cut = run->list[end - 1].place.is_unended;
}

/* vmxnet3 repeats its names for each queue, under a row whose value is the queue's number. */
static bool repeats(const struct counter_run *run, size_t earlier, size_t at)
{
    const char *name = name_at(run, at);
    return strcmp(name_at(run, earlier), name) == 0 &&
           (!text_glob("*Queue#", name) || run->list[earlier].value == run->list[at].value);
}

/* With no header to part them, a dump ends where its first name comes round again. */
static bool starts_over(const struct counter_run *run, size_t first, size_t at)
{
    bool is_mere_twin = at == first + 1 && at + 1 < run->count && !repeats(run, at, at + 1);
    return repeats(run, first, at) && !is_mere_twin;
}

/* Such as "Ticket: 12345", with no header or command to say that they are counters. */
static bool is_form(const struct counter_run *run)
{
    for (size_t at = 0; at < run->count; at++)
        if (!isupper((unsigned char)name_at(run, at)[0]) || word_names_trouble(name_at(run, at)) ||
            text_matches("*_*|*rx*|*tx*|*Rx*|*Tx*|*RX*|*TX*|In*|Out*", name_at(run, at)))
            return false;
    return !run->is_one_dump && run->count <= MOST_FORM_FIELDS;
}

void counter_run_end(struct counter_run *run, struct dumps *dumps, const struct dump *context)
{
    if (is_form(run))
        run->count = 0;
    for (size_t first = 0, at = 1; at <= run->count; at++) {
        if (at == run->count || (!run->is_one_dump && starts_over(run, first, at))) {
            add_dump(run, dumps, context, first, at);
            first = at;
        }
    }
    if (run->count)
        run->is_one_dump = false;
    run->count = 0;
    buffer_clear(&run->text);
}

int counter_run_add(struct counter_run *run, const char *name, size_t length,
                    struct run_counter counter, struct error *error)
{
    if (run->count == MAX_COUNTERS)
        return text_fail(error, counter.place, "over %d counters follow with no header or date",
                         MAX_COUNTERS);
    if (run->text.length + length > (size_t)MAX_NAME_MIB << 20)
        return text_fail(error, counter.place, "over %d MiB of names follow with no header or date",
                         MAX_NAME_MIB);
    counter.name = run->text.length;
    *APPEND(run->list, run->count, run->capacity) = counter;
    buffer_append(&run->text, name, length);
    buffer_append(&run->text, "", 1);
    return 0;
}

bool counter_run_has(const struct counter_run *run, const char *name, size_t length)
{
    size_t indent = strspn(name, " \t");
    for (size_t at = 0; at < run->count && at < MOST_NAMES_SEARCHED; at++) {
        const char *other = name_at(run, at) + strspn(name_at(run, at), " \t");
        if (strlen(other) == length - indent && memcmp(other, name + indent, length - indent) == 0)
            return true;
    }
    return false;
}

void counter_run_free(struct counter_run *run)
{
    buffer_free(&run->text);
    free(run->list);
}
