/* The `rdma` source: each InfiniBand or RoCE port as a device, with its counters from sysfs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/found_devices.h"
#include "sources/rdma/rdma_counters.h"
#include "sources/rdma/rdma_ports.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_FILES = 160, FILE_NAME_SIZE = 48, BYTES_IN_A_WORD = 4, USUAL_LIFESPAN_MS = 100 };

#define SEARCH_PERIOD (5 * SECOND)
/* Some firmware has the kernel log an error for each reading that it refuses. */
#define RETRY_PERIOD (10 * SECOND)

static const char *const folders[] = {"counters", "hw_counters"};

struct listed_port {
    struct rdma_port port;
    bool is_ethernet, is_active;
    uint32_t speed_mbit;
};

struct rdma_source {
    struct source_paths paths;
    const char *target; /* or NULL */
    struct listed_port *ports;
    size_t count, capacity;
    uint32_t links_serial;
    int64_t next_search;
    bool has_too_many, told_of_too_many;
};

struct counter_file {
    char name[FILE_NAME_SIZE];
    const char *folder; /* NULL for a sum */
    const struct rdma_counter *counter;
    const char *sum_of;
};

struct rdma_state {
    bool is_described;
    size_t count, unreadable;
    uint64_t lifespan_ms;
    int64_t retry_at;
    size_t failed;
    struct counter_file files[MAX_FILES];
};

static void note_port(const struct rdma_port *port, void *context)
{
    (void)port;
    *(bool *)context = true;
}

static bool rdma_is_needed(const struct source_paths *paths, const struct device_list *links)
{
    bool found = false;
    rdma_ports_find(paths, NULL, links, note_port, &found);
    return found;
}

static void *rdma_open(const struct source_paths *paths)
{
    struct rdma_source *source = xcalloc(1, sizeof *source);
    source->paths = *paths;
    return source;
}

static void rdma_close(void *shared)
{
    struct rdma_source *source = shared;
    free(source->ports);
    free(source);
}

static int rdma_attach(void *shared, const struct target *target, struct error *error)
{
    struct rdma_source *source = shared;
    source->target = target->text;
    bool found = false;
    rdma_ports_find(&source->paths, target->text, NULL, note_port, &found);
    if (found || (target->may_wait && target->text[0]))
        return 0;
    return FAIL(error, "no RDMA device or port '%.128s' (see: ls /sys/class/infiniband/*/ports)",
                target->text);
}

static void add_port(const struct rdma_port *port, void *context)
{
    struct rdma_source *source = context;
    source->has_too_many |= source->count == MAX_RDMA_PORTS;
    if (source->count == MAX_RDMA_PORTS)
        return;
    const char *directory = port->directory;
    *APPEND(source->ports, source->count, source->capacity) = (struct listed_port){
        *port,
        .is_ethernet = strcmp(sysfs_read(directory, "link_layer").text, "InfiniBand") != 0,
        .is_active = strstr(sysfs_read(directory, "state").text, "ACTIVE") != NULL,
        .speed_mbit =
            (uint32_t)(strtoul(sysfs_read(directory, "rate").text, NULL, 10) % 100000 * 1000),
    };
}

static int compare_ports(const void *a, const void *b)
{
    return strverscmp(((const struct listed_port *)a)->port.name,
                      ((const struct listed_port *)b)->port.name);
}

/* A port's state and rate each cost a firmware command, so they are not asked every round. */
static void rdma_discover(void *shared, struct found_devices *found)
{
    struct rdma_source *source = shared;
    const struct device_list *links = found_devices_links(found);
    if (!source->count || links->serial != source->links_serial ||
        clock_monotonic() >= source->next_search) {
        source->count = 0;
        rdma_ports_find(&source->paths, source->target, links, add_port, source);
        if (source->count > 1)
            qsort(source->ports, source->count, sizeof *source->ports, compare_ports);
        source->links_serial = links->serial;
        source->next_search = clock_monotonic() + SEARCH_PERIOD;
    }
    if (source->has_too_many && !source->told_of_too_many)
        event_add(found_devices_events(found), EVENT_OVERFLOW, NULL,
                  "only %d RDMA ports are watched", MAX_RDMA_PORTS)
            ->is_gap = true;
    source->told_of_too_many = source->has_too_many;
    for (const struct listed_port *at = source->ports; at && at < source->ports + source->count;
         at++)
        found_devices_add(found, &(struct found_device_info){
                                     .key = at->port.key,
                                     .link_id = at->port.link_id,
                                     .name = at->port.name,
                                     .category = at->is_ethernet ? "rdma" : "infiniband",
                                     .link = at->is_active ? FOUND_LINK_UP : FOUND_LINK_DOWN,
                                 });
}

static const struct listed_port *port_of(const struct source_call *call)
{
    const struct rdma_source *source = call->shared;
    const struct listed_port *port = source->ports;
    while (port->port.key != call->device->key)
        port++;
    return port;
}

static bool read_file(const struct rdma_port *port, const char *folder, const char *name,
                      uint64_t *value)
{
    return sysfs_number(port->directory, sysfs_path("%s/%s", folder, name).text, value);
}

struct folder_walk {
    const struct rdma_port *port;
    const char *folder;
    struct rdma_state *state;
};

static void append_file(struct rdma_state *state, const char *folder, const char *name,
                        const char *sum_of)
{
    struct counter_file *file = &state->files[state->count++];
    *file = (struct counter_file){"", folder, rdma_counter_named(name), sum_of};
    text_copy(file->name, sizeof file->name, name);
}

