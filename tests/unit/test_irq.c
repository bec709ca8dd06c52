/* Both scopes of the `irq` source, on the /proc and /sys of other machines. */
#include "fake_netlink.h"
#include "source_fixture.h"

#include "util/format.h"

extern const struct source irq_source, irq_host_source;

enum { FIRST_IRQ = 40, NO = STAT_NONE };

#define CHIP "  IR-PCI-MSI 524288-edge      "

static void put_link(const struct fixture *fixture, const char *name, const char *target)
{
    struct buffer path = {0};
    make_path(fixture, name, &path);
    assert_int_equal(symlink(target, path.data), 0);
    buffer_free(&path);
}

/* eth0, on the PCI function "pci/nic" or, for virtio, below it. */
static void start_nic(struct fixture *fixture, int vectors, int queues, bool is_virtio)
{
    use_kernel(NULL);
    open_fixture(fixture, &irq_source);
    put_file(fixture, "class/net/eth0/ifindex", "7\n");
    put_file(fixture, "class/net/eth0/address", "02:00:00:00:00:01\n");
    put_file(fixture, is_virtio ? "pci/nic/virtio2/net/eth0" : "pci/nic/net/eth0", "");
    put_file(fixture, "pci/nic/irq", "11\n");
    put_link(fixture, "class/net/eth0/device",
             is_virtio ? "../../../pci/nic/virtio2" : "../../../pci/nic");
    for (int i = 0; i < vectors; i++)
        put_file(fixture, format_short("pci/nic/msi_irqs/%d", FIRST_IRQ + i).text, "msix\n");
    for (int i = 0; i < queues; i++) {
        put_file(fixture, format_short("class/net/eth0/queues/rx-%d", i).text, "");
        put_file(fixture, format_short("class/net/eth0/queues/tx-%d", i).text, "");
    }
}

struct expected {
    const char *action;
    enum stat_dir dir;
    int32_t queue;
};

static void check_labels(struct fixture *fixture, const struct expected vectors[4])
{
    struct buffer text = {0};
    buffer_puts(&text, "       CPU0\n  9:  5" CHIP "nvme0q1\n");
    for (int i = 0; i < 4; i++)
        buffer_printf(&text, " %d:  0" CHIP "%s\n", FIRST_IRQ + i, vectors[i].action);
    put_file(fixture, "interrupts", text.data);
    buffer_free(&text);
    assert_int_equal(read_once(fixture), STATE_OK);
    assert_int_equal(stat_count(fixture), 4);
    for (int i = 0; i < 4; i++) {
        struct found found =
            stat_of(fixture, vectors[i].action, format_short("%d", FIRST_IRQ + i).text);
        if (found.decl.dir != vectors[i].dir || found.decl.queue != vectors[i].queue)
            fail_msg("%s: dir %d, queue %d", vectors[i].action, found.decl.dir, found.decl.queue);
    }
}

TEST(a_name_gives_a_queue_only_where_the_numbers_must_be_queues)
{
    static const struct expected nics[][4] = {
        {{"eth0", 0, NO}, {"eth0-TxRx-0", 0, 0}, {"eth0-TxRx-1", 0, 1}, {"eth0 PTP clock", 0, NO}},
        {{"ena-mgmnt@pci:0000:00:05.0", 0, NO},
         {"old-Tx-Rx-0", 0, 0},
         {"old-Tx-Rx-1", 0, 1},
         {"seq0", 0, NO}},
        {{"mlx5_async0@pci:0000:3b:00.1", 0, NO},
         {"mlx5_comp0@pci:0000:3b:00.1", 0, 0},
         {"mlx5_comp1@pci:0000:3b:00.1", 0, 1},
         {"mlx5_comp2@pci:0000:3b:00.1", 0, NO}},
        {{"virtio2-input.0", STAT_RX, 0},
         {"virtio2-output.0", STAT_TX, 0},
         {"virtio2-input.1", STAT_RX, 1},
         {"virtio2-output.1", STAT_TX, 1}},
        /* Numbered by vector. */
        {{"eth0-tx-0", STAT_TX, 0},
         {"eth0-tx-1", STAT_TX, 1},
         {"eth0-rx-2", STAT_RX, NO},
         {"eth0-rx-3", STAT_RX, NO}},
        {{"eth0-0", 0, NO},
         {"eth0-txrx-1", 0, NO},
         {"eth0-txrx-2", 0, NO},
         {"gve-ntfy-blk0@pci:0", 0, NO}},
        /* One vector for both queues. */
        {{"i40e-eth0-TxRx-0", 0, NO}, {"a", 0, NO}, {"b", 0, NO}, {"c", 0, NO}},
    };
    for (size_t i = 0; i < COUNT_OF(nics); i++) {
        struct fixture fixture;
        start_nic(&fixture, 4, 2, nics[i][0].action[0] == 'v');
        check_labels(&fixture, nics[i]);
        close_fixture(&fixture);
    }
}

