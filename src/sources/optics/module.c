#include "sources/optics/module.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { A0 = 0x50, A2 = 0x51, HALF = 128, ALL_MONITORS = (1 << MONITOR_COUNT) - 1 };
enum { SFP = 0x03, CALIBRATION = 56 };

struct module_standard {
    const char *name;
    size_t lanes;
    uint8_t vendor, part; /* in page 0 */
    struct eeprom_place monitors[MONITOR_COUNT], thresholds[MONITOR_COUNT];
};

/* clang-format off */
static const struct module_standard sff8472 = {"SFF-8472", 1, 20, 40,
    {{A2, 0, 96}, {A2, 0, 98}, {A2, 0, 100}, {A2, 0, 102}, {A2, 0, 104}},
    {{A2, 0, 0}, {A2, 0, 8}, {A2, 0, 16}, {A2, 0, 24}, {A2, 0, 32}}};
static const struct module_standard sff8636 = {"SFF-8636", 4, 148, 168,
    {{A0, 0, 22}, {A0, 0, 26}, {A0, 0, 42}, {A0, 0, 50}, {A0, 0, 34}},
    {{A0, 3, 128}, {A0, 3, 144}, {A0, 3, 184}, {A0, 3, 192}, {A0, 3, 176}}};
static const struct module_standard cmis = {"CMIS", 8, 129, 148,
    {{A0, 0, 14}, {A0, 0, 16}, {A0, 0x11, 170}, {A0, 0x11, 154}, {A0, 0x11, 186}},
    {{A0, 2, 128}, {A0, 2, 136}, {A0, 2, 184}, {A0, 2, 176}, {A0, 2, 192}}};
/* clang-format on */

static int read_at(const struct eeprom *eeprom, struct eeprom_place place, uint8_t *bytes,
                   size_t size)
{
    return eeprom->read(eeprom->context, place, bytes, size);
}

