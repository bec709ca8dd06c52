/* Turns a model's tables into stats, and its registers into readings. */
#ifndef SOURCES_PCI_PCI_REGISTERS_H
#define SOURCES_PCI_PCI_REGISTERS_H

#include "sources/pci/pci_device.h"
#include "stats/meter.h"

struct pci_link {
    bool up, half_duplex;
    uint32_t speed_mbit;
};

/* What one reading leaves for the next. Zeroed, the registers may hold anything. */
struct pci_history {
    int64_t read_at;
    uint64_t missed_owed; /* counted as missed, but not yet taken off the good packets */
};

/* How much of the BAR the model's registers take. */
size_t pci_registers_size(const struct pci_model *model);
void pci_registers_declare(const struct pci_identity *identity, struct stat_layout *layout);

/* This clears no counter. Returns 0 or -1. */
int pci_registers_link(const struct pci_device *device, struct pci_link *link, struct error *error);
/*
 * Reads and so clears every counter, with one reading for each stat declared. Returns how many had
 * stuck at their maximum, or -1.
 */
int pci_registers_take(const struct pci_device *device, struct pci_history *history,
                       struct stat_reading *readings, struct error *error);

#endif