/* One that cannot be read now is never asked again. */
static void add_file(const char *name, void *context)
{
    const struct folder_walk *walk = context;
    struct rdma_state *state = walk->state;
    uint64_t value;
    if (state->count == MAX_FILES || strlen(name) >= FILE_NAME_SIZE ||
        !read_file(walk->port, walk->folder, name, &value))
        state->unreadable++;
    else if (strcmp(name, "lifespan") == 0)
        state->lifespan_ms = value;
    else
        append_file(state, walk->folder, name, NULL);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const struct counter_file *)a)->name, ((const struct counter_file *)b)->name);
}

static void list_files(struct rdma_state *state, const struct rdma_port *port)
{
    state->count = state->unreadable = 0;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        size_t first = state->count;
        sysfs_list(sysfs_path("%s/%s", port->directory, folders[i]).text, add_file,
                   &(struct folder_walk){port, folders[i], state});
        qsort(state->files + first, state->count - first, sizeof *state->files, compare_files);
    }
    for (const struct rdma_sum *sum = rdma_sums; sum->name && state->count < MAX_FILES; sum++) {
        size_t at = 0;
        while (at < state->count && !text_matches(sum->parts, state->files[at].name))
            at++;
        if (at < state->count)
            append_file(state, NULL, sum->name, sum->parts);
    }
}

static int32_t packets_beside(const struct rdma_state *state, const struct field *bytes)
{
    for (size_t i = 0; bytes->unit == STAT_UNIT_BYTES && bytes->coverage && i < state->count; i++) {
        const struct field *field = &state->files[i].counter->field;
        if (field->unit == STAT_UNIT_PACKETS && field->coverage && field->dir == bytes->dir)
            return (int32_t)i;
    }
    return STAT_NONE;
}

static enum source_status rdma_describe(struct source_call *call, struct stat_layout *layout)
{
    struct rdma_state *state = call->state;
    list_files(state, &port_of(call)->port);
    for (const struct counter_file *file = state->files; file < state->files + state->count;
         file++) {
        struct stat_decl decl = field_declare(&file->counter->field, 0, NULL);
        decl.name = file->name;
        decl.packets = packets_beside(state, &file->counter->field);
        must_succeed(stat_layout_add_numbered(layout, &decl));
    }
    state->is_described = true;
    return SOURCE_OK;
}

static void tell_details(struct source_call *call, const struct listed_port *port)
{
    if (port->is_ethernet)
        return;
    /* A RoCE port's rate is only the nearest that InfiniBand has. */
    call->details = (struct device_details){.speed_mbit = port->is_active ? port->speed_mbit : 0};
    call->has_details = true;
}

static enum source_status rdma_sample(struct source_call *call, struct stat_reading *readings,
                                      size_t count)
{
    struct rdma_state *state = call->state;
    const struct listed_port *port = port_of(call);
    if (!state->is_described)
        return SOURCE_CHANGED;
    if (count == 0)
        return source_call_say(call, SOURCE_FAILED, "it shows no counters in this namespace");
    for (size_t i = 0; i < count; i++) {
        const struct counter_file *file = &state->files[i];
        uint64_t value = 0;
        for (size_t part = 0; file->sum_of && part < i; part++)
            value += text_matches(file->sum_of, state->files[part].name) ? readings[part].value : 0;
        bool is_resting = i == 0 && state->retry_at && clock_monotonic() < state->retry_at;
        if (is_resting ||
            (file->folder && !read_file(&port->port, file->folder, file->name, &value))) {
            if (!is_resting) {
                state->failed = i;
                state->retry_at = clock_monotonic() + RETRY_PERIOD;
                ((struct rdma_source *)call->shared)->next_search = 0;
            }
            return source_call_say(call, SOURCE_FAILED, "cannot read %s",
                                   state->files[state->failed].name);
        }
        const struct rdma_counter *counter = file->counter;
        bool has_stopped = counter->stops_at && file->folder == folders[0] &&
                           value == (UINT64_C(1) << counter->stops_at) - 1;
        source_call_note(call, (struct reading_note){i, .is_short = has_stopped});
        readings[i] =
            (struct stat_reading){value * (counter->is_in_words ? BYTES_IN_A_WORD : 1), true};
    }
    tell_details(call, port);
    if (state->unreadable)
        return source_call_say(call, SOURCE_OK, "%zu of its counters cannot be read",
                               state->unreadable);
    if (state->lifespan_ms > USUAL_LIFESPAN_MS)
        return source_call_say(call, SOURCE_OK,
                               "its lifespan lets hw_counters be %" PRIu64 " ms old",
                               state->lifespan_ms);
    return SOURCE_OK;
}

#define RDMA_SOURCE                                                                                \
    .name = "rdma", .scope = SCOPE_DEVICE, .counted_by_host = true,                                \
    .state_size = sizeof(struct rdma_state), .open = rdma_open, .close = rdma_close,               \
    .discover = rdma_discover, .describe = rdma_describe, .sample = rdma_sample

const struct source rdma_source = {
    RDMA_SOURCE,
    .summary = "InfiniBand and RoCE ports; or name one: rdma:DEVICE[/PORT]",
    .is_needed = rdma_is_needed,
};

const struct source rdma_target_source = {
    RDMA_SOURCE,
    .needs_target = true,
    .attach = rdma_attach,
    .includes = rdma_target_includes,
};
