/* The files of /sys/class/net/NAME/statistics: a path and a number, or a number alone. */
#include <string.h>

#include "import/tools/formats.h"
#include "util/text.h"

static bool add(struct tool_reader *reader, const char *path, const char *value)
{
    struct words parts = words_of(path, "/");
    size_t count = parts.count;
    const char *name = word_at(&parts, count - 1);
    const char *device = word_is(&parts, count - 2, "statistics") ? word_at(&parts, count - 3) : "";
    bool is_known = saved_link_has(name) && !strpbrk(device, "*?{");
    if (is_known && (reader->tool != &sysfs_tool || strcmp(reader->device, device) != 0))
        tool_begin(reader, &sysfs_tool, device);
    if (is_known)
        tool_add_word(reader, name, NULL, value);
    words_free(&parts);
    return is_known;
}

static bool read_lone_number(struct tool_reader *reader, const char *value)
{
    struct interface_turns *files = &reader->command->statistics;
    char path[DEVICE_NAME_SIZE];
    text_copy(path, sizeof path, reader->label->statistic);
    reader->label->statistic[0] = '\0';
    /* In a loop with `date +%s`, the time is a number too. */
    bool is_time = reader->command->prints_epoch && strlen(value) == 10;
    if (is_time || (!path[0] && !files->count))
        return false;
    if (!path[0])
        turns_take(files, path);
    if (!add(reader, path, value) && strcmp(value, "0") != 0)
        tool_skip(reader, "is a count without its name, which `grep . FILE...` would print");
    return true;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    if (words_count_numbers(words, 0) == 1 && (words->count == 1 || word_is(words, 1, "<*|#*")))
        return read_lone_number(reader, words->list[0]);
    const struct shell_command *command = reader->command;
    if (!strstr(words->list[0], "statistics/") &&
        !(command->names_statistics && !command->stats.count))
        return false;
    struct words parts = words_of(words->line, BLANKS ":=");
    bool is_read = words_count_numbers(&parts, 1) == 1 && add(reader, parts.list[0], parts.list[1]);
    words_free(&parts);
    return is_read;
}

const struct tool sysfs_tool = {SAVED_LINK, .read = read_line};
