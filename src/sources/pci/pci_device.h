/* A PCI function in sysfs: whether its registers may be read, and the map of them. */
#ifndef SOURCES_PCI_PCI_DEVICE_H
#define SOURCES_PCI_PCI_DEVICE_H

#include "frame/device.h"
#include "sources/pci/pci_bar.h"
#include "sources/pci/pci_models.h"
#include "util/error.h"
#include "util/format.h"

struct pci_identity {
    const struct pci_model *model;
    uint32_t vendor, device;
    bool is_qemu;
};

struct pci_device {
    struct pci_identity identity;
    char driver[DEVICE_WORD_SIZE]; /* empty if none is bound */
    int directory, config, resource;
    uint8_t power_control; /* where that register is in config space; or 0 */
    struct pci_bar bar;
};

#define PCI_DEVICE_CLOSED ((struct pci_device){.directory = -1, .config = -1, .resource = -1})

/* Gives it as sysfs spells it. */
bool pci_address_parse(const char *text, struct short_text *address);
bool pci_address_is_vacant(const char *sys, const char *address);

/* These return 0, or -1 and the reason to keep away. None of them touches the BAR. */

/* Finds a known NIC that no kernel driver is using, from what sysfs remembers of it. */
int pci_device_find(struct pci_device *device, const char *sys, const char *address,
                    struct error *error);
/* Shuts out other viewers, and maps that much of BAR 0. */
int pci_device_map(struct pci_device *device, size_t size, struct error *error);
/* Whether what those two found still holds. */
int pci_device_check(struct pci_device *device, struct error *error);

void pci_device_close(struct pci_device *device);

#endif
