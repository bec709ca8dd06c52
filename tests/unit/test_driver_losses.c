/* What one event raises together in a NIC's driver is counted once, and the table is sound. */
#include "support.h"

#include "analysis/loss/rules/rules.h"
#include "analysis/loss/verdict.h"
#include "names/names.h"
#include "util/text.h"

static const char *const sources[] = {"link", "ethtool", "std", "qstats"};

enum { MAX_COUNTERS = 16, WORD_SIZE = 64 };

/* Takes the next of the alternatives or items in `*list`. Returns whether there was one. */
static bool next_word(const char **list, const char *separators, char word[WORD_SIZE])
{
    size_t length = strcspn(*list, separators);
    assert_true(length < WORD_SIZE);
    memcpy(word, *list, length);
    word[length] = '\0';
    *list += length + ((*list)[length] != '\0');
    return length > 0;
}

/* `rises` is a list such as "link/rx_errors=3,rx_crc_errors=3"; the source is ethtool by default.
 */
static struct stat_set *set_of(const char *source, const char *driver, const char *rises,
                               bool is_first)
{
    struct stat_layout *layout = stat_layout_new();
    struct name_reader reader = name_reader_start(layout, driver);
    uint64_t values[MAX_COUNTERS] = {0};
    for (char word[WORD_SIZE]; next_word(&rises, ",", word);) {
        char *name = strchr(word, '/');
        if (name)
            *name++ = '\0';
        if (strcmp(name ? word : "ethtool", source) != 0)
            continue;
        name = name ? name : word;
        size_t length = strcspn(name, "=");
        assert_true(layout->count < MAX_COUNTERS && name[length]);
        values[layout->count] = is_first ? 0 : strtoull(name + length + 1, NULL, 10);
        name_reader_add(&reader, name, length, 0);
    }
    name_reader_finish(&reader);
    struct stat_set *set = must_have(stat_set_new(layout));
    for (size_t i = 0; i < layout->count; i++)
        stat_set_put(set, i, values[i]);
    stat_layout_unref(layout);
    return set;
}

static void add_frame(struct monitor *monitor, const char *driver, const char *rises, bool is_first)
{
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->devices = device_list_new(1);
    frame->devices->devices[0] = (struct device){.id = 1, .ifindex = 1, .name = "eth0"};
    for (uint32_t i = 0; i < COUNT_OF(sources); i++) {
        struct source_block *block = block_new();
        block->source_order = i;
        block->source = sources[i];
        block->scope = SCOPE_DEVICE;
        block->remarks->details = xcalloc(1, sizeof *block->remarks->details);
        text_copy(block->remarks->details->driver, sizeof block->remarks->details->driver, driver);
        block->set = set_of(sources[i], driver, rises, is_first);
        frame_add(frame, (struct frame_entry){.block = block, .device_id = 1});
    }
    monitor_consume(monitor, frame);
    if (is_first)
        monitor_mark(monitor, START_MARK, &frame->events);
    frame_free(frame);
}

/* `advice` may be NULL, or else is part of the first finding's. */
static void check_advice(const char *driver, const char *rises, const char *expected,
                         const char *advice)
{
    struct monitor *monitor = monitor_new((struct monitor_config){0});
    add_frame(monitor, driver, rises, true);
    add_frame(monitor, driver, rises, false);
    const struct baseline_view from = {.monitor = monitor};
    struct verdict verdict = verdict_find(&from, NULL);
    struct buffer text = {0};
    for (size_t i = 0; i < verdict.findings.count; i++) {
        const struct finding *finding = &verdict.findings.list[i];
        buffer_printf(&text, "%s%s%s %u", i ? ", " : "",
                      cause_of(finding)->intent == ONLY_A_WARNING ? "warning " : "",
                      cause_of(finding)->id, (unsigned)finding->amount.count);
    }
    if (strcmp(buffer_text(&text), expected) != 0)
        fail_msg("%s %s: \"%s\" is not \"%s\"", driver, rises, buffer_text(&text), expected);
    if (advice) {
        finding_append_advice(&text, &from, &verdict.findings.list[0]);
        assert_non_null(strstr(buffer_text(&text), advice));
    }
    buffer_free(&text);
    verdict_free(&verdict);
    monitor_free(monitor);
}

