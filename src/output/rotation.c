#include "output/rotation.h"

#include <dirent.h>
#include <fcntl.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/sink.h"
#include "recording/records.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/guarded_path.h"
#include "util/paths.h"

/* A file ends at this share of the limit, so that deleting one leaves most of the past. */
enum { PARTS_PER_LIMIT = 4 };

#define PART ".part"
#define YEAR "(19|2[0-9])[0-9]{2}"
#define MONTH "(0[1-9]|1[0-2])"
#define DAY "(0[1-9]|[12][0-9]|3[01])"
#define HOUR "([01][0-9]|2[0-3])"
#define SIXTY "[0-5][0-9]"

/* What strftime() makes of each. Any other % is mere text, as in 100%.csv. */
static const struct conversion {
    const char *letters, *regex;
} conversions[] = {
    {"YG", YEAR},
    {"ygC", "[0-9]{2}"},
    {"m", MONTH},
    {"d", DAY},
    {"H", HOUR},
    {"I", MONTH},
    {"MSUVW", SIXTY},
    {"F", YEAR "-" MONTH "-" DAY},
    {"R", HOUR ":" SIXTY},
    {"T", HOUR ":" SIXTY ":" SIXTY},
    {"j", "[0-3][0-9]{2}"},
    {"uw", "[0-7]"},
    {"s", "[0-9]{10}"},
    {"a", "(Mon|Tue|Wed|Thu|Fri|Sat|Sun)"},
    {"A", "(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day"},
    {"bh", "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"},
    {"B", "(January|February|March|April|May|June|July|August|(Septem|Octo|Novem|Decem)ber)"},
    {"p", "[AP]M"},
    {"z", "[-+][0-9]{4}"},
    {"Z", "([A-Z]{3,5}|[-+][0-9]{2,4})"},
    {"%", "%"},
};

struct own_file {
    char *name;
    uint64_t size;
    int64_t modified;
    unsigned part;
};

struct rotated_files {
    DIR *directory;
    struct own_file *files;
    size_t count, capacity;
};

static const char *name_in(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const struct conversion *conversion_at(const char *text)
{
    for (size_t i = 0; text[0] == '%' && text[1] && i < COUNT_OF(conversions); i++)
        if (strchr(conversions[i].letters, text[1]))
            return &conversions[i];
    return NULL;
}

bool rotation_is_dated(const char *pattern)
{
    for (const char *at = name_in(pattern); *at; at++)
        if (conversion_at(at))
            return true;
    return false;
}

struct rotation rotation_start(const char *pattern, const struct report_format *format,
                               uint64_t limit)
{
    return (struct rotation){.pattern = xstrdup(pattern),
                             .format = format,
                             .limit = limit,
                             .access = sink_usual_access(format)};
}

void rotation_free(struct rotation *rotation)
{
    free(rotation->pattern);
    buffer_free(&rotation->dated);
    buffer_free(&rotation->path);
}

static void expand(struct buffer *out, const char *pattern, int64_t wall)
{
    const char *name = name_in(pattern);
    buffer_append(out, pattern, (size_t)(name - pattern));
    for (const char *at = name; *at; at++) {
        if (conversion_at(at))
            buffer_puts(out, format_local(wall, (const char[]){'%', *++at, '\0'}).text);
        else
            buffer_append(out, at, 1);
    }
}

static bool compile_pattern(regex_t *regex, const char *pattern)
{
    struct buffer text = {0};
    const char *extension = strrchr(pattern, '.');
    buffer_puts(&text, "^");
    for (const char *at = name_in(pattern); *at; at++) {
        const struct conversion *conversion = conversion_at(at);
        if (at == extension)
            buffer_puts(&text, "(\\" PART "[1-9][0-9]{0,8})?");
        if (conversion)
            buffer_puts(&text, conversion->regex);
        else
            buffer_printf(&text, "%s%c", strchr(".[\\()*+?{|^$", *at) ? "\\" : "", *at);
        at += conversion != NULL;
    }
    buffer_puts(&text, "$");
    bool is_compiled = regcomp(regex, text.data, REG_EXTENDED | REG_NOSUB) == 0;
    buffer_free(&text);
    return is_compiled;
}

static unsigned part_of(const char *name)
{
    const char *dot = memrchr(name, '.', (size_t)(strrchr(name, '.') - name));
    bool is_part = dot && strncmp(dot, PART, strlen(PART)) == 0;
    return is_part ? (unsigned)strtoul(dot + strlen(PART), NULL, 10) : 1;
}

static void name_part(struct buffer *out, const char *dated, unsigned part)
{
    const char *extension = strrchr(dated, '.');
    buffer_clear(out);
    if (part > 1)
        buffer_printf(out, "%.*s" PART "%u%s", (int)(extension - dated), dated, part, extension);
    else
        buffer_puts(out, dated);
}

/* This user's or the log's owner's, under one name only, beginning as we would write it, and in use
 * by no writer. */
static bool is_own(const struct rotation *rotation, int directory, const char *name,
                   struct stat *status)
{
    if (fstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status->st_mode))
        return false;
    int file = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_ours = fstat(file, status) == 0 &&
                   (status->st_uid == geteuid() || status->st_uid == rotation->access.owner) &&
                   status->st_nlink == 1 && sink_could_have_written(rotation->format, file) &&
                   !recording_has_writer(file);
    close(file);
    return is_ours;
}

