#include "rounds.h"

#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>

#include "sources/api/found_devices.h"
#include "sources/kernel/netlink.h"
#include "sources/links/link_list.h"
#include "util/alloc.h"
#include "util/text.h"
#include "world.h"

void rounds_start(struct rounds *rounds, const struct source *source)
{
    static const struct source_paths here = {".", "."};
    rounds->source = source;
    rounds->reader.shared = source->open(&here);
}

bool rounds_attach(struct rounds *rounds, const char *target)
{
    struct error error;
    rounds->found_devices = found_devices_new(0);
    rounds->target = (struct target){.source = rounds->source, .text = target};
    return rounds->source->attach(rounds->reader.shared, &rounds->target, &error) == 0;
}

static void read_device(struct rounds *rounds, const struct device *device, struct frame *frame)
{
    size_t at = 0;
    while (at < rounds->collector_count &&
           rounds->collectors[at]->device_id != (device ? device->id : NO_DEVICE))
        at++;
    if (at == MAX_COLLECTORS)
        return;
    if (at == rounds->collector_count)
        rounds->collectors[rounds->collector_count++] = collector_new(rounds->source, 0, device);
    struct collector *collector = rounds->collectors[at];
    const struct read_request round = {.devices = frame->devices, .interval = frame->interval};
    collector_read(collector, &rounds->reader, device);
    collector_absorb(collector, &rounds->reader, &round,
                     (struct collector_changes){&frame->events, NULL});
    frame_add(frame, collector_publish(collector, device, "", &frame->events));
}

void rounds_take(struct rounds *rounds, struct device_list *links, bool is_last)
{
    const struct source *source = rounds->source;
    /* The third is late enough for all that is asked only now and then. */
    world_pass_time(rounds->count == 2 ? 2 * RECHECK_PERIOD : SECOND);
    struct frame *frame = xcalloc(1, sizeof *frame);
    *frame = (struct frame){.cause = is_last ? FRAME_FINAL : FRAME_TICK,
                            .time = clock_monotonic(),
                            .wall = clock_wall(),
                            .interval = SECOND,
                            .ticks_taken = rounds->count,
                            .devices = links};
    if (rounds->count++ == 0) {
        frame->cause = FRAME_MARK;
        text_copy(frame->mark, sizeof frame->mark, START_MARK);
    }
    if (rounds->found_devices) {
        INSIST(source->discover != NULL);
        found_devices_begin(rounds->found_devices, links);
        source->discover(rounds->reader.shared, rounds->found_devices);
        frame->devices = found_devices_end(rounds->found_devices);
        device_list_unref(links);
        event_list_take(&frame->events, found_devices_events(rounds->found_devices));
    }
    if (source->prepare)
        source->prepare(rounds->reader.shared, frame->devices);
    for (size_t i = 0; source->scope == SCOPE_DEVICE && i < frame->devices->count; i++)
        read_device(rounds, &frame->devices->devices[i], frame);
    if (source->scope != SCOPE_DEVICE)
        read_device(rounds, NULL, frame);
    frame_free(pipeline_take_frame(&rounds->outputs.run.pipeline, frame, 0, true));
}

void rounds_stop(struct rounds *rounds)
{
    outputs_close(&rounds->outputs);
    rounds->source->close(rounds->reader.shared);
    for (size_t i = 0; i < rounds->collector_count; i++)
        collector_free(rounds->collectors[i]);
    collector_reader_free(&rounds->reader);
    found_devices_free(rounds->found_devices);
}

static const char *const kernel_files[] = {
    "net/dev",
    "net/softnet_stat",
    "net/snmp",
    "net/snmp6",
    "net/netstat",
    "net/stat/nf_conntrack",
    "net/netfilter/nfnetlink_queue",
    "net/ip_vs",
    "net/ip_tables_names",
    "interrupts",
    "softirqs",
    "sys/net/core/rmem_max",
    "devices/system/cpu/online",
    "class/net/eth0/ifindex",
    "class/net/eth0/address",
    "class/net/eth0/device/sriov_numvfs",
    "module/xsk_diag",
};

/* The first line names it. Gives a bit for the file, or 0 if the part is none. */
static unsigned put_kernel_file(struct input_part part)
{
    char *name = take_line(&part);
    size_t at = 0;
    while (at < COUNT_OF(kernel_files) && strcmp(name, kernel_files[at]) != 0)
        at++;
    free(name);
    if (at == COUNT_OF(kernel_files))
        return 0;
    put_file(kernel_files[at], part);
    return 1U << at;
}

static void apply_message(struct nlmsghdr *message, void *directory)
{
    link_list_apply_message(directory, message);
}

/* As link_watch.c, which has a thread. */
static struct device_list *list_links(struct link_table *directory, struct netlink *netlink,
                                      bool has_changes)
{
    struct ifinfomsg all = {0};
    const struct netlink_request request = {RTM_GETLINK, NLM_F_DUMP, &all, sizeof all};
    link_table_begin_listing(directory);
    int result = netlink_ask(netlink, &request, apply_message, directory);
    link_table_end_listing(directory, result == 0);
    if (result)
        (void)link_list_from_proc(directory, ".");
    if (has_changes)
        (void)netlink_drain(netlink, apply_message, directory);
    struct event_list events = {0};
    struct device_list *links = link_table_snapshot(directory, &events);
    event_list_free(&events);
    return links;
}

void rounds_read_kernel(struct rounds *rounds, const struct parts *parts,
                        const struct source *source)
{
    world_start(parts);
    rounds_start(rounds, source);
    if (source->discover)
        rounds->found_devices = found_devices_new(0);
    struct link_table *directory = link_table_new((struct targets){0});
    struct netlink netlink = {0};
    INSIST(netlink_open(&netlink, NETLINK_ROUTE) == 0);
    unsigned written = 0;
    for (size_t i = 0; i < parts->count; i++) {
        written |= put_kernel_file(parts->list[i]);
        if (parts->list[i].size == 0 && rounds->count < MAX_ROUNDS)
            rounds_take(rounds, list_links(directory, &netlink, rounds->count == 1), false);
    }
    rounds_take(rounds, list_links(directory, &netlink, true), true);
    netlink_close(&netlink);
    link_table_free(directory);
    rounds_stop(rounds);
    for (size_t i = 0; i < COUNT_OF(kernel_files); i++)
        if (written >> i & 1)
            (void)remove(kernel_files[i]);
}