static void check(const char *driver, const char *rises, const char *expected)
{
    check_advice(driver, rises, expected, NULL);
}

/* clang-format off */
TEST(views_of_one_register_count_once)
{
    check("mlx5_core", "tx_discards_phy=12,link/tx_aborted_errors=12,link/tx_errors=12", "tx_nic 12");
    check("mlx5_core", "rx_discards_phy=31,rx_prio0_discards=20,rx_prio3_discards=11", "nic_full 31");
    check("mlx4_en", "rx_dropped=9,rx0_dropped=0,link/rx_dropped=9", "rx_unplaced 9");
    check("iavf", "rx_discards=64,link/rx_dropped=64", "ring_full 64");
    check("igc", "tx_window_errors=5,tx_abort_late_coll=5,tx_errors=5,link/tx_window_errors=5,link/tx_errors=5", "tx_wire 5");
    check("bnxt_en", "[0]: rx_discards=6,[1]: rx_discards=8,rx_total_ring_discards=14,link/rx_missed_errors=14", "ring_full 14");
    check("tg3", "tx_discards=7,link/tx_aborted_errors=7,link/tx_errors=7", "tx_nic 7");
    check("be2net", "rx_alignment_symbol_errors=21,link/rx_frame_errors=21,link/rx_errors=21", "framing 21");
    check("enic", "rq[2]_pkt_truncated=4,link/rx_over_errors=4,qstats/rx_hw_drops=4,qstats/rx_hw_drop_overruns=4", "nic_full 4");
    check("sfc", "port_rx_bad=3,rx_eth_crc_err=3,link/rx_crc_errors=3,link/rx_errors=3", "crc 3");
}

TEST(a_sum_gives_its_parts_and_only_the_rest_is_its_own)
{
    check("bnx2x", "rx_brb_discard=10,rx_brb_truncate=2,rx_discards=30,link/rx_over_errors=12,link/rx_fifo_errors=30,link/rx_errors=42",
          "ring_full 30, nic_full 12");
    check("bnx2", "rx_discards=2,rx_fw_discards=5,link/rx_over_errors=2,link/rx_errors=2,link/rx_missed_errors=7", "ring_full 5, nic_full 2");
    check("gve", "rx_dropped=19,rx_skb_alloc_fail=11,rx_desc_err_dropped_pkt=8", "no_memory 11, rx_driver 8");
    check("vmxnet3", "drv dropped rx total=15,err=13,fcs=9,link/rx_dropped=16", "crc 9, rx_error 4, rx_driver 2, rx_dropped 1");
    check("hv_netvsc", "tx_no_space=3,tx_too_big=4,link/tx_dropped=7", "tx_driver 7");
    check("mana", "rx_1_xdp_drop=50,link/rx_dropped=52", "rx_dropped 2, xdp_drop 50");
    check("virtio_net", "tx0_xdp_tx_drops=6,rx0_xdp_drops=26,rx0_drops=26,link/rx_dropped=26", "xdp_failed 6, xdp_drop 20");
}

TEST(separate_causes_do_not_hide_each_other)
{
    check("e1000e", "rx_missed_errors=80,link/rx_missed_errors=80,link/rx_errors=6,link/rx_dropped=5", "missed 80, rx_error 6, rx_dropped 5");
    check("iavf", "tx_discards=3,tx_errors=8,link/tx_dropped=3,link/tx_errors=8", "tx_error 8, tx_nic 3");
    check("mlx5_core", "rx_oversize_pkts_phy=4,rx_undersize_pkts_phy=9,link/rx_length_errors=4,link/rx_errors=4", "length 13");
    check("mlx5_core", "rx_out_of_buffer=40,rx_if_down_packets=7", "ring_full 40, rx_unplaced 7");
    check("be2net", "rxq1: rx_drops_no_frags=5,link/rx_dropped=5,rx_drops_no_pbuf=17,link/rx_fifo_errors=17", "nic_full 17, ring_full 5");
    check("virtio_net", "qstats/rx_hw_drops=3,rx0_drops=9,link/rx_dropped=9", "rx_driver 9, rx_unplaced 3");
    check("st_gmac", "rx_missed_cntr=2,link/rx_missed_errors=2,rx_overflow_cntr=6,link/rx_over_errors=6", "nic_full 6, missed 2");
}

