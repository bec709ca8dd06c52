/* Filters and sorts. */
#include "support.h"

static struct rig sample(void)
{
    struct rig rig =
        rig_start(NAMES("rx_queue_10_packets", "rx_queue_2_packets", "tx_queue_2_bytes",
                        "port.rx_dropped", "[hw] rx frames", "peer_ifindex"));
    rig_frame(&rig, VALUES(0, 0, 0, 0, UINT64_MAX - 1, 7), "start");
    rig_frame(&rig, VALUES(1001, 1000, 90000, 3, UINT64_MAX - 1, 7), NULL);
    return rig;
}

/* The positions of the selected stats, as digits. */
static void check_selection(const struct rig *rig, const struct row_query *query,
                            const char *expected, const char *what)
{
    struct baseline_view from = rig_from(rig, "start");
    struct rows rows = {0};
    rows_select(&rows, &from, query);
    char found[8] = "";
    for (size_t i = 0; i < rows.count; i++)
        found[i] = (char)('0' + rows.list[i].index);
    rows_free(&rows);
    if (strcmp(found, expected) != 0)
        fail_msg("%s: selected %s, not %s", what, found, expected);
}

TEST(filters_select)
{
    static const char *const cases[][2] = {
        {"", "012345"},
        {"  QUEUE   Rx ", "01"},
        {"rx_*", "01"},
        {"*_?_*", "12"},
        {"t.rx", "3"},
        {"e.2", ""},
        {"[hw]", "4"},
        {"[hw]*", "4"},
        {"\"] rx f\"", "4"},
        {"/^tx|ED$/", "23"},
        {"/] rx/ frames", "4"},
        {"!queue", "345"},
        {"!/^rx/ !dir:rx", "25"},
        {"queue:2", "12"},
        {"queue:3-10,99", "0"},
        {"!queue:*", "345"},
        {"DIR:TX", "2"},
        {"trouble:drop", "3"},
        {"trouble:*", "3"},
        {"dev:eth? source:ethtool kind:gauge", "5"},
        {"dev:eth", ""},
        {"unit:bytes", "2"},
        {"name:peer_ifindex", "5"},
        {"rate>1k", "02"},
        {"rate>=1k", "012"},
        {"delta=1.001k", "0"},
        {"delta<4", "34"},
        {"delta!=0", "0123"},
        {"!delta>0", "45"},
        {"peak>6 peak<8", "5"},
        {"value>1e19", "4"},
        {"\"rate>1k\"", ""},
    };
    struct rig rig = sample();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        struct filter *filter = filter_parse_with(cases[i][0], NULL, &error);
        if (!filter)
            fail_msg("%s: %s", cases[i][0], error.text);
        check_selection(&rig, &(struct row_query){.filter = filter}, cases[i][1], cases[i][0]);
        filter_free(filter);
    }
    rig_stop(&rig);
}

TEST(a_bad_filter_names_its_fault)
{
    static const char *const cases[][2] = {
        {"rx /a(/", "/a(/"},          {"/abc", "closing /"},
        {"\"abc", "quote"},           {"! rx", "'!'"},
        {"colour:red", "colour"},     {"dir:up", "rx or tx"},
        {"queue:x", "number"},        {"queue:5-2", "5-2"},
        {"dev:", "needs a value"},    {"rate>", "number"},
        {"rate>1x", "rate>1x"},       {"speed>1", "speed>1"},
        {"rate > 1", "must compare"}, {"rate>nan", "number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = {""};
        assert_null(filter_parse_with(cases[i][0], NULL, &error));
        if (!strstr(error.text, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error.text);
    }
}

TEST(sorts_are_natural_and_put_the_absent_last)
{
    static const char *const cases[][2] = {
        {"source", "012345"}, {"source:desc", "543210"}, {"name", "453102"},
        {"delta", "201345"},  {"delta:asc", "431025"},   {"queue", "120345"},
        {"value", "420153"},  {"RATE", "201345"},        {"peak", "201534"},
    };
    struct rig rig = sample();
    struct row_query query = {0};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(sort_parse(cases[i][0], &query.order, &error), 0);
        check_selection(&rig, &query, cases[i][1], cases[i][0]);
    }
    assert_int_equal(sort_parse("rat", &query.order, &error), -1);
    assert_int_equal(sort_parse("rate:up", &query.order, &error), -1);
    rig_stop(&rig);
}

RUN_TESTS(CASE(filters_select), CASE(a_bad_filter_names_its_fault),
          CASE(sorts_are_natural_and_put_the_absent_last))
