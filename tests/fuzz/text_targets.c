/* The targets whose input is text that people write or save. */
#include <stdlib.h>
#include <string.h>

#include "import/lines/dump_line.h"
#include "import/transcript.h"
#include "names/names.h"
#include "options/table.h"
#include "output/formats.h"
#include "outputs.h"
#include "sources/netns/netns_name.h"
#include "util/alloc.h"

/* One file, or two. */
void fuzz_dump(struct input_part input)
{
    const struct parts parts = parts_of(input);
    const char *second = parts.count > 1 ? put_file("web1/eth1.txt", parts.list[1]) : NULL;
    outputs_replay(input.size,
                   ARGUMENTS("--no-config", "--replay", put_file("saved", parts.list[0]), second));
}

/* Only as far as the dumps, which is many times faster. */
void fuzz_paste(struct input_part input)
{
    struct dumps dumps = {0};
    struct error error;
    (void)transcript_read(&dumps, (struct transcript){.path = put_file("saved", input)}, &error);
    for (size_t i = 0; i < dumps.tool_count; i++)
        INSIST(dumps.of_tools[i].names->count > 0 && dumps.of_tools[i].source != SAVED_ETHTOOL);
    dumps_free(&dumps);
}

void fuzz_archive(struct input_part input)
{
    outputs_replay(input.size, ARGUMENTS("--no-config", "--replay", put_file("saved.tar", input)));
}

/* One line of a dump: a counter, a date, a heading or a shell's command. */
void fuzz_line(struct input_part input)
{
    char *text = take_line(&input);
    struct shell_command command;
    const struct dump_line line = dump_line_read(text, &command);
    INSIST(line.kind != LINE_COUNTER || line.name_length <= strlen(line.name));
    INSIST(line.kind != LINE_COMMAND || command.stats.count <= MAX_COMMAND_INTERFACES);
    free(text);
}

/* As a process's cgroups, and as a list of mounts. */
void fuzz_container(struct input_part input)
{
    char *text = text_of(input);
    const struct netns_name name = container_of_cgroup(text, "/nonexistent");
    INSIST(name.runtime[0] || !name.container[0]);
    struct netns_scan scan = {0};
    buffer_puts(&scan.text, text);
    netns_parse_mounts(&scan);
    for (size_t i = 0; i < scan.mount_count; i++)
        INSIST(scan.mounts[i].inode && strlen(scan.mounts[i].path) < input.size);
    netns_scan_free(&scan);
    free(text);
}

/* A driver's name, and then a counter's on each line. */
void fuzz_names(struct input_part input)
{
    char *driver = take_line(&input);
    struct stat_layout *layout = must_have(stat_layout_new());
    struct name_reader reader = name_reader_start(layout, driver);
    size_t count = 0;
    for (; input.size; count++) {
        char *line = take_line(&input);
        /* The kernel's need not be terminated. */
        char *name = xmemdup(line, strlen(line));
        name_reader_add(&reader, name, strlen(line), count % 4);
        free(name);
        free(line);
    }
    name_reader_finish(&reader);
    INSIST(layout->count == count);
    for (size_t i = 0; i < count; i++) {
        const struct stat_decl *decl = &layout->stats[i];
        INSIST(decl->packets >= STAT_NONE && decl->packets < (int32_t)count);
        INSIST(decl->part_of >= STAT_NONE && decl->part_of < (int32_t)count);
        INSIST(decl->part_of != (int32_t)i && decl->bucket.low <= decl->bucket.high);
    }
    stat_layout_unref(layout);
    free(driver);
}

void fuzz_filter(struct input_part input)
{
    static const char named[] = "[filters]\nlost = trouble:* delta>0\nrx = /^rx/ dev:eth*\n";
    static const char *settings;
    if (!settings)
        settings = put_file("settings", (struct input_part){named, strlen(named)});
    char *text = text_of(input);
    outputs_replay(input.size,
                   ARGUMENTS("--config", settings, "--replay", sample_dumps(), "--filter", text));
    free(text);
}

void fuzz_settings(struct input_part input)
{
    outputs_replay(input.size,
                   ARGUMENTS("--config", put_file("settings", input), "--replay", sample_dumps()));
}

/* A time, a duration or a number, as any option's value; and the first line of an old log. */
void fuzz_value(struct input_part input)
{
    char *text = text_of(input);
    struct error error;
    struct options options;
    options_init(&options);
    for (size_t i = 0; i < option_spec_count; i++)
        if (option_specs[i].take && option_specs[i].kind != VALUE_FILTER)
            (void)option_take(&options, &option_specs[i], text, &error);
    if (options.from.kind)
        (void)format_utc(time_spec_resolve(options.from, 1767225600 * SECOND, 1767312000 * SECOND));
    options_free(&options);
    const struct report_format *format;
    for (size_t i = 0; (format = report_format_at(i)); i++)
        if (format->resume)
            (void)format->resume(&(struct stream_state){0}, text, &error);
    free(text);
}