TEST(some_counters_only_sound_like_losses)
{
    check("mlx5_core", "rx_tls_err=3,tx_xsk_full=90,rx2_arfs_err=1,rx_pp_recycle_ring_full=7", "");
    check("hv_netvsc", "tx_send_full=8,tx_busy=2", "");
    check("e1000e", "rx_no_buffer_count=70,dropped_smbus=3,rx_csum_offload_errors=1", "");
    check("st_gmac", "ip_payload_err=2,mmc_tx_oversize_g=500", "");
    check("fec", "tx_dropped=4", "");
    check("ath10k_pci", "d_rx_crc_err=900,d_rx_phy_err=300", "");
}

TEST(faults_that_count_no_packets_are_warnings)
{
    check("bnxt_en", "rx_pcs_symbol_err=33,std/eth-phy-SymbolErrorDuringCarrier=33", "warning fec_uncorrectable 33");
    check("bnxt_en", "[1]: rx_resets=2,rx_total_resets=2", "warning nic_fault 2");
    check("ena", "queue_3_tx_missed_tx=5", "warning tx_queue_failed 5");
    check("i40e", "port.tx_timeout=1", "warning tx_queue_failed 1");
    check("tg3", "tx_xoff_sent=44", "warning pause_sent 44");
    check("enic", "rq[0]_no_skb=6", "warning alloc_failed 6");
}

TEST(a_failed_allocation_is_a_loss_only_where_the_driver_drops_the_packet)
{
    check("ice", "rx_alloc_fail=18", "no_memory 18");
    check("ice", "rx_pg_alloc_fail=18", "warning alloc_failed 18");
    check("ixgbe", "alloc_rx_buff_failed=18", "warning alloc_failed 18");
    check("ena", "queue_1_rx_skb_alloc_fail=18,qstats/rx_alloc_fail=18", "no_memory 18");
}

TEST(a_ring_that_could_not_be_refilled_needs_memory)
{
    check_advice("i40e", "rx_missed_errors=75,rx_pg_alloc_fail=2", "ring_full 75, warning alloc_failed 2", "min_free_kbytes");
    check_advice("e1000e", "rx_missed_errors=75,alloc_rx_buff_failed=2", "missed 75, warning alloc_failed 2", "min_free_kbytes");
    check_advice("ena", "link/rx_over_errors=75,queue_0_rx_page_alloc_fail=2", "ring_full 75, warning alloc_failed 2", "min_free_kbytes");
    check_advice("e1000e", "rx_missed_errors=75", "missed 75", "RX ring");
}

TEST(a_counter_gives_away_a_driver_that_is_not_named)
{
    check("", "rx_unknown_protocol=0,rx_discards=5", "ring_full 5");
    check("", "rx_fw_discards=0,rx_discards=5", "nic_full 5");
    check("", "rxbds_empty=0,rx_discards=5", "missed 5");
    check("", "rx_discards=5", "rx_unplaced 5");
    check("", "fdir_overflow=5,IEEE_rx_drop=2", "");
}
/* clang-format on */

/* A text that the pattern fits, with a character for * that only another * fits. */
static bool next_example(const char **pattern, char example[WORD_SIZE])
{
    bool found = next_word(pattern, "|", example);
    for (char *at = example; (at = strpbrk(at, "*%"));)
        *at = *at == '*' ? '~' : '7';
    return found;
}

