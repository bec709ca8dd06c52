/* The sources that read text files, on files as other kernels write them. */
#include "source_fixture.h"

#include "sources/kernel/procfs.h"
#include "sources/stack/snmp_settle.h"

extern const struct source softnet_source, snmp_source, route_source;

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
    assert_non_null(strstr(fixture.block->remarks->message, "/proc/net/softnet_stat"));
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

TEST(martians_add_up_over_cpus_that_wrap_by_themselves)
{
    struct fixture fixture;
    open_fixture(&fixture, &route_source);
    put_file(&fixture, "net/stat/rt_cache",
             "entries in_hit\n9 9 9 9 9 9 fffffffe 00000001 9\n"
             "9 9 9 9 9 9 00000000 fffffff0 9\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    put_file(&fixture, "net/stat/rt_cache",
             "entries in_hit\n8 8 8 8 8 8 00000001 00000002 8\n"
             "8 8 8 8 8 8 00000000 fffffff6 8\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(value_of(&fixture, "martians", STAT_NONE).count, 10);
    close_fixture(&fixture);
}

/* Each reading opens the file anew, so a pipe can give each its own text. */
static void *serve_readings(void *path)
{
    static const int received[] = {11, 11, 10};
    for (size_t i = 0; i < COUNT_OF(received); i++) {
        FILE *pipe = fopen(path, "we");
        /* The reader must meet this pipe's end, and then find another. */
        if (!pipe || unlink(path) || mkfifo(path, 0600))
            abort();
        fprintf(pipe, "Ip: InReceives InDelivers\nIp: %d 10\n", received[i]);
        fclose(pipe);
    }
    return NULL;
}

TEST(snmp_is_read_again_while_a_packet_is_in_flight)
{
    struct fixture fixture;
    struct buffer path = {0};
    pthread_t server;
    open_fixture(&fixture, &snmp_source);
    make_path(&fixture, "net/snmp", &path);
    assert_int_equal(mkfifo(path.data, 0600), 0);
    assert_int_equal(pthread_create(&server, NULL, serve_readings, path.data), 0);
    struct snmp_table table = {0};
    struct snmp_balances balances = {0};
    assert_int_equal(snmp_read_settled(&table, &balances, fixture.root), 0);
    assert_int_equal(balances.last[IP4_INPUT], 0);
    pthread_join(server, NULL);
    snmp_table_free(&table);
    buffer_free(&path);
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
          CASE(martians_add_up_over_cpus_that_wrap_by_themselves),
          CASE(snmp_is_read_again_while_a_packet_is_in_flight),
          CASE(proc_net_dev_splits_at_the_last_colon_and_survives_a_bad_line))
