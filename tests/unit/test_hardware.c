/* PCIe from files that stand for /sys, and transceivers from images of their memory. */
#include "source_fixture.h"

#include <errno.h>

#include "analysis/hardware/health.h"
#include "sources/optics/module.h"
#include "util/alloc.h"

extern const struct source pcie_source;

#define CARD "class/net/eth0/device/"
#define SLOT "class/net/eth0/"

static void open_card(struct fixture *fixture, const char *speed, const char *width,
                      const char *slot_width)
{
    open_fixture(fixture, &pcie_source);
    fixture->devices->devices[0].carrier = true;
    put_file(fixture, "class/net/eth0/ifindex", "7\n");
    put_file(fixture, CARD "current_link_speed", speed);
    put_file(fixture, CARD "current_link_width", width);
    put_file(fixture, CARD "max_link_speed", "16.0 GT/s PCIe\n");
    put_file(fixture, CARD "max_link_width", "16\n");
    put_file(fixture, SLOT "max_link_speed", "32.0 GT/s PCIe\n");
    put_file(fixture, SLOT "max_link_width", slot_width);
}

/* The remarks of its warnings, as one text. */
static void assert_warnings(struct fixture *fixture, uint32_t port_mbit, const char *expected)
{
    read_once(fixture);
    struct source_track track = {.block = fixture->block, .traits = source_traits_of("pcie")};
    const struct device_state device = {.tracks = &track,
                                        .track_count = 1,
                                        .device = fixture->devices->devices,
                                        .details =
                                            &(struct device_details){.speed_mbit = port_mbit}};
    struct health health = {0};
    health_check_parts(&health, &(struct baseline_view){0}, &device);
    struct buffer remarks = {0};
    for (size_t i = 0; i < health.count; i++)
        if (health.list[i].warning)
            buffer_printf(&remarks, "%s: %s;", loss_causes[health.list[i].warning].id,
                          health.list[i].remark.text);
    assert_string_equal(buffer_text(&remarks), expected);
    buffer_free(&remarks);
    health_free(&health);
    close_fixture(fixture);
}

TEST(a_link_is_degraded_only_below_both_card_and_slot)
{
    struct fixture fixture;
    open_card(&fixture, "16.0 GT/s PCIe\n", "8\n", "16\n");
    assert_warnings(&fixture, 100000, "pcie_degraded: 16 GT/s x8 of 16 GT/s x16;");
    open_card(&fixture, "16.0 GT/s PCIe\n", "8\n", "8\n");
    assert_warnings(&fixture, 100000, "");
    open_card(&fixture, "2.5 GT/s PCIe\n", "16\n", "16\n");
    assert_warnings(&fixture, 25000, "pcie_degraded: 2.5 GT/s x16 of 16 GT/s x16;");
    open_card(&fixture, "Unknown\n", "0\n", "16\n");
    assert_warnings(&fixture, 100000, "");
}

TEST(a_narrow_slot_may_be_too_slow_for_the_port)
{
    struct fixture fixture;
    open_card(&fixture, "16.0 GT/s PCIe\n", "4\n", "4\n");
    assert_warnings(&fixture, 100000, "pcie_too_slow: 63.0 Gb/s for a port of 100 Gb/s;");
}

static void open_card_with_irqs(struct fixture *fixture, const char *node, const char *local_cpus)
{
    static const char *const cpus[] = {"1\n", "8\n", "9\n", "10-11\n", "\n"};
    open_card(fixture, "16.0 GT/s PCIe\n", "16\n", "16\n");
    put_file(fixture, CARD "numa_node", node);
    put_file(fixture, CARD "local_cpulist", local_cpus);
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        put_file(fixture, format_short(CARD "msi_irqs/%zu", 40 + i).text, "msix\n");
        put_file(fixture, format_short("irq/%zu/effective_affinity_list", 40 + i).text, cpus[i]);
    }
}

TEST(remote_interrupts_warn_only_if_the_node_has_room_for_them)
{
    struct fixture fixture;
    open_card_with_irqs(&fixture, "0\n", "0-3,16-19\n");
    assert_warnings(&fixture, 0, "wrong_numa_node: 3 of 4 are not on node 0;");
    open_card_with_irqs(&fixture, "0\n", "1\n");
    assert_warnings(&fixture, 0, "");
    open_card_with_irqs(&fixture, "-1\n", "0-3\n");
    assert_warnings(&fixture, 0, "");
}

/* Without pages, as some modules are: every page answers with page 0. */
struct image {
    uint8_t a0[256], a2[256];
};

static int read_image(void *context, struct eeprom_place place, uint8_t *bytes, size_t size)
{
    const struct image *image = context;
    assert_int_equal(place.offset / 128, (place.offset + size - 1) / 128);
    memcpy(bytes, (place.address == 0x51 ? image->a2 : image->a0) + place.offset, size);
    return 0;
}

static struct module_reading read_module(struct module *module, struct image *image)
{
    const struct eeprom eeprom = {read_image, image};
    struct module_reading reading;
    assert_int_equal(module_identify(module, &eeprom), 0);
    assert_int_equal(module_read(module, &eeprom, &reading), 0);
    return reading;
}

TEST(an_sfp_that_is_calibrated_outside_has_its_constants_applied)
{
    /* Received power is 2 x + 8, and the temperature is 1.5 x - 256. */
    struct image image = {{0x03, [92] = 0x50},
                          {[68] = 0x40,
                           [72] = 0x41,
                           [84] = 1,
                           0x80,
                           0xff,
                           0,
                           1,
                           [96] = 20,
                           0,
                           0x80,
                           0,
                           [104] = 0,
                           100}};
    struct module module;
    struct module_reading reading = read_module(&module, &image);
    assert_int_equal(reading.values[RX_POWER][0], 20800);
    assert_int_equal(reading.values[TEMPERATURE][0], 29000);
    assert_int_equal(module.has_thresholds, 0);
}

TEST(a_qsfp_gives_only_what_it_has)
{
    struct image image = {
        .a0 = {0x11, [22] = 30, [26] = 0x80, [113] = 0x0e, [128] = 0x11, [144] = 9, 0, 1, 0, 8, 0,
               2}};
    struct module module;
    struct module_reading reading = read_module(&module, &image);
    assert_int_equal(module.lanes, 1);
    assert_int_equal(module.has_thresholds, 0);
    assert_int_equal(reading.monitors, 1 << TEMPERATURE | 1 << SUPPLY | 1 << BIAS | 1 << RX_POWER);
    image.a0[147] = 0xa0; /* passive copper */
    assert_int_equal(read_module(&module, &image).monitors, 0);
    image.a0[0] = 0x7f;
    assert_int_equal(module_identify(&module, &(struct eeprom){read_image, &image}), -EPROTO);
}

RUN_TESTS(CASE(a_link_is_degraded_only_below_both_card_and_slot),
          CASE(a_narrow_slot_may_be_too_slow_for_the_port),
          CASE(remote_interrupts_warn_only_if_the_node_has_room_for_them),
          CASE(an_sfp_that_is_calibrated_outside_has_its_constants_applied),
          CASE(a_qsfp_gives_only_what_it_has))