static void check_no_circle(const char *driver)
{
    bool sees[TALLY_COUNT][TALLY_COUNT] = {0};
    for (const struct loss_rule *rule = loss_rules; rule < loss_rules + loss_rule_count; rule++)
        for (size_t i = 0; i < MAX_HELD && text_matches(rule->drivers, driver); i++)
            sees[rule->tally][rule->holds[i]] = sees[rule->tally][rule->may_hold[i]] = true;
    for (size_t via = NO_TALLY + 1; via < TALLY_COUNT; via++)
        for (size_t whole = NO_TALLY + 1; whole < TALLY_COUNT; whole++)
            for (size_t part = NO_TALLY + 1; sees[whole][via] && part < TALLY_COUNT; part++)
                sees[whole][part] |= sees[via][part];
    for (size_t tally = NO_TALLY + 1; tally < TALLY_COUNT; tally++)
        if (sees[tally][tally])
            fail_msg("on %s, tally %zu holds itself", driver, tally);
}

TEST(no_tally_holds_itself_on_any_driver)
{
    for (size_t i = 0; i < loss_rule_count; i++) {
        const char *drivers = loss_rules[i].drivers;
        if (i > 0 && strcmp(drivers, loss_rules[i - 1].drivers) == 0)
            continue;
        for (char driver[WORD_SIZE]; next_example(&drivers, driver);)
            check_no_circle(driver);
    }
}

static bool is_same_text(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* Whether every counter that meets the later rule's conditions meets the earlier one's. */
static bool asks_no_more(const struct loss_rule *earlier, const struct loss_rule *later)
{
    return (!earlier->unless || is_same_text(earlier->unless, later->unless)) &&
           (!earlier->instances || is_same_text(earlier->instances, later->instances)) &&
           (!earlier->dir || earlier->dir == later->dir) &&
           (!earlier->trouble ||
            (earlier->trouble == later->trouble &&
             loss_causes[rule_cause(earlier)].dir == loss_causes[rule_cause(later)].dir));
}

static bool comes_first(const struct loss_rule *rule, const char *source, const char *driver,
                        const char *name)
{
    for (const struct loss_rule *earlier = loss_rules; earlier < rule; earlier++)
        if (text_matches(earlier->sources, source) && text_matches(earlier->drivers, driver) &&
            text_matches(earlier->names, name) && asks_no_more(earlier, rule))
            return false;
    return true;
}

static bool is_reached(const struct loss_rule *rule, const char *name)
{
    const char *rule_sources = rule->sources;
    for (char source[WORD_SIZE]; next_example(&rule_sources, source);) {
        const char *drivers = rule->drivers;
        for (char driver[WORD_SIZE]; next_example(&drivers, driver);)
            if (comes_first(rule, source, driver, name))
                return true;
    }
    return false;
}

TEST(no_name_in_a_rule_is_hidden_by_an_earlier_rule)
{
    for (const struct loss_rule *rule = loss_rules; rule < loss_rules + loss_rule_count; rule++) {
        const char *names = rule->names;
        for (char name[WORD_SIZE]; next_example(&names, name);)
            if (!is_reached(rule, name))
                fail_msg("%s of %s never reaches its rule", name, rule->drivers);
    }
}

RUN_TESTS(CASE(views_of_one_register_count_once),
          CASE(a_sum_gives_its_parts_and_only_the_rest_is_its_own),
          CASE(separate_causes_do_not_hide_each_other), CASE(some_counters_only_sound_like_losses),
          CASE(faults_that_count_no_packets_are_warnings),
          CASE(a_failed_allocation_is_a_loss_only_where_the_driver_drops_the_packet),
          CASE(a_ring_that_could_not_be_refilled_needs_memory),
          CASE(a_counter_gives_away_a_driver_that_is_not_named),
          CASE(no_tally_holds_itself_on_any_driver),
          CASE(no_name_in_a_rule_is_hidden_by_an_earlier_rule))
