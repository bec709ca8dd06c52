/* What the caches give is always what would be found afresh, whatever happens to the devices. */
#include "support.h"

#include <inttypes.h>

#include "analysis/loss/verdict.h"
#include "analysis/sum_measure.h"
#include "analysis/tree/tree.h"
#include "names/names.h"
#include "util/text.h"

enum { LINKS = 70, BOND = 1, BRIDGE = 2, FRAMES = 250, MOST_STATS = 24 };
enum { LINK, ETHTOOL, QDISC, SOURCES };

struct fake_collector {
    struct stat_layout *layout;
    struct stat_meter *meter;
    struct stat_reading readings[MOST_STATS];
    struct source_block *block;
    int unsettled; /* frames until it has nothing new to tell */
    bool is_failing;
};

struct fake_link {
    struct device device;
    struct device_details details;
    int master;
    bool exists;
    struct fake_collector collectors[SOURCES];
};

struct fleet {
    uint64_t seed;
    struct monitor *monitor;
    struct fake_link links[LINKS];
    struct device_list *list; /* NULL when outdated */
    uint32_t last_id;
    int64_t time;
};

static struct stat_layout *layout_for(int source, int queues)
{
    struct stat_layout *layout = must_have(stat_layout_new());
    if (source == QDISC) {
        struct stat_decl drops = stat_declare("drops", STAT_COUNTER, STAT_UNIT_PACKETS);
        drops.trouble = STAT_DROP;
        drops.instance = "fq 1: root";
        must_succeed(stat_layout_add(layout, &drops));
        return layout;
    }
    const char *const *names =
        source == LINK ? NAMES("rx_packets", "tx_packets", "rx_bytes", "tx_bytes", "rx_dropped",
                               "tx_dropped", "rx_missed_errors", "rx_errors")
                       : NAMES("rx_out_of_buffer", "rx_no_dma_resources");
    struct name_reader reader = name_reader_start(layout, "");
    for (; *names; names++)
        name_reader_add(&reader, *names, strlen(*names), 0);
    for (int i = 0; source == ETHTOOL && i < 3 * queues; i++) {
        const struct short_text name =
            format_short("rx%d_%s", i / 3, NAMES("packets", "csum_none", "xdp_drop")[i % 3]);
        name_reader_add(&reader, name.text, strlen(name.text), 0);
    }
    name_reader_finish(&reader);
    return layout;
}

static void lay_out(struct fake_collector *collector, int source, int queues)
{
    stat_layout_unref(collector->layout);
    collector->layout = layout_for(source, queues);
    must_succeed(stat_meter_set_layout(collector->meter, collector->layout));
    collector->unsettled = 3;
}

static void clear_link(struct fake_link *link)
{
    for (int source = 0; link->exists && source < SOURCES; source++) {
        stat_layout_unref(link->collectors[source].layout);
        stat_meter_free(link->collectors[source].meter);
        block_unref(link->collectors[source].block);
    }
    *link = (struct fake_link){0};
}

static void create_link(struct fleet *fleet, int ifindex)
{
    struct fake_link *link = &fleet->links[ifindex - 1];
    link->exists = true;
    link->device = (struct device){.id = ++fleet->last_id, .ifindex = ifindex, .up = true};
    text_copy(link->device.name, DEVICE_NAME_SIZE, format_short("eth%d", ifindex).text);
    text_copy(link->device.kind, DEVICE_WORD_SIZE,
              NAMES("", "bond", "bridge")[ifindex <= BRIDGE ? ifindex : 0]);
    link->master = ifindex > BRIDGE && ifindex % 5 <= BRIDGE ? ifindex % 5 : 0;
    for (int source = 0; source < SOURCES; source++) {
        link->collectors[source].meter = must_have(stat_meter_new());
        lay_out(&link->collectors[source], source, ifindex % 9 == 0 ? 6 : 0);
    }
}

static void outdate_list(struct fleet *fleet)
{
    device_list_unref(fleet->list);
    fleet->list = NULL;
}

static void list_devices(struct fleet *fleet)
{
    struct device_list *list = fleet->list = device_list_new(LINKS);
    list->topologies = xcalloc(LINKS, sizeof *list->topologies);
    list->count = 0;
    for (const struct fake_link *link = fleet->links; link < fleet->links + LINKS; link++) {
        if (!link->exists)
            continue;
        list->topologies[list->topology_count++] = link_topology_of(&link->device, link->master, 0);
        size_t at = list->count++;
        for (; at > 0 && list->devices[at - 1].id > link->device.id; at--)
            list->devices[at] = list->devices[at - 1];
        list->devices[at] = link->device;
    }
}

