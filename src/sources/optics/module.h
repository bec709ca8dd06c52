/* The monitors of a transceiver, as SFF-8472, SFF-8636 and CMIS lay them out. */
#ifndef SOURCES_OPTICS_MODULE_H
#define SOURCES_OPTICS_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In thousandths of a degree, microvolts, microamperes and nanowatts. */
enum module_monitor { TEMPERATURE, SUPPLY, BIAS, TX_POWER, RX_POWER, MONITOR_COUNT };
enum { FIRST_OF_LANES = BIAS, MAX_LANES = 8 };
/* In the module's order. */
enum threshold { HIGH_ALARM, LOW_ALARM, HIGH_WARNING, LOW_WARNING, THRESHOLD_COUNT };

struct eeprom_place {
    uint8_t address, page, offset;
};

/* Reads within one half of a page, and returns 0 or -errno. */
struct eeprom {
    int (*read)(void *context, struct eeprom_place place, uint8_t *bytes, size_t size);
    void *context;
};

/* What does not change while it is plugged in. */
struct module {
    const struct module_standard *standard;
    const char *standard_name;
    char vendor[17], part[17];
    unsigned monitors, lanes, has_thresholds; /* a bit for each */
    int64_t thresholds[MONITOR_COUNT][THRESHOLD_COUNT];
    unsigned bias_shift;
    bool is_calibrated_outside;
    uint8_t calibration[36];
};

struct module_reading {
    unsigned monitors; /* a bit for each that was read */
    int64_t values[MONITOR_COUNT][MAX_LANES];
};

/* These return 0 or -errno, and never read a flag that reading clears. */
int module_identify(struct module *module, const struct eeprom *eeprom);
int module_read(const struct module *module, const struct eeprom *eeprom,
                struct module_reading *reading);

#endif
