/* What the running kernel's BTF, its description of its own types, says about dropping. */
#ifndef SOURCES_DROPS_KERNEL_TYPES_H
#define SOURCES_DROPS_KERNEL_TYPES_H

#include "sources/drops/libbpf.h"
#include "sources/drops/maps.h"

struct reason_name {
    uint32_t number;
    char name[REASON_SIZE];
};

/* All zeros is empty. */
struct kernel_types {
    bool tells_receiver; /* the tracepoint has a fourth argument */
    struct reason_name *reasons;
    size_t count, capacity;
};

/* Replaces what it held. It fails if the kernel tells no reasons. */
int kernel_types_read(struct kernel_types *types, const struct libbpf *libbpf, struct error *error);
/* NULL if there is none. */
const char *kernel_types_reason(const struct kernel_types *types, uint32_t number);

#endif
