#include "options/table.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "marks/mark_store.h"
#include "output/formats.h"
#include "util/alloc.h"
#include "util/text.h"

static int take_period(int64_t *period, const char *text, struct error *error)
{
    if (!parse_duration(text, period))
        return FAIL(error, "'%s' is no time such as 2, 0.5, 250ms or 5m", text);
    if (*period < SHORTEST_INTERVAL || *period > LONGEST_INTERVAL)
        return FAIL(error, "'%s' is not between %s and %s", text,
                    format_duration(SHORTEST_INTERVAL).text,
                    format_duration(LONGEST_INTERVAL).text);
    return 0;
}

static int take_interval(struct options *options, const char *text, struct error *error)
{
    options->interval_was_given = true;
    return take_period(&options->interval, text, error);
}

static int take_sample(struct options *options, const char *text, struct error *error)
{
    return take_period(&options->sample, text, error);
}

int options_parse_burst(const char *text, double *threshold, struct error *error)
{
    long double rate = 0;
    if (strcmp(text, "auto") != 0 && (!parse_si(text, &rate) || rate < 1 || rate > 1e12L))
        return FAIL(error, "'%.64s' is neither auto nor packets a second, such as 50k", text);
    *threshold = (double)rate;
    return 0;
}

static int take_burst(struct options *options, const char *text, struct error *error)
{
    return options_parse_burst(text, &options->burst_threshold, error);
}

static int take_count(struct options *options, const char *text, struct error *error)
{
    char *end;
    errno = 0;
    options->count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)text[0]) || *end || errno || options->count == 0)
        return FAIL(error, "'%s' is not a whole number above 0", text);
    return 0;
}

static int take_format(struct options *options, const char *text, struct error *error)
{
    options->format = report_format_named(text, error);
    return options->format ? 0 : -1;
}

static bool source_exists(const char *glob)
{
    for (size_t i = 0; source_registry[i]; i++)
        if (text_glob(glob, source_registry[i]->name))
            return true;
    return false;
}

struct filter *options_parse_filter(const char *text, const struct named_filters *named,
                                    struct error *error)
{
    struct filter *filter = filter_parse_with(text, named, error);
    const char *unknown = filter ? filter_unknown_source(filter, source_exists) : NULL;
    if (!unknown)
        return filter;
    error_set(error, "no source '%s'", unknown);
    filter_free(filter);
    return NULL;
}

/* Words must all match, so a second filter simply adds its words. */
static int extend_filter(const struct options *options, struct filter **filter, const char *text,
                         struct error *error)
{
    struct buffer all = {0};
    buffer_printf(&all, "%s%s%s", filter_text(*filter), *filter ? " " : "", text);
    filter_free(*filter);
    *filter = options_parse_filter(buffer_text(&all), &options->named_filters, error);
    buffer_free(&all);
    return *filter ? 0 : -1;
}

static int take_filter(struct options *options, const char *text, struct error *error)
{
    return extend_filter(options, &options->filter, text, error);
}

/* A second one would be taken to mean "or", and an empty one would match everything. */
static int take_fail_if(struct options *options, const char *text, struct error *error)
{
    if (options->fail_if)
        return FAIL(error, "give one filter; commas separate a field's alternatives");
    if (!text[strspn(text, " \t")])
        return FAIL(error, "the filter is empty");
    return extend_filter(options, &options->fail_if, text, error);
}

static int take_loss_limit(struct options *options, const char *text, struct error *error)
{
    if (options->loss_limit.text)
        return FAIL(error, "give one limit");
    return loss_limit_parse(text, &options->loss_limit, error);
}

static int take_sort(struct options *options, const char *text, struct error *error)
{
    return sort_parse(text, &options->order, error);
}

