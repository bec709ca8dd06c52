#include "options/complete.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "marks/mark_store.h"
#include "options/table.h"
#include "output/formats.h"
#include "sources/dpdk/dpdk_find.h"
#include "sources/kernel/namespace.h"
#include "sources/links/link_list.h"
#include "util/alloc.h"
#include "util/text.h"

struct request {
    const char *word;
    size_t kept; /* how much of the word comes before the part being completed */
    const struct option_spec *awaited;
    const char *netns, *config;
    bool replay, no_config;
};

static void offer(const struct request *request, const char *text, const char *description)
{
    const char *typed = request->word + request->kept;
    struct buffer escaped = {0};
    text_append_escaped(&escaped, text, TEXT_UTF8);
    /* A name with a control character would reach the terminal as it is. */
    if (strncmp(text, typed, strlen(typed)) == 0 && strcmp(text, buffer_text(&escaped)) == 0)
        printf("%.*s%s\t%s\n", (int)request->kept, request->word, text, description);
    buffer_free(&escaped);
}

static void keep_through_last(struct request *request, const char *separators)
{
    for (size_t at = request->kept; request->word[at]; at++)
        if (strchr(separators, request->word[at]))
            request->kept = at + 1;
}

static bool keep_prefix(struct request *request, const char *prefix)
{
    bool has_it = strncmp(request->word + request->kept, prefix, strlen(prefix)) == 0;
    request->kept += has_it ? strlen(prefix) : 0;
    return has_it;
}

static void offer_directory(const struct request *request, const char *path)
{
    DIR *directory = opendir(path);
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            offer(request, entry->d_name, "");
    if (directory)
        closedir(directory);
}

static void offer_interfaces(struct request *request)
{
    struct error unused;
    int left = request->netns ? namespace_enter(request->netns, &unused) : -1;
    if (left >= 0)
        close(left);
    else if (request->netns)
        return;
    struct buffer names = {0};
    link_list_names(&names);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1)
        offer(request, names.data + at, "interface");
    buffer_free(&names);
}

static void offer_times(struct request *request)
{
    static const char *const times[] = {"1ms", "10ms", "100ms", "250ms", "1s", "5s", "1m"};
    for (size_t i = 0; i < COUNT_OF(times); i++)
        offer(request, times[i], "");
}

static void offer_formats(struct request *request)
{
    for (size_t i = 0; report_format_at(i); i++)
        offer(request, report_format_at(i)->name, "");
}

static void offer_sort_keys(struct request *request)
{
    size_t start = request->kept;
    keep_through_last(request, ":");
    for (size_t key = 0; request->kept == start && sort_key_name(key); key++)
        offer(request, sort_key_name(key), "");
    if (request->kept == start)
        return;
    offer(request, "asc", "");
    offer(request, "desc", "");
}

static void offer_groupings(struct request *request)
{
    for (enum tree_grouping by = GROUP_BY_DRIVER; by < GROUPING_COUNT; by++)
        offer(request, tree_grouping_name(by), "");
}

static void offer_sources(struct request *request)
{
    keep_through_last(request, ",");
    for (const struct source *const *source = source_registry; *source; source++)
        if ((*source)->summary)
            offer(request, (*source)->name, (*source)->summary);
}

static void offer_namespaces(struct request *request)
{
    offer_directory(request, NAMED_NAMESPACES);
}

static void offer_marks(struct request *request)
{
    struct mark_names names = {0};
    struct error unused;
    (void)mark_store_list(&names, &unused);
    for (size_t i = 0; i < names.count; i++)
        offer(request, names.list[i], "");
    free(names.list);
    if (strcmp(request->awaited->name, "since") == 0)
        offer(request, BOOT_MARK, "totals");
}

static void offer_named_filters(const struct request *request)
{
    char *usual = settings_usual_path();
    const char *path = request->config ? request->config : usual;
    struct settings settings = {0};
    struct error unused;
    if (path && !request->no_config)
        (void)settings_read_regular(&settings, path, &unused);
    for (size_t i = 0; i < settings.count; i++)
        if (settings.entries[i].section == SECTION_FILTERS)
            offer(request, settings.entries[i].name, "");
    settings_free(&settings);
    free(usual);
}

static void offer_field_values(struct request *request, size_t field)
{
    keep_through_last(request, ",");
    for (const char *const *value = filter_field_values(field); *value; value++)
        offer(request, *value, "");
    if (strcmp(filter_field_name(field), "dev") == 0)
        offer_interfaces(request);
    else if (strcmp(filter_field_name(field), "source") == 0)
        offer_sources(request);
    else if (strcmp(filter_field_name(field), NAMED_FILTER_FIELD) == 0)
        offer_named_filters(request);
}

