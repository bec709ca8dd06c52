#include "sources/kernel/attrs.h"

#include <assert.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <string.h>

static struct attr attr_at(const struct nlattr *header)
{
    if (!header)
        return (struct attr){0};
    return (struct attr){nla_data(header), (size_t)nla_len(header), (unsigned)nla_type(header)};
}

struct attr attrs_of(const struct nlmsghdr *message, size_t header_size)
{
    int header = (int)NLMSG_ALIGN(header_size);
    if (!nlmsg_valid_hdr(message, header))
        return (struct attr){0};
    return (struct attr){(const char *)nlmsg_attrdata(message, header),
                         (size_t)nlmsg_attrlen(message, header), 0};
}

bool attr_next(struct attr *rest, struct attr *attr)
{
    const struct nlattr *header = (const void *)rest->data;
    int left = (int)rest->size;
    if (!nla_ok(header, left))
        return false;
    *attr = attr_at(header);
    rest->data = (const char *)nla_next(header, &left);
    /* The last one may lack its padding. */
    rest->size = left > 0 ? (size_t)left : 0;
    return true;
}

struct attr attr_find(struct attr nest, unsigned type)
{
    return attr_at(nla_find((const void *)nest.data, (int)nest.size, (int)type));
}

const char *attr_text(struct attr attr)
{
    return attr.size && memchr(attr.data, '\0', attr.size) ? attr.data : "";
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
    size_t padded = (size_t)nla_total_size((int)size);
    assert(writer->size + padded <= sizeof writer->data);
    memcpy(writer->data + writer->size, &header, sizeof header);
    memcpy(writer->data + writer->size + sizeof header, data, size);
    writer->size += padded;
}

void attr_put_u32(struct attr_writer *writer, unsigned type, uint32_t value)
{
    attr_put(writer, type, &value, sizeof value);
}

void attr_put_nest(struct attr_writer *writer, unsigned type, const struct attr_writer *nest)
{
    attr_put(writer, type | NLA_F_NESTED, nest->data, nest->size);
}
