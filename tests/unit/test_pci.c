/* The pci source on a made-up sysfs. A plain file stands for the BAR, so nothing in it clears. */
#include "source_fixture.h"

#include <endian.h>
#include <fcntl.h>
#include <signal.h>

#include "sources/api/found_devices.h"
#include "sources/pci/pci_registers.h"

extern const struct source pci_source;

#define DIRECTORY "bus/pci/devices/0000:0a:00.1"

enum { BAR_SIZE = 128 * 1024 };
enum { STATUS = 0x8, LINKS = 0x42a4, MPC0 = 0x3fa0, GPRC = 0x4074, GPTC = 0x4080, GORCL = 0x4088 };
enum { COMMAND = 4, POWER_CONTROL = 0x54 };
enum { UP_AT_10G = 0x70000000 };

struct nic {
    struct fixture fixture;
    struct found_devices *found_devices;
    struct device_list *found;
    struct error error;
    char path[256];
};

static const char *path_to(struct nic *nic, const char *name)
{
    snprintf(nic->path, sizeof nic->path, "%s/" DIRECTORY "/%s", nic->fixture.root, name);
    return nic->path;
}

static void put(struct nic *nic, const char *name, const char *text)
{
    put_file(&nic->fixture, format_short(DIRECTORY "/%s", name).text, text);
}

static void poke(struct nic *nic, const char *name, uint32_t offset, uint32_t value)
{
    int file = open(path_to(nic, name), O_WRONLY);
    value = htole32(value);
    assert_int_equal(pwrite(file, &value, sizeof value, offset), sizeof value);
    close(file);
}

static void set(struct nic *nic, uint32_t offset, uint32_t value)
{
    poke(nic, "resource0", offset, value);
}

static void resize_bar(struct nic *nic, off_t size)
{
    assert_int_equal(truncate(path_to(nic, "resource0"), size), 0);
}

static void bind_driver(struct nic *nic, const char *driver)
{
    unlink(path_to(nic, "driver"));
    if (driver)
        assert_int_equal(symlink(format_short("../drivers/%s", driver).text, nic->path), 0);
}

static void plug_in(struct nic *nic, const char *id)
{
    put(nic, "vendor", "0x8086\n");
    put(nic, "device", id);
    put(nic, "resource0", "");
    resize_bar(nic, BAR_SIZE);
    set(nic, LINKS, UP_AT_10G);
    /* Memory decoding is on, and power management is the second capability. */
    put(nic, "config", "");
    poke(nic, "config", COMMAND, 0x00100002);
    poke(nic, "config", 0x34, 0x40);
    poke(nic, "config", 0x40, 0x5005);
    poke(nic, "config", 0x50, 0x0001);
    poke(nic, "config", POWER_CONTROL, 0);
}

static void make(struct nic *nic, const char *id)
{
    *nic = (struct nic){.found_devices = found_devices_new(0)};
    open_fixture(&nic->fixture, &pci_source);
    plug_in(nic, id);
}

static void finish(struct nic *nic)
{
    device_list_unref(nic->found);
    found_devices_free(nic->found_devices);
    close_fixture(&nic->fixture);
}

/* As a viewer of its own. The refusal, or "" if there is none. */
static const char *try_as(struct nic *nic, const char *address, bool may_clear)
{
    void *viewer = pci_source.open(&(struct source_paths){.sys = nic->fixture.root});
    const struct target target = {&pci_source, address, .may_clear = may_clear};
    nic->error.text[0] = '\0';
    int result = pci_source.attach(viewer, &target, &nic->error);
    assert_int_equal(result, nic->error.text[0] ? -1 : 0);
    pci_source.close(viewer);
    return nic->error.text;
}

static const char *try(struct nic *nic)
{
    return try_as(nic, "0a:00.1", true);
}

#define assert_says(text, words)                                                                   \
    do {                                                                                           \
        const char *said = (text);                                                                 \
        if (!strstr(said, (words)))                                                                \
            fail_msg("'%s' lacks '%s'", said, (words));                                            \
    } while (0)

static void discover(struct nic *nic)
{
    event_list_free(found_devices_events(nic->found_devices));
    pci_source.discover(nic->fixture.shared, nic->found_devices);
    device_list_unref(nic->found);
    nic->found = found_devices_end(nic->found_devices);
}

