/* The NICs that the pci source knows, and where their registers are. */
#ifndef SOURCES_PCI_PCI_MODELS_H
#define SOURCES_PCI_PCI_MODELS_H

#include "stats/layout.h"

/* Every model has a status register here, which is never all ones while the device answers. */
enum { PCI_STATUS_REGISTER = 0x0008 };

enum pci_trait {
    PCI_BY_SET = 1 << 0,       /* each copy is a stat; otherwise the copies are added up */
    PCI_MISSED = 1 << 1,       /* what a later PCI_HOLDS_MISSED counts too */
    PCI_HOLDS_MISSED = 1 << 2, /* by an erratum, which is corrected for */
    PCI_QEMU_KEEPS = 1 << 3,   /* QEMU's model does not clear it */
};

/* Registers are read in the order listed. Bytes come right after the packets that they are of. */
struct pci_counter {
    const char *name;
    uint32_t offset; /* 0 for the sum of the drops that follow */
    enum stat_dir dir;
    enum stat_unit unit;
    const char *meaning;
    enum stat_trouble trouble;
    enum stat_coverage coverage;
    enum stat_fcs fcs;
    uint8_t high_bits; /* in the next register, if it has a high half */
    uint8_t copies;    /* 0 for one */
    uint8_t stride;
    uint8_t traits;
    struct stat_bucket bucket;
};

struct pci_link_register {
    uint32_t offset;
    uint32_t up, full_duplex; /* bits; without the latter it is always full */
    unsigned speed_shift;     /* of a field of two bits */
    uint32_t speeds_mbit[4];
};

enum { PCI_MAX_TABLES = 4 };

struct pci_model {
    const char *name;
    const uint16_t *ids; /* Intel's, ending with 0 */
    uint32_t top_speed_mbit;
    const struct pci_link_register *link;
    /* Each ends with a row that has no name, and the list with NULL. */
    const struct pci_counter *tables[PCI_MAX_TABLES + 1];
};

/* NULL if unknown. */
const struct pci_model *pci_model_find(uint32_t vendor, uint32_t device);

#endif
