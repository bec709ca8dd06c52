/* Netlink attributes: reading those of a reply, and writing the few of a request. */
#ifndef SOURCES_KERNEL_ATTRS_H
#define SOURCES_KERNEL_ATTRS_H

#include <linux/netlink.h>

#include "sources/api/listing.h"

/* One attribute, or a message's whole run of them. All zeros is one that is missing. */
struct attr {
    const char *data;
    size_t size;
    unsigned type;
};

/* Those that follow the message's fixed header. */
struct attr attrs_of(const struct nlmsghdr *message, size_t header_size);
/* Takes from the front of `rest`, and is false at its end. */
bool attr_next(struct attr *rest, struct attr *attr);
struct attr attr_find(struct attr nest, unsigned type);

/* Empty if it is missing or not terminated. */
const char *attr_text(struct attr attr);
/* The kernel sends many numbers in four bytes while they fit, and in eight after. */
bool attr_number(struct attr attr, uint64_t *value);
/* Keeps each attribute that is a number at the place of its type. */
void attr_numbers(struct attr nest, struct numbers *numbers);

enum { ATTR_WRITER_SIZE = 640 };

/* All zeros is empty. */
struct attr_writer {
    char data[ATTR_WRITER_SIZE];
    size_t size;
};

void attr_put(struct attr_writer *writer, unsigned type, const void *data, size_t size);
void attr_put_u32(struct attr_writer *writer, unsigned type, uint32_t value);
void attr_put_nest(struct attr_writer *writer, unsigned type, const struct attr_writer *nest);

#endif
