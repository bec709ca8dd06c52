#include "sources/netns/netns_holder.h"

#include <sys/stat.h>

/* False if it is only this program's. */
static bool write_path(struct buffer *path, const struct found_netns *found)
{
    buffer_clear(path);
    if (found->mount)
        buffer_puts(path, found->mount);
    else if (found->pids[0])
        buffer_printf(path, "/proc/%d/ns/net", found->pids[0]);
    return path->length > 0;
}

bool netns_is_held(struct netns_holder *holder)
{
    struct stat file;
    bool is_held = !holder->inode ||
                   (stat(buffer_text(&holder->path), &file) == 0 && file.st_ino == holder->inode);
    /* A scan misses a namespace whose one process hands it to a child meanwhile. */
    for (int try = 0; !is_held && try < 2; try++) {
        struct netns_scan scan = {0};
        is_held = !netns_scan(&scan);
        const struct found_netns *found = netns_scan_find(&scan, holder->inode);
        is_held |= found && write_path(&holder->path, found);
        netns_scan_free(&scan);
    }
    return is_held;
}

size_t netns_find_container(const char *wanted, struct buffer *path, struct netns_name *name)
{
    struct netns_scan scan = {0};
    size_t matches = 0;
    (void)netns_scan(&scan);
    for (size_t i = 0; i < scan.count; i++) {
        struct netns_name its = netns_name_of(&scan.list[i]);
        if (!netns_name_matches(&its, wanted))
            continue;
        matches++;
        *name = its;
        if (!write_path(path, &scan.list[i]))
            buffer_puts(path, "/proc/self/ns/net");
    }
    netns_scan_free(&scan);
    return matches;
}
