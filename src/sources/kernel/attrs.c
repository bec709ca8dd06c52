#include "sources/kernel/attrs.h"

#include <assert.h>
#include <string.h>

static size_t aligned(size_t size)
{
    return (size + NLA_ALIGNTO - 1) / NLA_ALIGNTO * NLA_ALIGNTO;
}

struct attr attrs_of(const struct nlmsghdr *message, size_t header_size)
{
    size_t start = sizeof *message + aligned(header_size);
    if (message->nlmsg_len < start)
        return (struct attr){0};
    return (struct attr){(const char *)message + start, message->nlmsg_len - start, 0};
}

bool attr_next(struct attr *rest, struct attr *attr)
{
    struct nlattr header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    if (header.nla_len < sizeof header || header.nla_len > rest->size)
        return false;
    *attr = (struct attr){rest->data + sizeof header, header.nla_len - sizeof header,
                          (unsigned)(header.nla_type & NLA_TYPE_MASK)};
    size_t taken = aligned(header.nla_len) < rest->size ? aligned(header.nla_len) : rest->size;
    rest->data += taken;
    rest->size -= taken;
    return true;
}

struct attr attr_find(struct attr nest, unsigned type)
{
    for (struct attr attr; attr_next(&nest, &attr);)
        if (attr.type == type)
            return attr;
    return (struct attr){0};
}

bool attr_number(struct attr attr, uint64_t *value)
{
    uint32_t narrow;
    if (attr.size == sizeof narrow) {
        memcpy(&narrow, attr.data, sizeof narrow);
        *value = narrow;
        return true;
    }
    if (attr.size != sizeof *value)
        return false;
    memcpy(value, attr.data, sizeof *value);
    return true;
}

void attr_numbers(struct attr nest, struct numbers *numbers)
{
    uint64_t value;
    for (struct attr attr; attr_next(&nest, &attr);)
        if (attr_number(attr, &value))
            numbers_set(numbers, attr.type, value);
}

void attr_put(struct attr_writer *writer, unsigned type, const void *data, size_t size)
{
    const struct nlattr header = {(uint16_t)(sizeof header + size), (uint16_t)type};
    assert(writer->size + aligned(header.nla_len) <= sizeof writer->data);
    memcpy(writer->data + writer->size, &header, sizeof header);
    memcpy(writer->data + writer->size + sizeof header, data, size);
    writer->size += aligned(header.nla_len);
}

void attr_put_u32(struct attr_writer *writer, unsigned type, uint32_t value)
{
    attr_put(writer, type, &value, sizeof value);
}

void attr_put_nest(struct attr_writer *writer, unsigned type, const struct attr_writer *nest)
{
    attr_put(writer, type | NLA_F_NESTED, nest->data, nest->size);
}