static void renew_block(struct fleet *fleet, struct fake_link *link, int source, bool cut)
{
    struct fake_collector *collector = &link->collectors[source];
    for (size_t i = 0; i < MOST_STATS; i++)
        collector->readings[i].present = true;
    const struct meter_context context = {
        .window = {fleet->time, fleet->time}, .period = SECOND, .cut = cut};
    must_succeed(stat_meter_read(collector->meter, collector->readings, &context,
                                 &(struct meter_breaks){0}));
    struct stat_set *set = NULL;
    must_succeed(stat_meter_take(collector->meter, &set));
    if (!collector->unsettled && !cut) {
        stat_set_free(set);
        return;
    }
    collector->unsettled -= collector->unsettled > 0;
    block_unref(collector->block);
    collector->block = block_new();
    collector->block->source_order = (uint32_t)source;
    collector->block->source = NAMES("link", "ethtool", "qdisc")[source];
    collector->block->state = collector->is_failing ? STATE_FAILED : STATE_OK;
    collector->block->set = set;
    if (source == ETHTOOL)
        collector->block->remarks->details = xmemdup(&link->details, sizeof link->details);
}

static void add_frame(struct fleet *fleet, const char *mark)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->cause = mark ? FRAME_MARK : FRAME_TICK;
    frame->interval = SECOND;
    frame->time = fleet->time += SECOND;
    if (!fleet->list)
        list_devices(fleet);
    frame->devices = device_list_ref(fleet->list);
    for (size_t i = 0; i < fleet->list->count; i++) {
        struct fake_link *link = &fleet->links[fleet->list->devices[i].ifindex - 1];
        for (int source = 0; source < SOURCES; source++) {
            renew_block(fleet, link, source, mark != NULL);
            frame_add(frame,
                      (struct frame_entry){.block = block_ref(link->collectors[source].block),
                                           .window = {fleet->time, fleet->time},
                                           .device_id = link->device.id});
        }
    }
    struct source_block *host = block_new();
    host->source = "snmp";
    frame_add(frame, (struct frame_entry){.block = host, .device_id = NO_DEVICE});
    monitor_consume(fleet->monitor, frame);
    if (mark)
        monitor_mark(fleet->monitor, mark, &frame->events);
    frame_free(frame);
}

static void change_something(struct fleet *fleet)
{
    int ifindex = (int)random_below(&fleet->seed, LINKS) + 1;
    int source = (int)random_below(&fleet->seed, SOURCES);
    uint64_t number = random_next(&fleet->seed) >> 8;
    struct fake_link *link = &fleet->links[ifindex - 1];
    struct fake_collector *collector = &link->collectors[source];
    uint64_t what = link->exists ? random_below(&fleet->seed, 60) : 0;
    if (what < 4)
        outdate_list(fleet);
    if (what == 0 && link->exists) {
        clear_link(link);
    } else if (what == 0) {
        create_link(fleet, ifindex);
    } else if (what == 1) {
        text_copy(link->device.name, DEVICE_NAME_SIZE,
                  format_short("en%u", (unsigned)(number % 1000000)).text);
    } else if (what == 2) {
        link->master = ifindex > BRIDGE ? (int)(number % 3) : 0;
    } else if (what == 3) {
        link->device.carrier_losses++;
    } else if (what < 7) {
        text_copy(link->details.driver, DEVICE_WORD_SIZE, number % 2 ? "mlx5_core" : "ixgbe");
        link->details.speed_mbit = (uint32_t)(number % 3);
        link->collectors[ETHTOOL].unsettled = 3;
    } else if (what < 9) {
        lay_out(&link->collectors[ETHTOOL], ETHTOOL, (int)(number % 7));
    } else {
        collector->is_failing = what == 9;
        collector->readings[number % collector->layout->count].value += number % 400000;
        collector->unsettled = 3;
    }
}

static void append_value(struct buffer *out, struct stat_value value)
{
    buffer_printf(out, " %ju/%.0f/%x", (uintmax_t)value.count, value.rate, value.flags);
}

static void append_tree(struct buffer *out, const struct tree *tree)
{
    for (size_t row = 0; row < tree->row_count; row++) {
        const struct tree_node *node = tree_row(tree, row);
        buffer_printf(out, "\n%s %jx %p %d %d %d %d", node->name, (uintmax_t)node->key,
                      (const void *)node->device_state, node->parent, node->depth, node->is_last,
                      node->is_counted);
        for (enum stat_dir dir = STAT_RX; dir <= STAT_TX; dir++) {
            buffer_append(out, (const char *)&node->bytes[dir], sizeof node->bytes[dir]);
            buffer_append(out, (const char *)node->figures[dir], sizeof node->figures[dir]);
        }
    }
    tree_append_left_out(out, tree, 2);
}