static int choose_source(const struct source **chosen, const char *name, size_t length,
                         struct error *error)
{
    struct buffer known = {0};
    bool found = false;
    for (size_t i = 0; source_registry[i]; i++) {
        const char *candidate = source_registry[i]->name;
        if (source_registry[i]->summary)
            buffer_printf(&known, "%s%s", i ? ", " : "", candidate);
        if (strlen(candidate) == length && strncmp(candidate, name, length) == 0) {
            chosen[i] = source_registry[i];
            found = true;
        }
    }
    if (!found)
        error_set(error, "no source '%.*s' (there are %s)", (int)length, name, buffer_text(&known));
    buffer_free(&known);
    return found ? 0 : -1;
}

static int choose_sources(const struct source **chosen, const char *text, struct error *error)
{
    do {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        if (choose_source(chosen, text, length, error))
            return -1;
        text += length;
    } while (*text++);
    return 0;
}

static int take_sources(struct options *options, const char *text, struct error *error)
{
    return choose_sources(options->sources, text, error);
}

static int take_fast_sources(struct options *options, const char *text, struct error *error)
{
    return choose_sources(options->fast_sources, text, error);
}

static int take_log(struct options *options, const char *text, struct error *error)
{
    *APPEND(options->logs, options->log_count, options->log_capacity) = text;
    options->records_to_stdout |= strcmp(text, "-") == 0;
    options->quiet |= options->records_to_stdout;
    return report_format_of_file(text, error) ? 0 : -1;
}

static int take_log_limit(struct options *options, const char *text, struct error *error)
{
    long double bytes;
    if (!parse_si(text, &bytes) || bytes < 1e4L || bytes > 1e18L)
        return FAIL(error, "'%s' is no size of 10k or more, such as 500M or 2G", text);
    options->log_limit = (uint64_t)bytes;
    return 0;
}

static int take_from(struct options *options, const char *text, struct error *error)
{
    return time_spec_parse_or_mark(text, &options->from, error);
}

static int take_to(struct options *options, const char *text, struct error *error)
{
    return time_spec_parse_or_mark(text, &options->to, error);
}

static int take_pair(struct options *options, const char *text, struct error *error)
{
    *APPEND(options->pairs, options->pair_count, options->pair_capacity) = text;
    return strchr(text, '=') ? 0 : FAIL(error, "give two devices as OLD=NEW");
}

static int take_speed(struct options *options, const char *text, struct error *error)
{
    long double bits;
    if (!parse_si(text, &bits) || bits < 1e6L || bits > 1e15L || fmodl(bits, 1e6L) != 0)
        return FAIL(error, "'%s' is not whole megabits a second, such as 100M or 2.5G", text);
    options->speed_mbit = (uint32_t)(bits / 1e6L);
    return 0;
}

static int take_netns(struct options *options, const char *text, struct error *error)
{
    *APPEND(options->namespaces, options->namespace_count, options->namespace_capacity) = text;
    return text[0] ? 0 : FAIL(error, "give a name, a PID or a path");
}

static int take_driver(struct options *options, const char *text, struct error *error)
{
    options->driver = text;
    if (!text[0] || strlen(text) >= DEVICE_WORD_SIZE)
        return FAIL(error, "'%.64s' is no driver's name as `ethtool -i` prints it", text);
    return 0;
}

static int take_grouping(struct options *options, const char *text, struct error *error)
{
    options->tree = true;
    for (options->grouping = GROUP_BY_DRIVER; options->grouping < GROUPING_COUNT;
         options->grouping++)
        if (strcmp(text, tree_grouping_name(options->grouping)) == 0)
            return 0;
    return FAIL(error, "'%s' is neither driver nor type", text);
}

static int take_config(struct options *options, const char *text, struct error *error)
{
    options->config = text;
    return text[0] && strcmp(text, "-") != 0 ? 0 : FAIL(error, "give the path of a file");
}

static int take_mark_name(const char **name, const char *text, struct error *error)
{
    if (*name)
        return FAIL(error, "give one name");
    *name = text;
    return mark_check_name(text, error);
}

static int take_mark(struct options *options, const char *text, struct error *error)
{
    return take_mark_name(&options->mark, text, error);
}

static int take_unmark(struct options *options, const char *text, struct error *error)
{
    return take_mark_name(&options->unmark, text, error);
}

