/* The `sysctl` source: the kernel's settings that bear on packet loss. */
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/kernel/procfs.h"
#include "util/alloc.h"
#include "util/format.h"

#define REREAD_PERIOD (5 * SECOND)
#define OTHERS_PERIOD (30 * SECOND)
#define PREFIX "net.core."

static const struct {
    const char *name;
    enum stat_unit unit;
    const char *meaning;
} settings[] = {
    {PREFIX "rmem_max", STAT_UNIT_BYTES,
     "The most that a program may ask for with SO_RCVBUF; the kernel doubles what it grants."},
    {PREFIX "rmem_default", STAT_UNIT_BYTES,
     "The receive buffer of a socket that asks for none. TCP has a setting of its own."},
    {PREFIX "wmem_max", STAT_UNIT_BYTES,
     "The most that a program may ask for with SO_SNDBUF; the kernel doubles what it grants."},
    {PREFIX "netdev_max_backlog", STAT_UNIT_PACKETS,
     "Packets that may wait in each CPU's backlog before more are dropped."},
    {PREFIX "netdev_budget", STAT_UNIT_PACKETS,
     "Packets that one run of the receive softirq may handle before it yields."},
    {PREFIX "somaxconn", STAT_UNIT_COUNT,
     "The longest accept queue that listen() grants; a listener keeps the limit that it got."},
};

/* Advice names these too. Some hold several numbers, so they are properties and not stats. */
static const char *const others[] = {
    "ip_forward",
    "ipfrag_high_thresh",
    "tcp_max_syn_backlog",
    "tcp_mem",
    "tcp_rmem",
    "tcp_wmem",
    "tcp_syncookies",
    "udp_mem",
    "conf/all/log_martians",
    "conf/all/rp_filter",
};

struct sysctl_source {
    struct source_paths paths;
    struct numbers numbers;
    int64_t due, others_due;
    struct buffer text, properties;
};

static void *sysctl_open(const struct source_paths *paths)
{
    struct sysctl_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void sysctl_close(void *shared)
{
    struct sysctl_source *source = shared;
    buffer_free(&source->text);
    buffer_free(&source->properties);
    free(source);
}

static void replace_all(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text++ = to;
}

static void read_others(struct sysctl_source *source)
{
    buffer_clear(&source->properties);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct short_text path = format_short("sys/net/ipv4/%s", others[i]);
        if (procfs_read(&source->text, source->paths.proc, path.text))
            continue;
        const char *text = buffer_text(&source->text);
        struct short_text value = format_short("%.*s", (int)strcspn(text, "\n"), text);
        replace_all(value.text, '\t', ' ');
        replace_all(path.text, '/', '.');
        properties_add(&source->properties, path.text + strlen("sys."), value.text);
    }
}

static void read_settings(struct sysctl_source *source)
{
    source->numbers = (struct numbers){0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const struct short_text path =
            format_short("sys/net/core/%s", settings[i].name + strlen(PREFIX));
        if (procfs_read(&source->text, source->paths.proc, path.text))
            continue;
        struct span rest = span_of(&source->text);
        struct span word;
        uint64_t value;
        if (span_next_word(&rest, &word) && span_number(word, 10, &value))
            numbers_set(&source->numbers, i, value);
    }
}

static enum source_status sysctl_list(struct source_call *call, struct listing *listing)
{
    struct sysctl_source *source = call->shared;
    int64_t now = clock_monotonic();
    /* A mark often follows a change, and the stretch that it begins must have the new value. */
    if (now >= source->due || call->is_for_mark) {
        source->due = now + REREAD_PERIOD;
        read_settings(source);
    }
    if (now >= source->others_due || call->is_for_mark) {
        source->others_due = now + OTHERS_PERIOD;
        read_others(source);
    }
    call->properties = &source->properties;
    if (!source->numbers.present)
        return source_call_say(call, SOURCE_UNSUPPORTED,
                               "/proc/sys/net/core shows none of them here");
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!numbers_has(&source->numbers, i))
            continue;
        struct stat_decl decl = stat_declare(settings[i].name, STAT_GAUGE, settings[i].unit);
        decl.meaning = settings[i].meaning;
        listing_add(listing, &decl, source->numbers.values[i]);
    }
    return SOURCE_OK;
}

const struct source sysctl_source = {
    .name = "sysctl",
    .summary = "the kernel's limits on socket buffers and queues",
    .scope = SCOPE_NAMESPACE,
    .open = sysctl_open,
    .close = sysctl_close,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = sysctl_list,
};