static void append_findings(struct buffer *out, const struct baseline_view *from,
                            struct verdict verdict)
{
    const struct findings findings = verdict.findings;
    buffer_printf(out, "\n%d %u %d %" PRIu64, verdict.state, verdict.unwatched,
                  verdict.misses_source, verdict.at_most);
    buffer_printf(out, " of %.0f ", verdict.offered);
    for (size_t i = 0; i < verdict.gaps.count; i++)
        buffer_puts(out, verdict.gaps.list[i].message);
    for (const struct finding *finding = findings.list; finding < findings.list + findings.count;
         finding++) {
        buffer_printf(out, "\n%s %s ", finding_owner(finding), cause_of(finding)->id);
        append_value(out, finding->amount);
        finding_append_evidence(out, from, finding);
    }
    verdict_free(&verdict);
}

static int compare_rates(const struct tree_node *a, const struct tree_node *b, void *descending)
{
    return sort_compare_numbers(a->figures[STAT_RX][NODE_PACKETS].rate,
                                b->figures[STAT_RX][NODE_PACKETS].rate, *(bool *)descending);
}

static void change_query(uint64_t *seed, struct tree_query *query, const struct filter *filter)
{
    switch (random_below(seed, 60)) {
    case 0:
        query->filter = query->filter ? NULL : filter;
        break;
    case 1:
        query->grouping = (query->grouping + 1) % GROUPING_COUNT;
        break;
    case 2:
        query->hide_idle_queues ^= true;
        break;
    case 3:
        query->most_queues ^= 2;
        break;
    case 4:
        query->compare = query->compare ? NULL : compare_rates;
        break;
    case 5:
    case 6:
        query->order = *(bool *)query->context ^= true;
        break;
    default:
        break;
    }
}

static void check(struct tree_cache *trees, struct loss_cache *losses,
                  const struct baseline_view *from, const struct tree_query *query,
                  const struct device_state *device)
{
    struct buffer recalled = {0};
    struct buffer found = {0};
    struct tree tree = tree_build(from, query);
    append_tree(&found, &tree);
    append_tree(&recalled, tree_cached(trees, from, query));
    append_findings(&found, from, verdict_find(from, device));
    append_findings(&recalled, from, verdict_cached(losses, from, device));
    assert_int_equal(recalled.length, found.length);
    assert_memory_equal(recalled.data, found.data, found.length);
    tree_free(&tree);
    buffer_free(&recalled);
    buffer_free(&found);
}

TEST(nothing_recalled_is_stale)
{
    struct fleet *fleet = xcalloc(1, sizeof *fleet);
    uint64_t *seed = &fleet->seed;
    fleet->monitor =
        monitor_new((struct monitor_config){.keeps_history = true, .measure_sums = sums_measure});
    for (int ifindex = 1; ifindex <= LINKS; ifindex++)
        create_link(fleet, ifindex);
    add_frame(fleet, START_MARK);

    struct tree_cache *trees = tree_cache_new();
    struct loss_cache *losses = loss_cache_new();
    struct filter *filter = filter_parse_with("!eth1", NULL, &(struct error){0});
    struct tree_query query = {.context = &(bool){false}};
    struct baseline_view from = {.monitor = fleet->monitor};
    for (int frame = 0; frame < FRAMES; frame++) {
        for (uint64_t changes = random_below(seed, 8); changes > 0; changes--)
            change_something(fleet);
        add_frame(fleet, frame % 90 == 89 ? RESET_MARK : NULL);
        change_query(seed, &query, filter);
        if (random_below(seed, 25) == 0)
            from.mark = (size_t)random_below(seed, fleet->monitor->mark_count);
        /* The screen shows other panes at times, and so misses frames. */
        if (random_below(seed, 4) == 0)
            continue;
        size_t chosen = (size_t)random_below(seed, 2 * fleet->monitor->device_state_count);
        check(trees, losses, &from, &query,
              chosen + 1 < fleet->monitor->device_state_count ? &from.monitor->device_states[chosen]
                                                              : NULL);
        if (frame % 50 == 0) {
            struct monitor *paused = monitor_clone(fleet->monitor);
            check(trees, losses, &(struct baseline_view){.monitor = paused}, &query, NULL);
            monitor_free(paused);
        }
    }
    filter_free(filter);
    tree_cache_free(trees);
    loss_cache_free(losses);
    for (size_t i = 0; i < LINKS; i++)
        clear_link(&fleet->links[i]);
    outdate_list(fleet);
    monitor_free(fleet->monitor);
    free(fleet);
}

RUN_TESTS(CASE(nothing_recalled_is_stale))
