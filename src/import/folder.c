#include "import/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "import/archive_file.h"
#include "import/transcript.h"
#include "util/alloc.h"
#include "util/text.h"

enum { DEEPEST_FOLDER = 32, CHUNK_SIZE = 16384 };

bool path_is_folder_or_archive(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
           (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && archive_file_is_one(path)));
}

static int read_file(struct members *members, struct member *member, int folder, const char *name,
                     struct error *error)
{
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    char chunk[CHUNK_SIZE];
    ssize_t length = -1;
    int result = 0;
    while (descriptor >= 0 && result == 0 && !member->unread &&
           (length = read(descriptor, chunk, sizeof chunk)) > 0)
        result = members_append(members, member, chunk, (size_t)length, error);
    if (length < 0)
        member->unread = "cannot be read";
    if (descriptor >= 0)
        close(descriptor);
    return result;
}

/* A link is never followed, as one in a sosreport may lead to this machine's own counters. */
/* NOLINTNEXTLINE(misc-no-recursion): the depth is limited. */
static int walk(struct members *members, int descriptor, const char *path, int depth,
                struct error *error)
{
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder && (depth == 0 || strstr(path, "net")))
        return FAIL(error, "cannot read %s/%s: %s", members->name, path, strerror(errno));
    int result = 0;
    struct buffer inner = {0};
    for (const struct dirent *entry; folder && result == 0 && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        struct stat status;
        struct member *member = NULL;
        if (name[0] == '.' || fstatat(descriptor, name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        buffer_clear(&inner);
        buffer_printf(&inner, "%s%s%s", path, path[0] ? "/" : "", name);
        if (!S_ISDIR(status.st_mode))
            result = members_offer(members, inner.data, S_ISREG(status.st_mode), &member, error);
        else if (depth < DEEPEST_FOLDER)
            result = walk(members,
                          openat(descriptor, name, O_RDONLY | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW),
                          inner.data, depth + 1, error);
        if (member)
            result = read_file(members, member, descriptor, name, error);
    }
    buffer_free(&inner);
    if (folder)
        closedir(folder);
    return result;
}

static const char *name_of(const struct member *member)
{
    const char *slash = strrchr(member->path, '/');
    return slash ? slash + 1 : member->path;
}

static bool is_date(const struct member *member)
{
    return text_matches("date|date_-*|date.txt", name_of(member));
}

static int compare_members(const void *a, const void *b)
{
    return strverscmp(((const struct member *)a)->path, ((const struct member *)b)->path);
}

/* A file that is named after its command is one view, whatever the other files hold. */
static uint64_t view_of(const struct member *member)
{
    const char *name = name_of(member);
    bool is_commands = member->is_known || text_matches("ip_-*|tc_-*|nstat_-*|netstat_-*", name);
    bool is_drivers = strstr(name, "ethtool_-S_") && !strstr(name, "_--");
    bool is_statistic = strstr(member->path, "/statistics/");
    return is_commands && !is_drivers && !is_statistic ? hash_bytes(HASH_START, name, strlen(name))
                                                       : 0;
}

static void read_member(struct dumps *dumps, const struct members *members, struct member *member,
                        size_t number)
{
    struct buffer path = {0};
    buffer_printf(&path, "%s/%s", members->name, member->path);
    *APPEND(dumps->paths, dumps->path_count, dumps->path_capacity) = path.data;
    const struct text_place whole = {.file = path.data};
    struct buffer *text = &member->text;
    if (member->unread)
        dumps_add_gap(dumps, whole, member->unread);
    /* Captures and pictures lie beside the text. UTF-16 has zeros too, but never two in a row. */
    if (!text->length || memmem(text->data, text->length, "\0\0\0", 3))
        return;
    struct error fault;
    const struct transcript transcript = {must_have(fmemopen(text->data, text->length, "r")),
                                          path.data, number, view_of(member)};
    if (transcript_read(dumps, transcript, &fault) == 0)
        return;
    size_t length = strlen(path.data);
    bool has_path = strncmp(fault.text, path.data, length) == 0;
    struct buffer why = {0};
    buffer_printf(&why, "is not read to its end (%s%.90s)", has_path ? "line " : "",
                  fault.text + (has_path ? length + 1 : 0));
    dumps_add_gap(dumps, whole, why.data);
    buffer_free(&why);
}

static bool find_date(const struct members *members, struct saved_date *date)
{
    /* The last is in UTC, if there are two. */
    for (size_t i = members->count; i-- > 0;) {
        const char *text = buffer_text(&members->list[i].text);
        char *line = must_have(strndup(text, strcspn(text, "\r\n")));
        bool is_read = is_date(&members->list[i]) && date_line_read(line, date) == DATE_READ;
        free(line);
        if (is_read)
            return true;
    }
    return false;
}

static void give_date(struct dump *list, size_t first, size_t end, struct saved_date date)
{
    for (size_t at = first; at < end; at++) {
        if (!list[at].date_line) {
            list[at].date_line = 1;
            list[at].date = date;
        }
    }
}

int folder_read(struct dumps *dumps, const char *path, size_t number, struct error *error)
{
    struct members members = {.name = path};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    int result = descriptor < 0 && errno == ENOTDIR ? archive_file_read(&members, path, error)
                                                    : walk(&members, descriptor, "", 0, error);
    size_t first = dumps->count;
    size_t first_of_tools = dumps->tool_count;
    if (members.count)
        qsort(members.list, members.count, sizeof *members.list, compare_members);
    for (size_t i = 0; result == 0 && i < members.count; i++)
        if ((members.list[i].is_known || !members.is_sosreport) && !is_date(&members.list[i]))
            read_member(dumps, &members, &members.list[i], number);
    struct saved_date date;
    if (find_date(&members, &date)) {
        give_date(dumps->list, first, dumps->count, date);
        give_date(dumps->of_tools, first_of_tools, dumps->tool_count, date);
    }
    if (result == 0 && dumps->count == first && dumps->tool_count == first_of_tools)
        result = FAIL(error, "%s holds no file with network counters%s%s", path,
                      dumps->gaps.count ? ": " : "",
                      dumps->gaps.count ? dumps->gaps.events[dumps->gaps.count - 1].message : "");
    members_free(&members);
    return result;
}