/* NAPI 100 + N has the Nth vector. */
static int answer_netdev(const struct question *question)
{
    enum { QUEUE_GET = 10, RX = 0, TX = 1 };
    static const uint32_t queues[][3] = {{RX, 0, 101}, {RX, 1, 100}, {RX, 2, 103}, {RX, 3, 103},
                                         {TX, 0, 101}, {TX, 1, 102}, {TX, 4, 101}};
    bool of_queues = question->command == QUEUE_GET;
    for (uint32_t i = 0; i < (of_queues ? COUNT_OF(queues) : 4); i++) {
        struct attr_writer attrs = {0};
        attr_put_u32(&attrs, 1, of_queues ? queues[i][1] : IFINDEX);
        attr_put_u32(&attrs, 2, of_queues ? IFINDEX : 100 + i);
        attr_put_u32(&attrs, 3, of_queues ? queues[i][0] : FIRST_IRQ + i);
        attr_put_u32(&attrs, 4, of_queues ? queues[i][2] : 1234);
        reply(question, &attrs);
    }
    return 0;
}

TEST(the_netdev_family_outranks_names_and_needs_no_sys)
{
    static const struct expected vectors[] = {{"eth0-rx-0", STAT_RX, 1},
                                              {"eth0-rx-1", 0, 0},
                                              {"blk2", STAT_TX, 1},
                                              {"blk3", STAT_RX, NO}};
    struct fixture fixture;
    use_kernel(answer_netdev);
    open_fixture(&fixture, &irq_source);
    check_labels(&fixture, vectors);
    close_fixture(&fixture);
}

TEST(the_sys_of_another_namespace_is_not_believed)
{
    struct fixture fixture;
    start_nic(&fixture, 1, 1, false);
    put_file(&fixture, "class/net/eth0/address", "02:00:00:00:00:02\n");
    /* Had it been read, the source would have failed. */
    put_file(&fixture, "interrupts", "rubbish\n");
    assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    assert_non_null(strstr(fixture.block->remarks->message, "/sys"));
    close_fixture(&fixture);
}

TEST(a_port_is_not_given_the_vectors_of_its_neighbours)
{
    struct fixture fixture;
    start_nic(&fixture, 3, 1, false);
    put_file(&fixture, "pci/nic/net/eth01", "");
    put_file(&fixture, "interrupts",
             "CPU0\n40: 0" CHIP "eth01-rx-0\n41: 0" CHIP "eth0-rx-0\n42: 0" CHIP "async\n");
    read_once(&fixture);
    assert_int_equal(stat_count(&fixture), 1);
    assert_int_equal(stat_of(&fixture, "eth0-rx-0", "41").decl.queue, 0);
    close_fixture(&fixture);
}

TEST(a_shared_line_says_so_and_is_not_ours_while_we_are_down)
{
    struct fixture fixture;
    start_nic(&fixture, 0, 1, false);
    put_file(&fixture, "interrupts", "CPU0\n11: 8  IO-APIC  11-fasteoi   uhci_hcd:usb1, eth0\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(stat_of(&fixture, "eth0", "11").value.raw, 8);
    assert_non_null(strstr(fixture.block->remarks->message, "uhci_hcd:usb1"));
    fixture.devices->devices[0].up = false;
    put_file(&fixture, "interrupts", "CPU0\n11: 9  IO-APIC  11-fasteoi   uhci_hcd:usb1\n");
    assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    close_fixture(&fixture);
}

static struct stat_value read_vector(struct fixture *fixture, const char *cpus, const char *counts)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\n40: %s" CHIP "eth0-rx-0\nERR: 0\n", cpus, counts);
    put_file(fixture, "interrupts", text.data);
    buffer_free(&text);
    read_once(fixture);
    return value_of(fixture, "eth0-rx-0", NO);
}

TEST(a_vectors_total_stays_exact_as_cpus_take_it_over_and_come_and_go)
{
    struct fixture fixture;
    start_nic(&fixture, 1, 1, false);
    assert_true(read_vector(&fixture, "CPU0 CPU1 CPU3", "0 0 0").flags & STAT_PRESENT);
    assert_int_equal(stat_count(&fixture), 1);
    assert_int_equal(read_vector(&fixture, "CPU0 CPU1 CPU3", "0 5 0").count, 5);
    struct stat_value total = read_vector(&fixture, "CPU0 CPU1 CPU3", "0 7 30");
    assert_true(total.count == 37 && !(total.flags & STAT_LOWER_BOUND));
    assert_near(total.rate, 32, 1e-9);
    assert_int_equal(stat_count(&fixture), 3);
    assert_int_equal(value_of(&fixture, "eth0-rx-0", 3).count, 30);

    /* CPU 2 counted long ago. */
    assert_int_equal(read_vector(&fixture, "CPU0 CPU2 CPU3", "0 9000 31").count, 38);
    /* A row that does not fit the heading is from the middle of such a change. */
    assert_false(read_vector(&fixture, "CPU0 CPU2 CPU3", "0 7 9000 31").flags & STAT_PRESENT);
    assert_int_equal(read_vector(&fixture, "CPU0 CPU1 CPU2 CPU3", "0 7 9001 31").count, 39);
    close_fixture(&fixture);
}