static void offer_filter_words(struct request *request)
{
    keep_through_last(request, " !");
    for (size_t field = 0; filter_field_name(field); field++) {
        struct short_text prefix = format_short("%s:", filter_field_name(field));
        if (keep_prefix(request, prefix.text)) {
            offer_field_values(request, field);
            return;
        }
        offer(request, prefix.text, "");
    }
}

static void complete_value(struct request *request, enum value_kind kind)
{
    static void (*const offers[])(struct request *) = {
        [VALUE_TIME] = offer_times,         [VALUE_FILTER] = offer_filter_words,
        [VALUE_FORMAT] = offer_formats,     [VALUE_SORT_KEY] = offer_sort_keys,
        [VALUE_GROUPING] = offer_groupings, [VALUE_SOURCES] = offer_sources,
        [VALUE_NETNS] = offer_namespaces,   [VALUE_MARK] = offer_marks,
    };
    if (kind == VALUE_FILE || (kind == VALUE_NETNS && strchr(request->word, '/'))) {
        printf("files %zu\n", request->kept);
        return;
    }
    puts("words");
    if (kind < COUNT_OF(offers) && offers[kind])
        offers[kind](request);
}

static void complete_option(const struct request *request)
{
    puts("words");
    /* They would double the list, so they wait to be asked for. */
    bool with_negations = strncmp(request->word, "--n", 3) == 0;
    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        offer(request, format_short("--%s", spec->name).text, spec->help);
        if (with_negations && spec->place != FLAG_ONLY)
            offer(request, format_short("--no-%s", spec->name).text, "set that default aside");
    }
}

static void offer_dpdk_prefixes(const struct request *request)
{
    struct dpdk_search search = {0};
    dpdk_search_run(&search, "");
    for (size_t i = 0; i < search.count; i++)
        offer(request, search.sockets[i].label, "");
    dpdk_search_free(&search);
}

static void complete_target(struct request *request)
{
    if (request->replay || keep_prefix(request, "shm:")) {
        complete_value(request, VALUE_FILE);
        return;
    }
    puts("words");
    if (keep_prefix(request, "dpdk:")) {
        offer_dpdk_prefixes(request);
    } else if (keep_prefix(request, "pci:")) {
        offer_directory(request, "/sys/bus/pci/devices");
    } else {
        offer_interfaces(request);
        for (const struct source *const *source = source_registry; *source; source++)
            if ((*source)->needs_target)
                offer(request, format_short("%s:", (*source)->name).text, (*source)->summary);
    }
}

static void note_option(struct request *request, const struct option_spec *spec, const char *value)
{
    request->awaited = spec->take && !value ? spec : NULL;
    request->replay |= strcmp(spec->name, "replay") == 0 || strcmp(spec->name, "compare") == 0;
    request->no_config |= strcmp(spec->name, "no-config") == 0;
    if (spec->kind == VALUE_NETNS)
        request->netns = value;
    if (strcmp(spec->name, "config") == 0)
        request->config = value;
}

static const struct option_spec *long_option_in(const char *word)
{
    if (strncmp(word, "--", 2) != 0)
        return NULL;
    return option_named(format_short("%.*s", (int)strcspn(word + 2, "="), word + 2).text);
}

/* Unlike the command line's reader, it passes over mistakes. */
static void note_word(struct request *request, const char *word)
{
    const struct option_spec *spec = long_option_in(word);
    if (request->awaited) {
        note_option(request, request->awaited, word);
    } else if (spec) {
        note_option(request, spec, strchr(word, '=') ? strchr(word, '=') + 1 : NULL);
    } else if (word[0] == '-') {
        while ((spec = option_with_letter(*++word))) {
            note_option(request, spec, word[1] ? word + 1 : NULL);
            if (spec->take)
                break;
        }
    }
}

int complete(int count, char **words)
{
    struct request request = {.word = count ? words[count - 1] : ""};
    for (int i = 0; i < count - 1; i++) {
        if (!request.awaited && strcmp(words[i], "--") == 0)
            return printf("command %d\n", i + 1) < 0;
        note_word(&request, words[i]);
    }
    const struct option_spec *joined =
        strchr(request.word, '=') ? long_option_in(request.word) : NULL;
    if (joined && !request.awaited) {
        request.awaited = joined;
        request.kept = strcspn(request.word, "=") + 1;
    }
    if (request.awaited) {
        complete_value(&request, request.awaited->kind);
    } else if (request.word[0] == '-') {
        complete_option(&request);
    } else {
        complete_target(&request);
    }
    return fflush(stdout) != 0;
}