static int take_since(struct options *options, const char *text, struct error *error)
{
    if (options->since || (strcmp(text, BOOT_MARK) != 0 && strcmp(text, START_MARK) != 0))
        return take_mark_name(&options->since, text, error);
    options->since = text;
    return 0;
}

#define SWITCH(field) NULL, NULL, offsetof(struct options, field), VALUE_NONE
#define VALUE(argument, kind, take) argument, take, 0, kind

/* A new option needs a row here and an entry in the manual page. */
const struct option_spec option_specs[] = {
    {'i', "interval", VALUE("T", VALUE_TIME, take_interval), FLAG_OR_FILE,
     "time between reports: 2, 250ms, 5m (default 1s)"},
    {'s', "sample", VALUE("T", VALUE_TIME, take_sample), FLAG_OR_FILE,
     "read link, shm and pci this often, for bursts: 1ms"},
    {0, "sample-sources", VALUE("A,B", VALUE_SOURCES, take_fast_sources), FLAG_OR_FILE,
     "sample these sources too, for bursts by queue"},
    {0, "burst", VALUE("RATE", VALUE_TEXT, take_burst), FLAG_OR_FILE,
     "a burst is more packets a second than this, or auto"},
    {'n', "count", VALUE("N", VALUE_TEXT, take_count), FLAG_ONLY, "stop after N reports"},
    {'o', "output", VALUE("FORMAT", VALUE_FORMAT, take_format), FLAG_ONLY,
     "text, json, csv, prometheus, raw, markdown or html"},
    {'a', "all", SWITCH(all), FLAG_OR_VIEW, "also show stats unchanged since the baseline"},
    {'l', "list", SWITCH(list), FLAG_ONLY, "list every stat with its meaning, and exit"},
    {0, "summary", SWITCH(summary), FLAG_ONLY, "print one report, from the baseline to the end"},
    {0, "mark", VALUE("NAME", VALUE_MARK, take_mark), FLAG_ONLY, "save a baseline, and exit"},
    {0, "since", VALUE("NAME", VALUE_MARK, take_since), FLAG_ONLY,
     "count from a saved baseline, or from boot"},
    {0, "marks", SWITCH(marks), FLAG_ONLY, "list the saved baselines"},
    {0, "unmark", VALUE("NAME", VALUE_MARK, take_unmark), FLAG_ONLY, "remove a saved baseline"},
    {0, "tree", SWITCH(tree), FLAG_OR_VIEW, "report devices as a tree, with a total"},
    {0, "group", VALUE("BY", VALUE_GROUPING, take_grouping), FLAG_OR_VIEW,
     "the same, grouped by driver or type"},
    {'f', "filter", VALUE("EXPR", VALUE_FILTER, take_filter), FLAG_OR_VIEW,
     "show only the stats that match"},
    {0, "reasons", SWITCH(reasons), FLAG_OR_FILE, "ask the kernel why it drops, and which flows"},
    {0, "fail-on-loss", VALUE("LIMIT", VALUE_TEXT, take_loss_limit), FLAG_OR_NAMED_FILE,
     "exit 3 above this count or % lost; 4 if unsure"},
    {0, "strict", SWITCH(strict), FLAG_OR_NAMED_FILE,
     "count drops that may be intended as lost too"},
    {0, "fail-if", VALUE("EXPR", VALUE_FILTER, take_fail_if), FLAG_ONLY,
     "exit 3 if any stat matches this filter; 4 if unsure"},
    {0, "sort", VALUE("KEY", VALUE_SORT_KEY, take_sort), FLAG_OR_VIEW,
     "source, device, name, queue, value, delta, rate, peak"},
    {0, "sources", VALUE("A,B", VALUE_SOURCES, take_sources), FLAG_OR_FILE,
     "read only these sources"},
    {'w', "log", VALUE("FILE", VALUE_FILE, take_log), FLAG_ONLY,
     "also write FILE: .csv, .jsonl, .html, .nicstat, ..."},
    {0, "log-limit", VALUE("SIZE", VALUE_TEXT, take_log_limit), FLAG_ONLY,
     "delete a log's oldest files beyond this size in all"},
    {'q', "quiet", SWITCH(quiet), FLAG_ONLY, "no screen and no reports, only logs"},
    {0, "wire", SWITCH(wire), FLAG_OR_VIEW, "show rates on the wire, with Ethernet's overhead"},
    {0, "speed", VALUE("BITS", VALUE_TEXT, take_speed), FLAG_ONLY,
     "the links' true speed, such as 100M or 25G"},
    {'N', "netns", VALUE("NS", VALUE_NETNS, take_netns), FLAG_ONLY,
     "watch a namespace or container: name, glob, PID, path"},
    {'A', "all-netns", SWITCH(all_namespaces), FLAG_ONLY,
     "watch every namespace, container and pod"},
    {'r', "replay", SWITCH(replay), FLAG_ONLY,
     "open recordings, pasted output or sosreports; - is stdin"},
    {0, "from", VALUE("TIME", VALUE_TEXT, take_from), FLAG_ONLY,
     "replay from this time: 03:10, a date, +10m, a mark"},
    {0, "to", VALUE("TIME", VALUE_TEXT, take_to), FLAG_ONLY, "replay up to this time"},
    {0, "compare", SWITCH(compare), FLAG_ONLY, "compare two recordings, BEFORE and AFTER"},
    {0, "pair", VALUE("OLD=NEW", VALUE_TEXT, take_pair), FLAG_ONLY,
     "compare the device OLD with the device NEW"},
    {0, "driver", VALUE("NAME", VALUE_TEXT, take_driver), FLAG_ONLY,
     "the driver that pasted output came from"},
    {0, "optics", SWITCH(optics), FLAG_OR_FILE,
     "read transceivers too; slow, and needs CAP_NET_ADMIN"},
    {0, "take-counts", SWITCH(take_counts), FLAG_ONLY,
     "let pci: read, which clears a NIC's registers"},
    {0, "profile", SWITCH(profile), FLAG_ONLY, "report this program's own cost"},
    {0, "config", VALUE("FILE", VALUE_FILE, take_config), FLAG_ONLY,
     "take settings from FILE, whatever the output"},
    {0, "no-config", SWITCH(no_config), FLAG_ONLY, "read no settings file"},
    {'h', "help", SWITCH(help), FLAG_ONLY, "show this help"},
    {'V', "version", SWITCH(version), FLAG_ONLY, "show the version"},
};

