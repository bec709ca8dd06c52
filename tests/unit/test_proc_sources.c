/* The sources that read text files, on files as other kernels write them. */
#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sampler/feed.h"
#include "sources/procfs.h"

extern const struct source softnet_source, snmp_source;

struct fixture {
    char root[64];
    struct feed *feed;
    void *shared;
    struct block *block;
};

static void put_file(const struct fixture *fixture, const char *name, const char *contents)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", fixture->root, name);
    for (char *slash = path.data; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        (void)mkdir(path.data, 0700);
    }
    FILE *file = must_have(fopen(path.data, "w"));
    fputs(contents, file);
    fclose(file);
    buffer_free(&path);
}

static void open_fixture(struct fixture *fixture, const struct source *source)
{
    *fixture = (struct fixture){.root = "/tmp/nicstat-test-XXXXXX"};
    assert_non_null(mkdtemp(fixture->root));
    fixture->feed = feed_new(source, NO_DEVICE);
    fixture->shared = source->open(&(struct source_paths){fixture->root, fixture->root});
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void close_fixture(struct fixture *fixture)
{
    fixture->feed->source->close(fixture->shared);
    feed_free(fixture->feed);
    block_unref(fixture->block);
    assert_int_equal(nftw(fixture->root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static enum source_state read_once(struct fixture *fixture)
{
    struct stat_layout *recent = NULL;
    struct event_list events = {0};
    feed_read(fixture->feed, fixture->shared, NULL, &recent);
    feed_absorb(fixture->feed, &(struct round){.interval = SECOND}, &events);
    block_unref(fixture->block);
    fixture->block = feed_publish(fixture->feed, NULL, &events);
    stat_layout_unref(recent);
    event_list_free(&events);
    return fixture->block->state;
}

/* Absent if there is no such stat. */
static struct stat_value value_of(const struct fixture *fixture, const char *name, int32_t cpu)
{
    const struct stat_set *set = fixture->block->set;
    for (size_t i = 0; i < set->layout->count; i++)
        if (strcmp(set->layout->stats[i].name, name) == 0 && set->layout->stats[i].cpu == cpu)
            return set->values[i];
    return stat_absent();
}

/* Three rows, in which `processed` is 0x10 times the row's number from 1. */
static void put_softnet(const struct fixture *fixture, int columns, const unsigned cpus[3])
{
    struct buffer text = {0};
    for (unsigned row = 0; row < 3; row++) {
        buffer_printf(&text, "%08x", 0x10 * (row + 1));
        for (int column = 1; column < columns; column++)
            buffer_printf(&text, " %08x", column == 12 ? cpus[row] : (unsigned)column);
        buffer_puts(&text, "\n");
    }
    put_file(fixture, "net/softnet_stat", text.data);
    buffer_free(&text);
}

TEST(softnet_uses_the_columns_that_there_are_and_numbers_cpus_rightly)
{
    static const int column_counts[] = {9, 10, 11, 13, 15, 18};
    for (size_t i = 0; i < COUNT_OF(column_counts); i++) {
        int columns = column_counts[i];
        struct fixture fixture;
        open_fixture(&fixture, &softnet_source);
        put_softnet(&fixture, columns, (unsigned[]){0, 2, 3});
        put_file(&fixture, "devices/system/cpu/online", columns > 12 ? "0-7\n" : "0,2-3\n");
        assert_int_equal(read_once(&fixture), STATE_OK);
        assert_int_equal(value_of(&fixture, "processed", STAT_NONE).raw, 0x60);
        assert_int_equal(value_of(&fixture, "processed", 2).raw, 0x20);
        assert_false(value_of(&fixture, "processed", 1).flags & STAT_PRESENT);
        assert_int_equal(value_of(&fixture, "time_squeeze", 3).raw, 2);
        assert_int_equal(value_of(&fixture, "flow_limit_count", 0).flags & STAT_PRESENT,
                         columns > 10);
        close_fixture(&fixture);
    }
}

TEST(softnet_totals_follow_cpus_not_rows)
{
    struct fixture fixture;
    open_fixture(&fixture, &softnet_source);
    put_softnet(&fixture, 13, (unsigned[]){0, 1, 2});
    read_once(&fixture);
    put_softnet(&fixture, 13, (unsigned[]){0, 2, 3});
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(value_of(&fixture, "processed", STAT_NONE).count, 0);
    close_fixture(&fixture);
}

TEST(a_missing_or_damaged_file_is_named_and_tried_again)
{
    struct fixture fixture;
    open_fixture(&fixture, &softnet_source);
    assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    assert_non_null(strstr(fixture.block->message, "/proc/net/softnet_stat"));
    put_file(&fixture, "net/softnet_stat", "not hex\n");
    assert_int_equal(read_once(&fixture), STATE_FAILED);
    put_softnet(&fixture, 13, (unsigned[]){0, 1, 2});
    assert_int_equal(read_once(&fixture), STATE_OK);
    close_fixture(&fixture);
}

TEST(snmp_has_the_names_of_nstat_and_a_new_icmp_type_counts_from_zero)
{
    struct fixture fixture;
    open_fixture(&fixture, &snmp_source);
    put_file(&fixture, "net/snmp", "Tcp: MaxConn InSegs\nTcp: -1 50\n");
    put_file(&fixture, "net/snmp6", "Udp6InErrors   \t7\n");
    put_file(&fixture, "net/netstat", "TcpExt: ListenDrops\nTcpExt: 18446744073709551615\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal((int64_t)value_of(&fixture, "TcpMaxConn", STAT_NONE).raw, -1);
    assert_false(value_of(&fixture, "TcpMaxConn", STAT_NONE).flags & STAT_COUNTED);
    assert_int_equal(value_of(&fixture, "Udp6InErrors", STAT_NONE).raw, 7);
    assert_int_equal(value_of(&fixture, "TcpExtListenDrops", STAT_NONE).raw, UINT64_MAX);

    put_file(&fixture, "net/snmp",
             "IcmpMsg: InType8\nIcmpMsg: 3\nTcp: MaxConn InSegs\nTcp: -1 54\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(value_of(&fixture, "IcmpMsgInType8", STAT_NONE).count, 3);
    assert_int_equal(value_of(&fixture, "TcpInSegs", STAT_NONE).count, 4);
    close_fixture(&fixture);
}

TEST(proc_net_dev_splits_at_the_last_colon_and_survives_a_bad_line)
{
    static const char text[] = "Inter-|   Receive\n face |bytes packets\n"
                               "  eth3:5000000000 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16\n"
                               "   bad: 1 2 x\n"
                               "br7:30: 21 2 3 4 5 6 7 8 9 10 11 12 13 14 15 36\n";
    struct span rest = {text, sizeof text - 1};
    struct netdev_row row;
    assert_true(netdev_next_row(&rest, &row));
    assert_string_equal(row.name, "eth3");
    assert_int_equal(row.columns[0], 5000000000);
    assert_true(netdev_next_row(&rest, &row));
    assert_string_equal(row.name, "br7:30");
    assert_int_equal(row.columns[15], 36);
    assert_false(netdev_next_row(&rest, &row));
}

RUN_TESTS(CASE(softnet_uses_the_columns_that_there_are_and_numbers_cpus_rightly),
          CASE(softnet_totals_follow_cpus_not_rows),
          CASE(a_missing_or_damaged_file_is_named_and_tried_again),
          CASE(snmp_has_the_names_of_nstat_and_a_new_icmp_type_counts_from_zero),
          CASE(proc_net_dev_splits_at_the_last_colon_and_survives_a_bad_line))
