#include "sources/ethtool/ethtool_counters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "names/names.h"
#include "sources/api/layout_hash.h"
#include "util/alloc.h"

/* Values are read too, because some drivers number their queues in a row of their own. */
int ethtool_counters_declare(struct ethtool_io *io, const char *names, uint32_t count,
                             const char *driver, struct stat_layout *layout)
{
    char *kept = xmemdup(names, (size_t)count * ETHTOOL_NAME_SIZE);
    const uint64_t *values;
    int result = ethtool_io_values(io, count, &values);
    struct name_reader reader = name_reader_start(layout, driver);
    for (size_t i = 0; result == 0 && i < count; i++) {
        const char *name = kept + i * ETHTOOL_NAME_SIZE;
        name_reader_add(&reader, name, strnlen(name, ETHTOOL_NAME_SIZE), values[i]);
    }
    name_reader_finish(&reader);
    free(kept);
    return result;
}

int ethtool_counters_read(struct ethtool_io *io, struct stat_reading *readings, size_t count)
{
    const uint64_t *values;
    int result = ethtool_io_values(io, (uint32_t)count, &values);
    if (!ethtool_io_still_selected(io))
        return -EAGAIN;
    for (size_t i = 0; result == 0 && i < count; i++)
        readings[i] = (struct stat_reading){values[i], true};
    return result;
}

uint64_t ethtool_counters_hash(const char *names, uint32_t count)
{
    return count ? layout_hash_add(0, names, (size_t)count * ETHTOOL_NAME_SIZE) : 0;
}

bool ethtool_counters_are_same(struct ethtool_io *io, uint64_t layout_hash)
{
    int count = ethtool_io_count(io);
    if (count <= 0)
        return layout_hash == 0 && (count == 0 || count == -EOPNOTSUPP);
    const char *names;
    return ethtool_io_names(io, (uint32_t)count, &names) == 0 &&
           ethtool_counters_hash(names, (uint32_t)count) == layout_hash;
}
