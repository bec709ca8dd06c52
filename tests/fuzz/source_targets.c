/* The targets whose input reaches a live source. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "marks/mark_json.h"
#include "recording/records.h"
#include "rounds.h"
#include "util/alloc.h"
#include "world.h"

extern const struct source link_source, std_source, qstats_source, pagepool_source, qdisc_source,
    irq_source, irq_host_source, softnet_source, snmp_source, sockets_source, sysctl_source,
    route_source, dpdk_source, shm_source, xsk_source, vf_source, devlink_source, linkdown_source,
    netfilter_source, firewall_source, tcp_source;

/* The first byte picks the source. */
static void read_one_of(const struct source *const *sources, size_t count, struct input_part input)
{
    if (input.size == 0)
        return;
    const struct parts parts = parts_of((struct input_part){input.data + 1, input.size - 1});
    struct rounds rounds = {0};
    outputs_open(&rounds.outputs, input.size, ARGUMENTS("--no-config"));
    rounds_read_kernel(&rounds, &parts, sources[(unsigned char)input.data[0] % count]);
}

void fuzz_proc(struct input_part input)
{
    static const struct source *const sources[] = {&link_source, &softnet_source,  &snmp_source,
                                                   &irq_source,  &irq_host_source, &sysctl_source};
    read_one_of(sources, COUNT_OF(sources), input);
}

void fuzz_netlink(struct input_part input)
{
    static const struct source *const sources[] = {&link_source,     &std_source,   &qstats_source,
                                                   &pagepool_source, &qdisc_source, &sockets_source,
                                                   &irq_source,      &route_source, &tcp_source};
    read_one_of(sources, COUNT_OF(sources), input);
}

void fuzz_hardware(struct input_part input)
{
    static const struct source *const sources[] = {&optics_source, &devlink_source,
                                                   &linkdown_source, &xsk_source, &vf_source};
    read_one_of(sources, COUNT_OF(sources), input);
}

void fuzz_netfilter(struct input_part input)
{
    static const struct source *const sources[] = {&netfilter_source, &firewall_source};
    read_one_of(sources, COUNT_OF(sources), input);
}

static void check_round_trip(const struct saved_mark *mark)
{
    struct buffer first = {0};
    struct buffer second = {0};
    struct saved_mark again;
    struct error error;
    mark_json_write(&first, mark);
    INSIST(mark_json_read(&again, first.data, &error) == 0);
    mark_json_write(&second, &again);
    INSIST(strcmp(first.data, second.data) == 0);
    saved_mark_free(&again);
    buffer_free(&first);
    buffer_free(&second);
}

/* A saved baseline, and then the kernel's files and replies that a run counts from it. */
void fuzz_mark(struct input_part input)
{
    const struct parts parts = parts_of(input);
    char *text = text_of(parts.list[0]);
    struct saved_mark mark;
    struct error error;
    int result = mark_json_read(&mark, text, &error);
    free(text);
    if (result)
        return;
    check_round_trip(&mark);
    if (strcmp(mark.host.boot.text, "this") == 0) {
        const struct host_identity then = mark.host;
        mark.host = host_identity_now();
        mark.host.wall = then.wall;
        mark.host.monotonic = then.monotonic;
        mark.host.uptime = then.uptime;
    }
    struct rounds rounds = {0};
    outputs_open(&rounds.outputs, input.size, ARGUMENTS("--no-config"));
    rounds.outputs.options.since = "saved";
    rounds.outputs.run.pipeline.since.saved = mark;
    /* So that /sys is the current directory here too. */
    rounds.outputs.run.pipeline.since.context.sys = ".";
    rounds_read_kernel(&rounds, &parts, &link_source);
}

/* Each part is the file at one reading. One of an odd size takes the place of the last. */
void fuzz_block(struct input_part input)
{
    const struct parts parts = parts_of(input);
    world_start(&parts);
    struct rounds rounds = {0};
    outputs_open(&rounds.outputs, input.size, ARGUMENTS("--no-config"));
    rounds_start(&rounds, &shm_source);
    int writer = open(put_file("block", parts.list[0]), O_RDWR | O_CLOEXEC);
    INSIST(recording_lock(writer));
    bool is_attached = rounds_attach(&rounds, "block");
    for (size_t i = 0; is_attached && i < parts.count && i < MAX_ROUNDS; i++) {
        if (i && parts.list[i].size % 2)
            (void)unlink("block");
        put_file("block", parts.list[i]);
        rounds_take(&rounds, NULL, false);
    }
    close(writer);
    if (is_attached)
        rounds_take(&rounds, NULL, true);
    rounds_stop(&rounds);
}

void fuzz_dpdk(struct input_part input)
{
    static bool has_socket;
    if (!has_socket)
        INSIST(mkdir("dpdk", 0700) == 0 && mkdir("dpdk/rte", 0700) == 0 &&
               mknod("dpdk/rte/dpdk_telemetry.v2", S_IFSOCK | 0600, 0) == 0);
    has_socket = true;
    const struct parts parts = parts_of(input);
    world_start(&parts);
    struct rounds rounds = {0};
    outputs_open(&rounds.outputs, input.size, ARGUMENTS("--no-config"));
    rounds_start(&rounds, &dpdk_source);
    bool is_attached = rounds_attach(&rounds, "rte");
    for (int left = 4; is_attached && left > 0; left--)
        rounds_take(&rounds, NULL, left == 1);
    rounds_stop(&rounds);
}