TEST(a_vector_wraps_but_one_that_began_again_does_not)
{
    struct fixture fixture;
    start_nic(&fixture, 1, 1, false);
    read_vector(&fixture, "CPU0 CPU1", "4294967294 3000000000");
    assert_int_equal(read_vector(&fixture, "CPU0 CPU1", "1 3000000000").count, 3);
    struct stat_value total = read_vector(&fixture, "CPU0 CPU1", "1 10");
    assert_true(total.count == 3 && (total.flags & STAT_LOWER_BOUND));
    close_fixture(&fixture);
}

TEST(a_vector_that_comes_into_view_brings_no_old_counts)
{
    struct fixture fixture;
    start_nic(&fixture, 1, 1, false);
    read_vector(&fixture, "CPU0", "5");
    put_file(&fixture, "pci/nic/msi_irqs/41", "msix\n");
    put_file(&fixture, "interrupts", "CPU0\n40: 5" CHIP "eth0-rx-0\n41: 800" CHIP "eth0-tx-0\n");
    read_once(&fixture);
    struct stat_value late = value_of(&fixture, "eth0-tx-0", NO);
    assert_true(late.raw == 800 && late.count == 0);
    close_fixture(&fixture);
}

TEST(the_hosts_interrupts_do_not_jump_when_rows_wrap_come_or_go)
{
    struct fixture fixture;
    open_fixture(&fixture, &irq_host_source);
    put_file(&fixture, "softirqs", "CPU0 CPU1 CPU2\nNET_TX: 1 2 3\nNET_RX: 10 20 30\n");
    put_file(&fixture, "interrupts",
             "CPU0 CPU2\n1: 4294967295 7" CHIP "a\n2: 500 0" CHIP "b\nLOC: 9 9  Local timer\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_int_equal(value_of(&fixture, "interrupts", NO).raw, UINT64_C(4294967295) + 507);
    assert_int_equal(value_of(&fixture, "NET_RX", 2).raw, 30);
    assert_false(value_of(&fixture, "NET_RX", 1).flags);

    put_file(&fixture, "interrupts",
             "CPU0 CPU2\n1: 2 8" CHIP "a\n2: 501 0" CHIP "b\nLOC: 99 99  Local timer\n");
    read_once(&fixture);
    struct stat_value total = value_of(&fixture, "interrupts", NO);
    assert_true(total.count == 5 && !(total.flags & STAT_LOWER_BOUND));

    put_file(&fixture, "interrupts", "CPU0 CPU1 CPU2\n1: 3 600 8" CHIP "a\n3: 0 0 70" CHIP "c\n");
    read_once(&fixture);
    total = value_of(&fixture, "interrupts", NO);
    assert_true(total.count == 6 && (total.flags & STAT_LOWER_BOUND));
    assert_int_equal(value_of(&fixture, "NET_RX", NO).count, 0);
    close_fixture(&fixture);
}

TEST(softirqs_are_still_read_where_a_container_masks_the_interrupts)
{
    struct fixture fixture;
    open_fixture(&fixture, &irq_host_source);
    put_file(&fixture, "interrupts", "");
    assert_int_equal(read_once(&fixture), STATE_UNSUPPORTED);
    put_file(&fixture, "softirqs", "CPU0\nNET_RX: 10\n");
    assert_int_equal(read_once(&fixture), STATE_OK);
    assert_non_null(strstr(fixture.block->remarks->message, "/proc/interrupts"));
    assert_int_equal(stat_count(&fixture), 2);
    close_fixture(&fixture);
}

RUN_TESTS(CASE(a_name_gives_a_queue_only_where_the_numbers_must_be_queues),
          CASE(the_netdev_family_outranks_names_and_needs_no_sys),
          CASE(the_sys_of_another_namespace_is_not_believed),
          CASE(a_port_is_not_given_the_vectors_of_its_neighbours),
          CASE(a_shared_line_says_so_and_is_not_ours_while_we_are_down),
          CASE(a_vectors_total_stays_exact_as_cpus_take_it_over_and_come_and_go),
          CASE(a_vector_wraps_but_one_that_began_again_does_not),
          CASE(a_vector_that_comes_into_view_brings_no_old_counts),
          CASE(the_hosts_interrupts_do_not_jump_when_rows_wrap_come_or_go),
          CASE(softirqs_are_still_read_where_a_container_masks_the_interrupts))
