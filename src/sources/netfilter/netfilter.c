/* The `netfilter` source: what connection tracking and the queues to userspace have dropped. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/listing.h"
#include "sources/kernel/polled_file.h"
#include "sources/kernel/procfs.h"
#include "sources/netfilter/hold_off.h"
#include "util/alloc.h"
#include "util/format.h"

#define CONNTRACK_FILE "net/stat/nf_conntrack"
#define QUEUE_FILE "net/netfilter/nfnetlink_queue"
#define SETTINGS_PERIOD (5 * SECOND)

enum { DROP, INSERT_FAILED, EARLY_DROP, INVALID, COUNT, MAX, QUEUE_DROPPED, WAITING, SERVICES };
enum { CPU_COUNTERS = COUNT, MAX_COLUMNS = 32 };

static const char *const columns[] = {"drop", "insert_failed", "early_drop", "invalid", "entries"};

static const struct field fields[] = {
    [DROP] = {"conntrack_drop", STAT_NO_DIR, STAT_UNIT_PACKETS, STAT_DROP,
              .meaning = "Packets that connection tracking dropped, mostly for a full table or a "
                         "clash with another entry. Real loss."},
    [INSERT_FAILED] = {"conntrack_insert_failed", STAT_NO_DIR, STAT_UNIT_PACKETS, STAT_DROP,
                       .meaning = "New connections that could not be entered, as when NAT has no "
                                  "free port. Real loss, and mostly in conntrack_drop too."},
    [EARLY_DROP] = {"conntrack_early_drop", STAT_NO_DIR, STAT_UNIT_EVENTS,
                    .meaning = "Entries evicted from a full table to make room. No packet is "
                               "lost, but it warns that the table is too small."},
    [INVALID] = {"conntrack_invalid", STAT_NO_DIR, STAT_UNIT_PACKETS,
                 .meaning = "Packets that fitted no connection. They pass, unless a firewall rule "
                            "drops them."},
    [COUNT] = {"conntrack_count", .kind = STAT_GAUGE,
               .meaning = "Connections tracked now. Worry if it nears conntrack_max."},
    [MAX] = {"conntrack_max", .kind = STAT_GAUGE,
             .meaning = "The most connections that are tracked: net.netfilter.nf_conntrack_max."},
    [QUEUE_DROPPED] = {"nfqueue_dropped", STAT_NO_DIR, STAT_UNIT_PACKETS, STAT_DROP,
                       .meaning = "Packets dropped because a netfilter queue, or the socket of "
                                  "the program that reads it, was full. Real loss."},
    [WAITING] = {"nfqueue_waiting", STAT_NO_DIR, STAT_UNIT_PACKETS, .kind = STAT_GAUGE,
                 .meaning = "Packets in netfilter queues that wait for a program's verdict. Worry "
                            "if it stays high."},
    [SERVICES] = {"ipvs_services", .kind = STAT_GAUGE,
                  .meaning = "Virtual services of IPVS, whose packets leave IP's usual path."},
};

/* The columns of QUEUE_FILE. */
enum { NUMBER, READER, LENGTH, QUEUE_FULL = 5, SOCKET_FULL, LAST_PACKET_ID, QUEUE_COLUMNS };

struct queue {
    uint32_t columns[QUEUE_COLUMNS];
    bool is_dropping, is_still_bound;
};

struct queues {
    struct queue *list;
    size_t count, capacity;
};

struct netfilter_source {
    struct source_paths paths;
    struct polled_file conntrack_file, queue_file;
    struct buffer text, properties;
    uint32_t (*cpus)[CPU_COUNTERS];
    size_t cpu_count, cpu_capacity;
    struct queues queues, earlier_queues;
    struct numbers numbers; /* a counter keeps its total while it is absent */
    int conntrack_error, queue_error;
    int64_t settings_due;
    bool is_read; /* in this round */
};