static int compare_ages(const void *a, const void *b)
{
    const struct own_file *left = a;
    const struct own_file *right = b;
    if (left->modified != right->modified)
        return left->modified < right->modified ? -1 : 1;
    if (left->part != right->part)
        return left->part < right->part ? -1 : 1;
    return strcmp(left->name, right->name);
}

static DIR *open_directory(const char *pattern)
{
    struct buffer itself = {0};
    buffer_printf(&itself, "%.*s.", (int)(name_in(pattern) - pattern), pattern);
    struct guarded_path guarded;
    struct error shown_on_opening_the_log;
    DIR *directory = guarded_path_find(&guarded, itself.data, &shown_on_opening_the_log)
                         ? NULL
                         : opendir(guarded.path.data);
    guarded_path_free(&guarded);
    buffer_free(&itself);
    return directory;
}

bool rotation_reaches(const char *pattern, bool has_limit, const struct stat *file)
{
    struct stat status;
    if (strcmp(pattern, "-") == 0)
        return false;
    if (!has_limit && !rotation_is_dated(pattern))
        return stat(pattern, &status) == 0 && is_same_file(&status, file);
    regex_t regex;
    if (!compile_pattern(&regex, pattern))
        return false;
    DIR *directory = open_directory(pattern);
    bool reaches = false;
    for (const struct dirent *entry; directory && !reaches && (entry = readdir(directory));)
        reaches = regexec(&regex, entry->d_name, 0, NULL, 0) == 0 &&
                  fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 &&
                  is_same_file(&status, file);
    regfree(&regex);
    if (directory)
        closedir(directory);
    return reaches;
}

/* Oldest first, and without the present one. */
static struct rotated_files list_own_files(const struct rotation *rotation)
{
    struct rotated_files listing = {.directory = open_directory(rotation->pattern)};
    regex_t regex;
    if (!listing.directory || !compile_pattern(&regex, rotation->pattern))
        return listing;
    for (const struct dirent *entry; (entry = readdir(listing.directory));) {
        struct stat status;
        if (regexec(&regex, entry->d_name, 0, NULL, 0) == 0 &&
            strcmp(entry->d_name, name_in(buffer_text(&rotation->path))) != 0 &&
            is_own(rotation, dirfd(listing.directory), entry->d_name, &status))
            *APPEND(listing.files, listing.count, listing.capacity) = (struct own_file){
                xstrdup(entry->d_name), (uint64_t)status.st_size,
                status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec, part_of(entry->d_name)};
    }
    regfree(&regex);
    if (listing.count)
        qsort(listing.files, listing.count, sizeof *listing.files, compare_ages);
    return listing;
}

static void listing_free(struct rotated_files *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        free(listing->files[i].name);
    free(listing->files);
    if (listing->directory)
        closedir(listing->directory);
}

/* One that another writer has counts too, so that a second writer is refused there. */
static unsigned last_part(const struct rotation *rotation)
{
    DIR *directory = open_directory(rotation->pattern);
    struct buffer name = {0};
    unsigned last = 1;
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        unsigned part = strchr(entry->d_name, '.') ? part_of(entry->d_name) : 0;
        name_part(&name, name_in(rotation->dated.data), part);
        if (part > last && strcmp(name.data, entry->d_name) == 0)
            last = part;
    }
    buffer_free(&name);
    if (directory)
        closedir(directory);
    return last;
}

bool rotation_turn(struct rotation *rotation, int64_t wall, uint64_t size)
{
    struct buffer dated = {0};
    expand(&dated, rotation->pattern, wall == NO_WALL_TIME ? clock_wall() : wall);
    bool is_new = strcmp(buffer_text(&dated), buffer_text(&rotation->dated)) != 0;
    buffer_free(&rotation->dated);
    rotation->dated = dated;
    bool has_parts = rotation->limit && !rotation->format->gather;
    if (is_new)
        rotation->part = has_parts ? last_part(rotation) : 1;
    else if (has_parts && size >= rotation->limit / PARTS_PER_LIMIT)
        rotation->part++;
    else
        return false;
    name_part(&rotation->path, buffer_text(&dated), rotation->part);
    /* Not known until the directory has been read. */
    rotation->older_size = UINT64_MAX / 2;
    return true;
}

void rotation_prune(struct rotation *rotation, uint64_t size)
{
    if (!rotation->limit || !rotation->older_size || rotation->older_size + size <= rotation->limit)
        return;
    struct rotated_files listing = list_own_files(rotation);
    rotation->older_size = 0;
    for (size_t i = 0; i < listing.count; i++)
        rotation->older_size += listing.files[i].size;
    for (size_t i = 0; i < listing.count && rotation->older_size + size > rotation->limit; i++) {
        (void)unlinkat(dirfd(listing.directory), listing.files[i].name, 0);
        rotation->older_size -= listing.files[i].size;
    }
    listing_free(&listing);
}
