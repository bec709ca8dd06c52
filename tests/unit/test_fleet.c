/* Metric names, the loss ledger, and baseline frame frames for what no test device can do. */
#include "support.h"

#include "analysis/loss/ledger.h"
#include "analysis/recent_peak.h"
#include "marks/baseline_frame.h"
#include "output/metric_names.h"

TEST(names_follow_the_conventions)
{
    static const char *const cases[][3] = {
        {"rx-3.rx_bytes", "queue_bytes_total", "direction=\"rx\",queue=\"3\""},
        {"[4]: rx_l4_csum_errors", "queue_l4_csum_errors_total", "direction=\"rx\",queue=\"4\""},
        {"rx_l4_drops[4]", "queue_l4_drops_total", "direction=\"rx\",queue=\"4\""},
        {"txq3_pkts", "queue_packets_total", "direction=\"tx\",queue=\"3\""},
        {"tx_xdp_tx", "xdp_tx_total", "direction=\"tx\""},
        {"Good Rx Octets", "good_bytes_total", "direction=\"rx\""},
        {"TCPListenDrops", "tcp_listen_drops_total", NULL},
        {"event_counter", "event_count_total", ""},
        {"fec_corrected_bits", "fec_corrected_bit_total", NULL},
        {"d_retries", "dretries_total", NULL},
        {"busy_us", "busy_seconds_total", ""},
        {"ms", "other_total", "name=\"ms\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig = rig_start(NAMES(cases[i][0]));
        struct metric_name *name = metric_names_new("ethtool", rig.layout);
        assert_string_equal(name->family + strlen("nicstat_ethtool_"), cases[i][1]);
        if (cases[i][2])
            assert_string_equal(name->labels, cases[i][2]);
        assert_int_equal(name->decimals, strstr(cases[i][1], "seconds") ? 6 : 0);
        metric_names_free(name, 1);
        rig_stop(&rig);
    }
}

TEST(a_gauge_does_not_end_like_a_counter)
{
    struct stat_layout *layout = stat_layout_new();
    struct stat_decl decl = stat_declare("free_count", STAT_GAUGE, STAT_UNIT_COUNT);
    stat_layout_add(layout, &decl);
    struct metric_name *name = metric_names_new("shm", layout);
    assert_string_equal(name->family, "nicstat_shm_free_count_value");
    metric_names_free(name, 1);
    stat_layout_unref(layout);
}

static uint64_t book(struct loss_ledger *ledger, enum loss_cause cause, uint64_t packets)
{
    struct finding finding = {.cause = cause, .amount = {.count = packets}};
    const struct cause *of = cause_of(&finding);
    const struct findings all = {&finding, 1, 1};
    struct finding_index index = finding_index_of(&all);
    loss_ledger_book(ledger, &index, &finding);
    finding_index_free(&index);
    return ledger->accounts[of->dir][of->stage][of->intent].packets;
}

TEST(a_loss_that_shrinks_or_is_renamed_is_not_counted_again)
{
    struct loss_ledger ledger = {0};
    assert_int_equal(book(&ledger, SEND_FULL, 10), 10);
    assert_int_equal(book(&ledger, SEND_FULL, 6), 10);
    assert_int_equal(book(&ledger, SEND_FULL, 12), 12);
    assert_int_equal(book(&ledger, SEND_UNPLACED, 15), 3);

    /* Two names of one count at the same time are two losses. */
    struct finding hooks[] = {{.cause = TC_INGRESS, .amount.count = 30},
                              {.cause = TC_EGRESS, .amount.count = 20}};
    const struct findings both = {hooks, 2, 2};
    struct finding_index index = finding_index_of(&both);
    for (size_t i = 0; i < 4; i++)
        loss_ledger_book(&ledger, &index, &hooks[i % 2]);
    finding_index_free(&index);
    assert_int_equal(ledger.by_cause[TC_INGRESS], 30);
    assert_int_equal(ledger.by_cause[TC_EGRESS], 20);
    loss_ledger_free(&ledger);
}

TEST(a_spike_from_a_slow_counter_is_withdrawn_from_the_recent_peak)
{
    struct recent_peak peak = {0};
    struct stat_value value = {.peak.rate = 900, .flags = STAT_HAS_PEAK};
    recent_peak_add(&peak, SECOND, &value);
    value.peak.rate = 300;
    recent_peak_add(&peak, 2 * SECOND, &value);
    assert_near(recent_peak_at(&peak, 61 * SECOND), 900, 0);
    assert_true(isnan(recent_peak_at(&peak, 66 * SECOND)));
    assert_false(recent_peak_is_ambiguous(&peak, 2 * SECOND));
    value.flags |= STAT_RUN_IS_VOID | STAT_AMBIGUOUS;
    recent_peak_add(&peak, 3 * SECOND, &value);
    assert_true(recent_peak_is_ambiguous(&peak, 3 * SECOND));
    assert_near(recent_peak_at(&peak, 3 * SECOND), 300, 0);
}

/* The first frame of a run that reads one counter. */
static struct frame *frame_of(struct stat_decl decl, uint32_t device_id, uint64_t raw)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->devices = device_list_new(1);
    frame->devices->devices[0] = (struct device){.id = 1, .ifindex = 2, .name = "eth0"};
    struct stat_layout *layout = stat_layout_new();
    stat_layout_add(layout, &decl);
    struct source_block *block = block_new();
    block->source = "ethtool";
    block->set = stat_set_new(layout);
    *stat_set_edit(block->set, 0) =
        (struct stat_value){.raw = raw, .flags = STAT_PRESENT | STAT_COUNTED};
    frame_add(frame, (struct frame_entry){.block = block, .device_id = device_id});
    stat_layout_unref(layout);
    return frame;
}