const size_t option_spec_count = COUNT_OF(option_specs);

const struct option_spec *option_with_letter(int letter)
{
    for (size_t i = 0; letter && i < option_spec_count; i++)
        if (option_specs[i].letter == letter)
            return &option_specs[i];
    return NULL;
}

const struct option_spec *option_named(const char *name)
{
    for (size_t i = 0; i < option_spec_count; i++)
        if (strcmp(name, option_specs[i].name) == 0)
            return &option_specs[i];
    return NULL;
}

int option_take(struct options *options, const struct option_spec *spec, const char *text,
                struct error *error)
{
    if (spec->take)
        return spec->take(options, text, error);
    *((bool *)options + spec->switch_offset) = true;
    return 0;
}

static size_t count_sources(void)
{
    size_t count = 0;
    while (source_registry[count])
        count++;
    return count;
}

void options_init(struct options *options)
{
    *options = (struct options){.interval = DEFAULT_INTERVAL};
    options->sources = xcalloc(count_sources() + 1, sizeof(struct source *));
    options->fast_sources = xcalloc(count_sources() + 1, sizeof(struct source *));
    options->has_flag = xcalloc(option_spec_count, sizeof *options->has_flag);
}

bool options_has_flag(const struct options *options, const char *name)
{
    const struct option_spec *spec = option_named(name);
    return spec && options->has_flag && options->has_flag[spec - option_specs];
}

bool options_takes_from_screen(const char *name)
{
    const struct option_spec *spec = option_named(name);
    return spec && spec->place == FLAG_OR_FILE;
}
