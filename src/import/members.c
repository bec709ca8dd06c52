#include "import/members.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

enum { MAX_ENTRIES = 2000000, MAX_KEPT = 100000, MAX_KEPT_MIB = 512, LONGEST_PATH = 4096 };

/* The paths begin with a slash here. */
#define OF_COMMANDS                                                                                \
    "*ethtool_-S_*|*ethtool_-i_*|*ethtool_-g_*|*ethtool_-l_*|*ip_-s_*link*|*ip_-s_*addr*|"         \
    "*ifconfig*|*nstat*|*netstat_-s|*netstat_-i|*tc_-s_*qdisc*"
#define OF_SYSTEM                                                                                  \
    "*/proc/net/dev|*/proc/net/snmp|*/proc/net/snmp6|*/proc/net/netstat|*/proc/net/xfrm_stat|"     \
    "*/proc/net/softnet_stat|*/net/*/statistics/*|*/sos_commands/*/date|*/sos_commands/*/"         \
    "date_--utc"
#define SYSTEM_FOLDERS "*/sos_*/*|*/proc/*|*/sys/*|*/etc/*|*/usr/*|*/var/*|*/.*"

static bool is_known(const char *path)
{
    const char *name = strrchr(path, '/');
    return text_matches(OF_SYSTEM, path) ||
           (strstr(path, "/sos_commands/networking/") && text_matches(OF_COMMANDS, name));
}

int members_offer(struct members *members, const char *path, bool is_regular,
                  struct member **member, struct error *error)
{
    *member = NULL;
    if (++members->seen > MAX_ENTRIES)
        return FAIL(error, "%s has over %d files", members->name, MAX_ENTRIES);
    if (strlen(path) > LONGEST_PATH)
        return FAIL(error, "%s has a path of over %d bytes", members->name, LONGEST_PATH);
    path += strncmp(path, "./", 2) == 0 ? 2 : 0;
    struct buffer rooted = {0};
    buffer_printf(&rooted, "/%s", path);
    members->is_sosreport |= strstr(rooted.data, "/sos_commands/") != NULL;
    bool known = is_known(rooted.data);
    bool is_wanted =
        known || (!members->is_sosreport && !text_matches(SYSTEM_FOLDERS, rooted.data));
    buffer_free(&rooted);
    if (!is_wanted)
        return 0;
    if (members->count == MAX_KEPT)
        return FAIL(error, "%s has over %d files that may hold counters", members->name, MAX_KEPT);
    struct member *added = APPEND(members->list, members->count, members->capacity);
    *added = (struct member){xstrdup(path), known,
                             .unread = is_regular ? NULL : "is a link or a device"};
    members->held += strlen(path);
    *member = is_regular ? added : NULL;
    return 0;
}

int members_append(struct members *members, struct member *member, const char *data, size_t size,
                   struct error *error)
{
    if (member->text.length + size > (size_t)MAX_MEMBER_MIB << 20) {
        member->unread = "is too long for a file in a folder";
        members->held -= member->text.length;
        buffer_free(&member->text);
        return 0;
    }
    if ((members->held += size) > (uint64_t)MAX_KEPT_MIB << 20)
        return FAIL(error, "%s has over %d MiB of files that may hold counters; name the files",
                    members->name, MAX_KEPT_MIB);
    buffer_append(&member->text, data, size);
    return 0;
}

void members_free(struct members *members)
{
    for (size_t i = 0; i < members->count; i++) {
        free(members->list[i].path);
        buffer_free(&members->list[i].text);
    }
    free(members->list);
}