static void *netfilter_open(const struct source_paths *paths)
{
    struct netfilter_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void netfilter_close(void *shared)
{
    struct netfilter_source *source = shared;
    polled_file_close(&source->conntrack_file);
    polled_file_close(&source->queue_file);
    buffer_free(&source->text);
    buffer_free(&source->properties);
    free(source->cpus);
    free(source->queues.list);
    free(source->earlier_queues.list);
    free(source);
}

static void add_growth(struct netfilter_source *source, size_t at, uint64_t growth)
{
    numbers_set(&source->numbers, at, source->numbers.values[at] + growth);
}

static int read_setting(struct netfilter_source *source, size_t at, const char *path)
{
    int result = procfs_read(&source->text, source->paths.proc, path);
    struct span rest = span_of(&source->text);
    struct span word;
    uint64_t value;
    if (span_next_word(&rest, &word) && span_number(word, 10, &value))
        numbers_set(&source->numbers, at, value);
    return result;
}

static size_t split(struct span line, struct span words[MAX_COLUMNS])
{
    size_t count = 0;
    while (count < MAX_COLUMNS && span_next_word(&line, &words[count]))
        count++;
    return count;
}

/* There is a row for each possible CPU, so the rows keep their places. */
static int parse_conntrack(struct netfilter_source *source)
{
    struct span rest = span_of(&source->text);
    struct span line;
    struct span words[MAX_COLUMNS];
    size_t places[COUNT_OF(columns)] = {0};
    size_t width = span_next_line(&rest, &line) ? split(line, words) : 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        while (places[i] < width && !span_is(words[places[i]], columns[i]))
            places[i]++;
        if (places[i] == width)
            return -EBADMSG;
    }
    for (size_t cpu = 0; span_next_line(&rest, &line); cpu++) {
        if (split(line, words) != width)
            return -EBADMSG;
        if (cpu == source->cpu_count)
            (void)APPEND(source->cpus, source->cpu_count, source->cpu_capacity);
        uint64_t values[COUNT_OF(columns)];
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            if (!span_number(words[places[i]], 16, &values[i]))
                return -EBADMSG;
        for (size_t i = 0; i < CPU_COUNTERS; i++) {
            add_growth(source, i, (uint32_t)(values[i] - source->cpus[cpu][i]));
            source->cpus[cpu][i] = (uint32_t)values[i];
        }
        numbers_set(&source->numbers, COUNT, values[COUNT]);
    }
    return 0;
}

/* An open file fails once its module is unloaded, and any that replaces it counts from zero. */
static int read_module_file(struct netfilter_source *source, struct polled_file *file,
                            const char *path, size_t *known_rows)
{
    bool was_open = file->is_open;
    int result = polled_file_read(file, &source->text, source->paths.proc, path);
    if (was_open && (result == -EIO || result == -EINVAL)) {
        *known_rows = 0;
        result = polled_file_read(file, &source->text, source->paths.proc, path);
    }
    return result;
}

static int read_conntrack(struct netfilter_source *source)
{
    int result =
        read_module_file(source, &source->conntrack_file, CONNTRACK_FILE, &source->cpu_count);
    if (result != -ENOENT)
        return result ? result : parse_conntrack(source);
    /* A kernel may track connections and yet lack that file. */
    if (read_setting(source, COUNT, "sys/net/netfilter/nf_conntrack_count") != -ENOENT)
        return -ENOENT;
    source->cpu_count = 0;
    for (size_t i = 0; i < CPU_COUNTERS; i++)
        add_growth(source, i, 0);
    numbers_set(&source->numbers, COUNT, 0);
    return 0;
}

/* A queue that was made again has another reader, or numbers that went back. */
static bool continues(const struct queue *queue, const struct queue *earlier)
{
    for (size_t i = QUEUE_FULL; i <= LAST_PACKET_ID; i++)
        if (queue->columns[i] - earlier->columns[i] > INT32_MAX)
            return false;
    return queue->columns[READER] == earlier->columns[READER];
}

static void count_queue(struct netfilter_source *source, size_t at)
{
    struct queue *queue = &source->queues.list[at];
    struct queue *earlier = &(struct queue){0};
    const struct queues *known = &source->earlier_queues;
    for (size_t i = 0; i < known->count; i++) {
        struct queue *other = &known->list[(at + i) % known->count];
        if (other->columns[NUMBER] == queue->columns[NUMBER]) {
            earlier = continues(queue, other) ? other : earlier;
            break;
        }
    }
    earlier->is_still_bound = true;
    uint64_t growth = 0;
    for (size_t i = QUEUE_FULL; i <= SOCKET_FULL; i++)
        growth += queue->columns[i] - earlier->columns[i];
    add_growth(source, QUEUE_DROPPED, growth);
    add_growth(source, WAITING, queue->columns[LENGTH]);
    queue->is_dropping = growth > 0;
    if (queue->is_dropping) {
        buffer_clear(&source->properties);
        properties_add(&source->properties, "nfqueue",
                       format_short("queue %u", queue->columns[NUMBER]).text);
    }
}