static enum source_state read_round(struct nic *nic)
{
    discover(nic);
    assert_int_equal(nic->found->count, 1);
    return read_once(&nic->fixture);
}

static void attach(struct nic *nic)
{
    const struct target target = {&pci_source, "0a:00.1", .may_clear = true};
    assert_int_equal(pci_source.attach(nic->fixture.shared, &target, &nic->error), 0);
    assert_int_equal(read_round(nic), STATE_OK);
}

static void watch_82599(struct nic *nic)
{
    make(nic, "0x10fb\n");
    attach(nic);
}

static void let_time_pass(struct nic *nic, int64_t seconds)
{
    struct pci_history *history = (void *)nic->fixture.collector->call_state;
    history->read_at -= seconds * SECOND;
}

static struct stat_value value(const struct nic *nic, const char *name)
{
    return stat_of(&nic->fixture, name, NULL).value;
}

TEST(addresses_are_spelt_as_in_sysfs)
{
    static const char *const good[][2] = {{"00:03.0", "0000:00:03.0"},
                                          {"0001:AF:1F.7", "0001:af:1f.7"},
                                          {"10000:01:00.0", "10000:01:00.0"}};
    static const char *const bad[] = {"",        "eth0",       "00:03",      "0:3.0",    "00:20.0",
                                      "00:03.8", "00:03.0/..", "../00:03.0", "00:03.0\n"};
    struct short_text address;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(pci_address_parse(good[i][0], &address));
        assert_string_equal(address.text, good[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(pci_address_parse(bad[i], &address));
}

TEST(of_several_faults_the_one_that_explains_most_is_told)
{
    struct nic nic;
    make(&nic, "0x10ed\n");
    put(&nic, "physfn", "");
    bind_driver(&nic, "ixgbe");
    resize_bar(&nic, 0x877c);
    put(&nic, "power_state", "D3cold\n");
    poke(&nic, "config", POWER_CONTROL, 3);
    poke(&nic, "config", COMMAND, 0x00100004);
    set(&nic, STATUS, UINT32_MAX);

    assert_says(try_as(&nic, "0a:00", false), "pci:0a:00: an address is written like");
    assert_says(try_as(&nic, "0a:00.0", false), "pci:0000:0a:00.0: there is no such PCI device");
    assert_says(try_as(&nic, "0a:00.1", false), "virtual function");
    unlink(path_to(&nic, "physfn"));
    assert_says(try_as(&nic, "0a:00.1", false), "8086:10ed is not");
    put(&nic, "device", "0x10fb\n");
    put(&nic, "vendor", "0x15b3\n");
    assert_says(try_as(&nic, "0a:00.1", false), "15b3:10fb is not");
    put(&nic, "vendor", "0x8086\n");
    assert_says(try_as(&nic, "0a:00.1", false), "kernel driver ixgbe is bound");
    bind_driver(&nic, NULL);
    assert_says(try_as(&nic, "0a:00.1", false), "--take-counts");
    assert_says(try(&nic), "BAR 0 has 34684 bytes");
    resize_bar(&nic, 0x8780);
    assert_says(try(&nic), "asleep (D3cold)");
    put(&nic, "power_state", "unknown\n");
    assert_says(try(&nic), "asleep (D3)");
    poke(&nic, "config", POWER_CONTROL, 0);
    assert_says(try(&nic), "memory decoding is off");
    poke(&nic, "config", COMMAND, UINT32_MAX);
    assert_says(try(&nic), "does not answer");
    poke(&nic, "config", COMMAND, 0x00100002);
    assert_says(try(&nic), "all ones");
    set(&nic, STATUS, 0);
    assert_string_equal(try(&nic), "");
    finish(&nic);
}

TEST(only_drivers_known_to_leave_the_registers_alone_are_accepted)
{
    struct nic nic;
    make(&nic, "0x10fb\n");
    for (const char *const *name = NAMES("vfio-pci", "uio_pci_generic", "igb_uio", "pci-stub");
         *name; name++) {
        bind_driver(&nic, *name);
        assert_string_equal(try(&nic), "");
    }
    bind_driver(&nic, "vfio-pci-2");
    assert_says(try(&nic), "kernel driver vfio-pci-2");
    finish(&nic);
}

TEST(a_second_viewer_is_refused)
{
    struct nic nic;
    watch_82599(&nic);
    assert_says(try_as(&nic, "0000:0A:00.1", true), "watched already");
    assert_int_equal(read_round(&nic), STATE_OK);
    finish(&nic);
}

TEST(the_bar_is_mapped_read_only)
{
    struct nic nic;
    struct buffer maps = {0};
    watch_82599(&nic);
    /* qemu-user makes up /proc/self/maps. */
    assert_int_equal(buffer_read_file(&maps, "/proc/thread-self/maps"), 0);
    *(char *)must_have(strstr(maps.data, path_to(&nic, "resource0"))) = '\0';
    assert_says(must_have(strrchr(maps.data, '\n')), " r--s ");
    buffer_free(&maps);
    finish(&nic);
}

TEST(each_82599_stat_comes_from_its_own_register)
{
    static const struct {
        const char *name, *instance;
        uint32_t offset;
        bool is_wide;
    } registers[] = {
        {"rx_good_packets", NULL, 0x4074, false},     {"rx_good_bytes", NULL, 0x4088, true},
        {"tx_good_packets", NULL, 0x4080, false},     {"tx_good_bytes", NULL, 0x4090, true},
        {"rx_crc_errors", NULL, 0x4000, false},       {"rx_undersize_errors", NULL, 0x40a4, false},
        {"rx_fragment_errors", NULL, 0x40a8, false},  {"rx_oversize_errors", NULL, 0x40ac, false},
        {"rx_jabber_errors", NULL, 0x40b0, false},    {"rx_size_64", NULL, 0x405c, false},
        {"rx_size_1024_to_max", NULL, 0x4070, false}, {"tx_size_64", NULL, 0x40d8, false},
        {"tx_size_1024_to_max", NULL, 0x40ec, false}, {"rx_set_packets", "set 0", 0x1030, false},
        {"rx_set_packets", "set 15", 0x13f0, false},  {"rx_set_bytes", "set 15", 0x13f4, true},
        {"tx_set_packets", "set 15", 0x63f0, false},  {"tx_set_bytes", "set 15", 0x8778, true},
    };
    struct nic nic;
    watch_82599(&nic);
    for (uint32_t i = 0; i < COUNT_OF(registers); i++) {
        set(&nic, registers[i].offset, 100 + i);
        if (registers[i].is_wide)
            set(&nic, registers[i].offset + 4, 9);
    }
    assert_int_equal(read_round(&nic), STATE_OK);
    for (uint32_t i = 0; i < COUNT_OF(registers); i++)
        assert_int_equal(
            stat_of(&nic.fixture, registers[i].name, registers[i].instance).value.count,
            100 + i + (registers[i].is_wide ? UINT64_C(9) << 32 : 0));
    size_t moved = 0;
    for (size_t i = 0; i < stat_count(&nic.fixture); i++)
        moved += stat_at(&nic.fixture, (int)i).value.count != 0;
    assert_int_equal(moved, COUNT_OF(registers));
    finish(&nic);
}

TEST(stats_are_explained_and_paired_and_no_set_passes_for_a_queue)
{
    for (const char *const *id = NAMES("0x10fb", "0x100e", "0x10d3"); *id; id++) {
        struct nic nic;
        make(&nic, *id);
        attach(&nic);
        for (size_t i = 0; i < stat_count(&nic.fixture); i++) {
            struct stat_decl decl = stat_at(&nic.fixture, (int)i).decl;
            assert_non_null(decl.meaning);
            assert_true(decl.clear_on_read);
            assert_int_equal(decl.queue, STAT_NONE);
            if (decl.instance)
                assert_int_equal(decl.coverage, STAT_COVERS_SOME);
            if (decl.unit != STAT_UNIT_BYTES)
                continue;
            int stem = (int)(strlen(decl.name) - strlen("bytes"));
            const struct short_text packets = format_short("%.*spackets", stem, decl.name);
            assert_int_equal(decl.packets,
                             stat_of(&nic.fixture, packets.text, decl.instance).index);
        }
        finish(&nic);
    }
}

TEST(old_counts_are_discarded_and_later_ones_add_up)
{
    struct nic nic;
    make(&nic, "0x10fb\n");
    set(&nic, GPTC, UINT32_MAX);
    attach(&nic);
    assert_int_equal(value(&nic, "tx_good_packets").count, 0);
    set(&nic, GPTC, 30);
    read_round(&nic);
    set(&nic, GPTC, 12);
    read_round(&nic);
    assert_int_equal(value(&nic, "tx_good_packets").count, 42);
    assert_near(value(&nic, "tx_good_packets").rate, 12, 0);
    assert_false(value(&nic, "tx_good_packets").flags & STAT_LOWER_BOUND);
    assert_says(nic.fixture.block->remarks->message, "both short");
    finish(&nic);
}

TEST(the_82599s_missed_frames_are_drops_and_not_good_ones)
{
    struct nic nic;
    watch_82599(&nic);
    set(&nic, MPC0, 5);
    set(&nic, MPC0 + 7 * 4, 6);
    set(&nic, 0x1430 + 15 * 0x40, 100);
    set(&nic, GPRC, 9);
    read_round(&nic);
    assert_int_equal(value(&nic, "rx_missed").count, 11);
    assert_int_equal(stat_of(&nic.fixture, "rx_set_no_buffer", "set 15").value.count, 100);
    assert_int_equal(value(&nic, "rx_dropped").count, 111);
    assert_int_equal(value(&nic, "rx_good_packets").count, 0);

    set(&nic, MPC0, 0);
    set(&nic, MPC0 + 7 * 4, 0);
    set(&nic, GPRC, 50);
    read_round(&nic);
    assert_int_equal(value(&nic, "rx_good_packets").count, 9 + 50 - 11);
    finish(&nic);
}

TEST(a_full_register_gives_a_lower_bound)
{
    struct nic nic;
    watch_82599(&nic);
    set(&nic, GORCL, UINT32_MAX);
    let_time_pass(&nic, 4);
    assert_int_equal(read_round(&nic), STATE_OK);
    assert_false(value(&nic, "rx_good_bytes").flags & STAT_LOWER_BOUND);

    set(&nic, GORCL + 4, 0xf);
    let_time_pass(&nic, 60);
    assert_int_equal(read_round(&nic), STATE_OK);
    assert_int_equal(value(&nic, "rx_good_bytes").count, UINT32_MAX + UINT64_C(0xfffffffff));
    assert_true(value(&nic, "rx_good_bytes").flags & STAT_LOWER_BOUND);
    assert_says(nic.fixture.block->remarks->message, "was full");
    finish(&nic);
}

/* The next reading fails for this reason, and counts nothing. */
static void expect_lapse(struct nic *nic, const char *reason)
{
    uint64_t before = value(nic, "tx_good_packets").count;
    assert_int_equal(read_once(&nic->fixture), STATE_FAILED);
    assert_says(nic->fixture.block->remarks->message, reason);
    assert_int_equal(value(nic, "tx_good_packets").count, before);
    assert_false(value(nic, "tx_good_packets").flags & STAT_PRESENT);
}

static void expect_recovery(struct nic *nic)
{
    uint64_t before = value(nic, "tx_good_packets").count;
    set(nic, GPTC, 7);
    assert_int_equal(read_round(nic), STATE_OK);
    assert_true(value(nic, "tx_good_packets").flags & STAT_LOWER_BOUND);
    assert_int_equal(read_round(nic), STATE_OK);
    assert_int_equal(value(nic, "tx_good_packets").count, before + 7);
}

TEST(all_ones_are_no_traffic)
{
    struct nic nic;
    watch_82599(&nic);
    /* Away for a moment only. */
    set(&nic, GPTC, UINT32_MAX);
    discover(&nic);
    expect_lapse(&nic, "all ones");
    expect_recovery(&nic);

    /* Gone in mid-round, after long enough to fill the register. */
    let_time_pass(&nic, 300);
    discover(&nic);
    set(&nic, GPTC, UINT32_MAX);
    set(&nic, STATUS, UINT32_MAX);
    expect_lapse(&nic, "all ones");
    finish(&nic);
}

TEST(a_revoked_map_is_survived_with_every_signal_blocked)
{
    struct nic nic;
    sigset_t all;
    sigset_t before;
    watch_82599(&nic);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* First within the counters, then at the link. */
    for (int in_discovery = 0; in_discovery < 2; in_discovery++) {
        resize_bar(&nic, in_discovery ? 0 : 0x5000);
        discover(&nic);
        expect_lapse(&nic, "took back the map");
        resize_bar(&nic, BAR_SIZE);
        expect_recovery(&nic);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    finish(&nic);
}

TEST(reading_stops_while_a_driver_is_bound_or_the_device_sleeps)
{
    struct nic nic;
    watch_82599(&nic);
    set(&nic, GPTC, 5);
    bind_driver(&nic, "ixgbe");
    for (int round = 0; round < 2; round++) {
        discover(&nic);
        expect_lapse(&nic, "kernel driver ixgbe");
        /* Nothing is known of its carrier. */
        assert_int_equal(found_devices_events(nic.found_devices)->count, 0);
        assert_int_equal(nic.fixture.block->remarks->details->speed_mbit, 0);
    }
    bind_driver(&nic, NULL);
    expect_recovery(&nic);

    poke(&nic, "config", POWER_CONTROL, 3);
    discover(&nic);
    expect_lapse(&nic, "asleep");
    finish(&nic);
}

TEST(a_removed_device_leaves_the_found_devices_and_its_successor_is_identified_anew)
{
    struct nic nic;
    watch_82599(&nic);
    assert_int_equal(nftw(path_to(&nic, ""), remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    discover(&nic);
    assert_int_equal(nic.found->count, 0);
    plug_in(&nic, "0x1528\n");
    discover(&nic);
    expect_lapse(&nic, "8086:1528 is not");
    put(&nic, "device", "0x100e\n");
    assert_int_equal(read_round(&nic), STATE_OK);
    assert_true(value(&nic, "rx_no_buffer").flags & STAT_PRESENT);
    finish(&nic);
}

TEST(link_state_and_speed)
{
    static const struct {
        const char *id;
        uint32_t offset, value, speed;
        bool up, half;
    } cases[] = {
        {"0x10fb", LINKS, UP_AT_10G, 10000, true, false},
        {"0x10fb", LINKS, 0x60000000, 1000, true, false},
        {"0x10fb", LINKS, 0x50000000, 100, true, false},
        {"0x10fb", LINKS, 0x30000000, 0, false, false},
        {"0x100e", STATUS, 0x83, 1000, true, false},
        {"0x100e", STATUS, 0x42, 100, true, true},
        {"0x10d3", STATUS, 0x03, 10, true, false},
        {"0x10d3", STATUS, 0x80, 0, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct nic nic;
        make(&nic, cases[i].id);
        set(&nic, cases[i].offset, cases[i].value);
        attach(&nic);
        assert_string_equal(nic.found->devices[0].name, "pci:0000:0a:00.1");
        assert_string_equal(nic.found->devices[0].kind, "pci");
        assert_int_equal(nic.found->devices[0].carrier, cases[i].up);
        assert_int_equal(nic.fixture.block->remarks->details->speed_mbit, cases[i].speed);
        assert_int_equal(nic.fixture.block->remarks->details->half_duplex, cases[i].half);
        finish(&nic);
    }
}

TEST(two_spellings_of_an_address_are_one_target)
{
    assert_true(pci_source.includes("0000:0a:00.1", "0a:00.1"));
    assert_false(pci_source.includes("0000:0a:00.1", "0a:00.0"));
}

RUN_TESTS(CASE(addresses_are_spelt_as_in_sysfs), CASE(two_spellings_of_an_address_are_one_target),
          CASE(of_several_faults_the_one_that_explains_most_is_told),
          CASE(only_drivers_known_to_leave_the_registers_alone_are_accepted),
          CASE(a_second_viewer_is_refused), CASE(the_bar_is_mapped_read_only),
          CASE(each_82599_stat_comes_from_its_own_register),
          CASE(stats_are_explained_and_paired_and_no_set_passes_for_a_queue),
          CASE(old_counts_are_discarded_and_later_ones_add_up),
          CASE(the_82599s_missed_frames_are_drops_and_not_good_ones),
          CASE(a_full_register_gives_a_lower_bound), CASE(all_ones_are_no_traffic),
          CASE(a_revoked_map_is_survived_with_every_signal_blocked),
          CASE(reading_stops_while_a_driver_is_bound_or_the_device_sleeps),
          CASE(a_removed_device_leaves_the_found_devices_and_its_successor_is_identified_anew),
          CASE(link_state_and_speed))