static unsigned word_at(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static double float_at(const uint8_t *bytes)
{
    uint32_t bits = (uint32_t)word_at(bytes) << 16 | word_at(bytes + 2);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Such a module gives a polynomial for the received power, and a slope and offset for the rest. */
static double calibrate(const uint8_t *constants, enum module_monitor monitor, double raw)
{
    static const size_t places[] = {
        [BIAS] = 20, [TX_POWER] = 24, [TEMPERATURE] = 28, [SUPPLY] = 32};
    if (monitor != RX_POWER)
        return raw * word_at(constants + places[monitor]) / 256 +
               (int16_t)word_at(constants + places[monitor] + 2);
    double power = 0;
    for (size_t term = 0; term < 5; term++)
        power = power * raw + float_at(constants + 4 * term);
    return power;
}

static int64_t decode(const struct module *module, enum module_monitor monitor,
                      const uint8_t *bytes)
{
    static const double units[MONITOR_COUNT] = {1000.0 / 256, 100, 2, 100, 100};
    double value = monitor == TEMPERATURE ? (int16_t)word_at(bytes) : (double)word_at(bytes);
    if (module->is_calibrated_outside)
        value = fmin(fmax(calibrate(module->calibration, monitor, value),
                          monitor == TEMPERATURE ? INT16_MIN : 0),
                     UINT16_MAX);
    return llround(value * units[monitor]) * (monitor == BIAS ? 1 << module->bias_shift : 1);
}

static bool has_checksum(const uint8_t *page, size_t checksum_at)
{
    uint8_t sum = 0;
    for (size_t at = HALF; at < checksum_at; at++)
        sum = (uint8_t)(sum + page[at]);
    return sum == page[checksum_at];
}

static const struct module_standard *standard_of(uint8_t identifier)
{
    if (identifier == 0x0c || identifier == 0x0d || identifier == 0x11)
        return &sff8636;
    if (identifier == 0x18 || identifier == 0x19 || (identifier >= 0x1e && identifier <= 0x20))
        return &cmis;
    return identifier == SFP ? &sff8472 : NULL;
}

/*
 * Some drivers read eight bytes for one, and from byte 0 that reaches the flags of a QSFP. So its
 * identifier is taken from the copy in byte 128, where the checksum shows that it is one.
 */
static int find_standard(struct module *module, const struct eeprom *eeprom, uint8_t *page)
{
    int error = read_at(eeprom, (struct eeprom_place){A0, 0, HALF}, page + HALF, HALF);
    module->standard = error ? NULL : standard_of(page[HALF]);
    if (module->standard && module->standard != &sff8472 &&
        has_checksum(page, module->standard == &cmis ? 222 : 191))
        return 0;
    /* An SFP may lack that half. Any other failure is not worth the risk. */
    if (error && error != -EINVAL)
        return error;
    error = read_at(eeprom, (struct eeprom_place){A0, 0, 0}, page, 1);
    module->standard = standard_of(page[0]);
    return error ? error : module->standard ? 0 : -EPROTO;
}

static int identify_sfp(struct module *module, const struct eeprom *eeprom, uint8_t *page)
{
    enum {
        FIRST = 20,
        KIND = 92,
        HAS_MONITORS = 1 << 6,
        OUTSIDE = 1 << 4,
        NEEDS_ADDRESS_CHANGE = 1 << 2
    };
    int error =
        read_at(eeprom, (struct eeprom_place){A0, 0, FIRST}, page + FIRST, KIND + 1 - FIRST);
    if (error || !(page[KIND] & HAS_MONITORS) || (page[KIND] & NEEDS_ADDRESS_CHANGE))
        return error;
    module->monitors = ALL_MONITORS;
    module->is_calibrated_outside = page[KIND] & OUTSIDE;
    return module->is_calibrated_outside
               ? read_at(eeprom, (struct eeprom_place){A2, 0, CALIBRATION}, module->calibration,
                         sizeof module->calibration)
               : 0;
}

static int identify_qsfp(struct module *module, const struct eeprom *eeprom, const uint8_t *page)
{
    enum {
        TECHNOLOGY = 147,
        FIRST_COPPER = 0xa0,
        OPTIONS = 220,
        HAS_TX_POWER = 1 << 2,
        UNUSED_LANES = 113
    };
    if (page[TECHNOLOGY] >= FIRST_COPPER)
        return 0;
    module->monitors = ALL_MONITORS & ~(page[OPTIONS] & HAS_TX_POWER ? 0U : 1U << TX_POWER);
    uint8_t unused = 0;
    int error = read_at(eeprom, (struct eeprom_place){A0, 0, UNUSED_LANES}, &unused, 1);
    module->lanes &= ~(unsigned)unused;
    return error;
}

static int identify_cmis(struct module *module, const struct eeprom *eeprom, const uint8_t *page)
{
    enum { MEDIA = 85, PASSIVE_COPPER = 3, UNUSED_LANES = 210, ADVERTISED = 159 };
    uint8_t media = 0;
    uint8_t has[2];
    int error = read_at(eeprom, (struct eeprom_place){A0, 0, MEDIA}, &media, 1);
    if (error || media == PASSIVE_COPPER)
        return error;
    error = read_at(eeprom, (struct eeprom_place){A0, 1, ADVERTISED}, has, sizeof has);
    if (error)
        return error;
    module->monitors = (has[0] & 3U) | (has[1] & 7U) << FIRST_OF_LANES;
    module->bias_shift = has[1] >> 3 & 3;
    module->lanes &= ~(unsigned)page[UNUSED_LANES];
    return 0;
}

/* A module without pages answers with page 0, and one without thresholds with zeros. */
static void read_thresholds(struct module *module, const struct eeprom *eeprom, const uint8_t *page)
{
    for (enum module_monitor monitor = 0; monitor < MONITOR_COUNT; monitor++) {
        struct eeprom_place place = module->standard->thresholds[monitor];
        uint8_t bytes[2 * THRESHOLD_COUNT];
        if (!(module->monitors >> monitor & 1) || read_at(eeprom, place, bytes, sizeof bytes) ||
            (place.page && memcmp(bytes, page + place.offset, sizeof bytes) == 0))
            continue;
        int64_t *limits = module->thresholds[monitor];
        for (size_t i = 0; i < THRESHOLD_COUNT; i++)
            limits[i] = decode(module, monitor, bytes + 2 * i);
        if (limits[HIGH_ALARM] > limits[LOW_ALARM] && limits[HIGH_WARNING] > limits[LOW_WARNING])
            module->has_thresholds |= 1U << monitor;
    }
}

static void copy_name(char *name, const uint8_t *bytes)
{
    size_t length = 16;
    while (length && (bytes[length - 1] == ' ' || !bytes[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '?');
}

int module_identify(struct module *module, const struct eeprom *eeprom)
{
    uint8_t page[2 * HALF] = {0};
    *module = (struct module){0};
    int error = find_standard(module, eeprom, page);
    if (error)
        return error;
    const struct module_standard *standard = module->standard;
    module->standard_name = standard->name;
    module->lanes = (1U << standard->lanes) - 1;
    error = standard == &sff8472   ? identify_sfp(module, eeprom, page)
            : standard == &sff8636 ? identify_qsfp(module, eeprom, page)
                                   : identify_cmis(module, eeprom, page);
    if (error)
        return error;
    copy_name(module->vendor, page + standard->vendor);
    copy_name(module->part, page + standard->part);
    read_thresholds(module, eeprom, page);
    return 0;
}

int module_read(const struct module *module, const struct eeprom *eeprom,
                struct module_reading *reading)
{
    *reading = (struct module_reading){0};
    for (enum module_monitor monitor = 0; monitor < MONITOR_COUNT; monitor++) {
        if (!(module->monitors >> monitor & 1))
            continue;
        struct eeprom_place place = module->standard->monitors[monitor];
        size_t lanes = (int)monitor < FIRST_OF_LANES ? 1 : module->standard->lanes;
        uint8_t bytes[2 * MAX_LANES];
        int error = read_at(eeprom, place, bytes, 2 * lanes);
        /* Most drivers cannot reach the page of CMIS's lanes. */
        if (place.page && (error == -EINVAL || error == -EOPNOTSUPP))
            continue;
        if (error)
            return error;
        reading->monitors |= 1U << monitor;
        for (size_t lane = 0; lane < lanes; lane++)
            reading->values[monitor][lane] = decode(module, monitor, bytes + 2 * lane);
    }
    /* A module that is starting, or that leaves a monitor out, shows zeros there. */
    if ((reading->monitors >> SUPPLY & 1) && reading->values[SUPPLY][0] == 0) {
        reading->monitors &= ~(1U << SUPPLY);
        if (reading->values[TEMPERATURE][0] == 0)
            reading->monitors = 0;
    }
    return 0;
}