TEST(a_gap_gives_the_true_growth_or_a_lower_bound)
{
    static const struct {
        uint32_t device_id;
        uint8_t width;
        bool clear_on_read, has_rebooted, has_slept;
        int64_t seconds;
        uint64_t saved, raw, growth;
        bool is_lower_bound;
    } cases[] = {
        {NO_DEVICE, 32, .seconds = 10, UINT32_MAX - 4, 5, 10, false},
        {NO_DEVICE, 32, .seconds = 3600, UINT32_MAX - 4, 5, 10, true},
        {1, 32, .seconds = 10, UINT32_MAX - 4, 5, 0, true},
        {1, 32, .seconds = 10, 5, 15, 10, false},
        {1, 32, .seconds = 3600, 5, 15, 10, true},
        {1, 64, .seconds = 3600, 5, UINT64_MAX, 0, true},
        {1, 32, .clear_on_read = true, .seconds = 10, 5, 15, 0, true},
        {1, 64, .has_slept = true, .seconds = 3600, 5, 15, 10, true},
        /* A NIC's own counter may have outlived the boot. */
        {1, 64, .has_rebooted = true, .seconds = 3600, 5, 15, 0, true},
        {NO_DEVICE, 64, .has_rebooted = true, .seconds = 3600, 5, 15, 15, true},
    };
    const struct device_context context = {.sys = "/nonexistent"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct stat_decl decl = stat_declare("frames", STAT_COUNTER, STAT_UNIT_PACKETS);
        decl.width = cases[i].width;
        decl.clear_on_read = cases[i].clear_on_read;
        struct frame *earlier = frame_of(decl, cases[i].device_id, cases[i].saved);
        struct saved_mark mark = saved_mark_of(earlier, &context);
        mark.host = (struct host_identity){.boot = {"first"}};
        int64_t gap = cases[i].seconds * SECOND;
        struct host_identity now = {mark.host.machine, mark.host.boot, .wall = gap, gap, gap};
        now.monotonic /= cases[i].has_slept ? 2 : 1;
        if (cases[i].has_rebooted)
            now = (struct host_identity){.boot = {"second"}, .wall = gap, SECOND, SECOND};
        struct frame *first = frame_of(decl, cases[i].device_id, cases[i].raw);
        struct frame *lead = baseline_frame_from_mark(first, "before", &mark, &now, &context);
        const struct stat_value *value = stat_set_value(first->entries[0].block->set, 0);
        assert_int_equal(value->count - stat_set_value(lead->entries[0].block->set, 0)->count,
                         cases[i].growth);
        assert_int_equal(!!(value->flags & STAT_LOWER_BOUND), cases[i].is_lower_bound);
        assert_int_equal(first->events.count > 0, cases[i].is_lower_bound);
        frame_free(earlier);
        frame_free(first);
        frame_free(lead);
        saved_mark_free(&mark);
    }
}

RUN_TESTS(CASE(names_follow_the_conventions), CASE(a_gauge_does_not_end_like_a_counter),
          CASE(a_loss_that_shrinks_or_is_renamed_is_not_counted_again),
          CASE(a_spike_from_a_slow_counter_is_withdrawn_from_the_recent_peak),
          CASE(a_gap_gives_the_true_growth_or_a_lower_bound))
