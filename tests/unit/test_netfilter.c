/* The netfilter sources on kernels that lack a module or a file, and on counters that wrap. */
#include "source_fixture.h"

#include "sources/netfilter/nft_module.h"

extern const struct source netfilter_source;

#define CONNTRACK "net/stat/nf_conntrack"
#define HEADING "entries  searched invalid insert_failed drop early_drop\n"
#define QUEUES "net/netfilter/nfnetlink_queue"

static uint64_t growth_of(struct fixture *fixture, const char *name)
{
    assert_int_equal(read_once(fixture), STATE_OK);
    return stat_of(fixture, name, NULL).value.count;
}

TEST(conntrack_counts_from_the_load_of_its_module_and_each_cpu_wraps)
{
    struct fixture fixture;
    open_fixture(&fixture, &netfilter_source);
    assert_int_equal(growth_of(&fixture, "conntrack_drop"), 0);
    put_file(&fixture, CONNTRACK, HEADING "2a 0 0 0 fffffffe 0\n2a 0 0 0 5 0\n");
    assert_int_equal(growth_of(&fixture, "conntrack_drop"), 0x100000003);
    put_file(&fixture, CONNTRACK, HEADING "2a 0 0 0 1 0\n2a 0 0 0 6 0\n");
    assert_int_equal(growth_of(&fixture, "conntrack_drop"), 0x100000007);
    assert_int_equal(stat_of(&fixture, "conntrack_count", NULL).value.raw, 42);
    close_fixture(&fixture);
}

TEST(conntrack_that_hides_its_counters_is_not_taken_for_zero)
{
    struct fixture fixture;
    open_fixture(&fixture, &netfilter_source);
    put_file(&fixture, "sys/net/netfilter/nf_conntrack_count", "9\n");
    put_file(&fixture, "net/ip_vs",
             "IP Virtual Server version 1.2.1 (size=4096)\nProt LocalAddress:Port Scheduler\n"
             "  -> RemoteAddress:Port\nTCP  0A000001:0050 rr\n  -> 0A000002:0050\nFWM  1 rr\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(index_of(&fixture, "conntrack_drop", NULL, STAT_NONE), STAT_NONE);
    assert_non_null(strstr(fixture.block->remarks->message, "NF_CONNTRACK_PROCFS"));
    assert_int_equal(stat_of(&fixture, "conntrack_count", NULL).value.raw, 9);
    assert_int_equal(stat_of(&fixture, "ipvs_services", NULL).value.raw, 2);
    close_fixture(&fixture);
}

TEST(queues_add_up_and_the_last_to_drop_is_named)
{
    struct fixture fixture;
    open_fixture(&fixture, &netfilter_source);
    put_file(&fixture, QUEUES, "0 70 0 2 64 4294967295 0 9 1\n7 71 0 2 64 10 0 50 1\n");
    assert_int_equal(growth_of(&fixture, "nfqueue_dropped"), 0);
    put_file(&fixture, QUEUES, "0 70 0 2 64 1 3 9 1\n7 71 0 2 64 10 0 50 1\n");
    assert_int_equal(growth_of(&fixture, "nfqueue_dropped"), 5);
    assert_memory_equal(fixture.block->remarks->properties.data, "nfqueue\0queue 0", 16);
    /* The same reader has made queue 7 again, so its packets are numbered anew. */
    put_file(&fixture, QUEUES, "7 71 0 2 64 12 0 4 1\n");
    assert_int_equal(growth_of(&fixture, "nfqueue_dropped"), 17);
    assert_memory_equal(fixture.block->remarks->properties.data, "nfqueue\0queue 7", 16);
    close_fixture(&fixture);
}

TEST(nf_tables_is_asked_only_where_that_loads_nothing)
{
    struct fixture fixture;
    open_fixture(&fixture, &netfilter_source);
    const struct source_paths paths = {fixture.root, fixture.root};
    assert_int_equal(nft_module_check(NFT_MODULE_UNCHECKED, &paths), NFT_MODULE_FIXED);
    put_file(&fixture, "modules", "");
    put_file(&fixture, "net/netlink", "sk Eth Pid\n0 0 12\n");
    assert_int_equal(nft_module_check(NFT_MODULE_UNCHECKED, &paths), NFT_MODULE_UNKNOWN);
    put_file(&fixture, "module/kernel/uevent", "");
    assert_int_equal(nft_module_check(NFT_MODULE_UNCHECKED, &paths), NFT_MODULE_NOT_LOADED);
    put_file(&fixture, "net/netlink", "sk Eth Pid\n0 12 0\n");
    put_file(&fixture, "kallsyms", "0 T nfnetlink_send\n");
    assert_int_equal(nft_module_check(NFT_MODULE_UNCHECKED, &paths), NFT_MODULE_NOT_LOADED);
    put_file(&fixture, "kallsyms", "0 T nft_do_chain\n0 T nfnetlink_send\n");
    assert_int_equal(nft_module_check(NFT_MODULE_UNCHECKED, &paths), NFT_MODULE_FIXED);
    assert_int_equal(nft_module_check(NFT_MODULE_LOADED, &paths), NFT_MODULE_NOT_LOADED);
    put_file(&fixture, "module/nf_tables/uevent", "");
    assert_int_equal(nft_module_check(NFT_MODULE_NOT_LOADED, &paths), NFT_MODULE_LOADED);
    close_fixture(&fixture);
}

RUN_TESTS(CASE(conntrack_counts_from_the_load_of_its_module_and_each_cpu_wraps),
          CASE(conntrack_that_hides_its_counters_is_not_taken_for_zero),
          CASE(queues_add_up_and_the_last_to_drop_is_named),
          CASE(nf_tables_is_asked_only_where_that_loads_nothing))
