/* Loads from a map of device registers, which the kernel may revoke at any time. */
#ifndef SOURCES_PCI_PCI_BAR_H
#define SOURCES_PCI_PCI_BAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pci_bar {
    void *start; /* NULL while nothing is mapped */
    size_t size;
};

struct pci_load {
    uint32_t offset; /* a multiple of 4 */
    uint32_t value;
};

/* Maps it read-only. Returns 0 or -errno. */
int pci_bar_map(struct pci_bar *bar, int file, size_t size);
void pci_bar_unmap(struct pci_bar *bar);
/* Makes one 32-bit load for each, strictly in order. False if the map has been revoked. */
bool pci_bar_load(const struct pci_bar *bar, struct pci_load *loads, size_t count);

#endif