static int parse_queues(struct span rest, struct queues *queues)
{
    queues->count = 0;
    for (struct span line; span_next_line(&rest, &line);) {
        struct queue *queue = APPEND(queues->list, queues->count, queues->capacity);
        for (size_t i = 0; i < QUEUE_COLUMNS; i++) {
            struct span word;
            uint64_t value;
            if (!span_next_word(&line, &word) || !span_number(word, 10, &value))
                return -EBADMSG;
            queue->columns[i] = (uint32_t)value;
        }
    }
    return 0;
}

static int read_queues(struct netfilter_source *source, struct source_call *call)
{
    int result = read_module_file(source, &source->queue_file, QUEUE_FILE, &source->queues.count);
    if (result == 0 || result == -ENOENT)
        result = parse_queues(span_of(&source->text), &source->earlier_queues);
    if (result)
        return result;
    const struct queues earlier = source->queues;
    source->queues = source->earlier_queues;
    source->earlier_queues = earlier;
    add_growth(source, QUEUE_DROPPED, 0);
    numbers_set(&source->numbers, WAITING, 0);
    for (size_t i = 0; i < source->queues.count; i++)
        count_queue(source, i);
    /* Unbinding a queue drops what waits in it, and takes its last counts away. */
    for (const struct queue *queue = earlier.list; queue && queue < earlier.list + earlier.count;
         queue++)
        call->may_be_short |=
            !queue->is_still_bound && (queue->is_dropping || queue->columns[LENGTH]);
    return 0;
}

/* Two headings and each service begin at the margin. Real servers are indented. */
static void read_services(struct netfilter_source *source)
{
    struct buffer text = {0};
    int result = procfs_read(&text, source->paths.proc, "net/ip_vs");
    uint64_t count = 0;
    for (struct span line, rest = span_of(&text); span_next_line(&rest, &line);)
        count += line.length && line.start[0] != ' ';
    if (result == 0 || result == -ENOENT)
        numbers_set(&source->numbers, SERVICES, count > 2 ? count - 2 : 0);
    buffer_free(&text);
}

static void read_all(struct netfilter_source *source, struct source_call *call)
{
    source->numbers.present &= 1U << MAX | 1U << SERVICES;
    source->conntrack_error = -read_conntrack(source);
    source->queue_error = -read_queues(source, call);
    int64_t now = clock_monotonic();
    if (now < source->settings_due && !call->is_for_mark)
        return;
    int64_t begun = clock_thread();
    source->numbers.present &= ~(uint64_t)(1U << MAX | 1U << SERVICES);
    (void)read_setting(source, MAX, "sys/net/netfilter/nf_conntrack_max");
    read_services(source);
    source->settings_due = hold_off_until(begun) + SETTINGS_PERIOD;
}

static void netfilter_prepare(void *shared, const struct device_list *devices)
{
    (void)devices;
    ((struct netfilter_source *)shared)->is_read = false;
}

static bool is_failure(int error)
{
    return error && error != ENOENT && error != EACCES && error != EPERM;
}

static enum source_status netfilter_list(struct source_call *call, struct listing *listing)
{
    struct netfilter_source *source = call->shared;
    if (!source->is_read)
        read_all(source, call);
    source->is_read = true;
    if (is_failure(source->conntrack_error))
        return source_call_errno(call, source->conntrack_error, "/proc/" CONNTRACK_FILE);
    if (is_failure(source->queue_error))
        return source_call_errno(call, source->queue_error, "/proc/" QUEUE_FILE);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const struct stat_decl decl = field_declare(fields, i, NULL);
        if (numbers_has(&source->numbers, i))
            listing_add(listing, &decl, source->numbers.values[i]);
    }
    call->properties = &source->properties;
    const char *conntrack =
        source->conntrack_error == ENOENT
            ? "conntrack drops are not read: the kernel lacks NF_CONNTRACK_PROCFS"
        : source->conntrack_error ? "conntrack drops are not read: access is denied"
                                  : "";
    const char *queues = source->queue_error ? "nfqueue drops are not read: that needs root" : "";
    return source_call_say(call, SOURCE_OK, "%s%s%s", conntrack,
                           conntrack[0] && queues[0] ? "; " : "", queues);
}

const struct source netfilter_source = {
    .name = "netfilter",
    .summary = "drops by connection tracking and netfilter queues",
    .scope = SCOPE_NAMESPACE,
    .open = netfilter_open,
    .close = netfilter_close,
    .prepare = netfilter_prepare,
    .describe = listing_describe,
    .sample = listing_sample,
    .list = netfilter_list,
};
