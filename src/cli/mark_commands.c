#include "cli/mark_commands.h"

#include <errno.h>
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "marks/mark_store.h"
#include "run/input_live.h"
#include "run/run.h"
#include "util/alloc.h"
#include "util/text.h"

enum { MAX_DEVICES_NAMED = 6 };

static size_t count_stats(const struct saved_mark *mark)
{
    size_t count = 0;
    for (size_t i = 0; i < mark->device_count; i++)
        for (size_t at = 0; at < mark->devices[i].source_count; at++)
            count += mark->devices[i].sources[at].layout->count;
    return count;
}

static void append_devices(struct buffer *out, const struct saved_mark *mark)
{
    size_t named = 0;
    for (size_t i = 0; i < mark->device_count; i++) {
        if (!mark->devices[i].name[0] || named++ >= MAX_DEVICES_NAMED)
            continue;
        buffer_puts(out, named > 1 ? ", " : "");
        text_append_escaped(out, mark->devices[i].name, TEXT_ASCII);
    }
    if (named > MAX_DEVICES_NAMED)
        buffer_printf(out, " and %zu more", named - MAX_DEVICES_NAMED);
    buffer_puts(out, named ? "" : "no device");
}

static void log_failures(const struct frame *frame)
{
    for (size_t i = 0; i < frame->entry_count; i++) {
        const struct source_block *block = frame->entries[i].block;
        const struct device *device = device_list_find(frame->devices, frame->entries[i].device_id);
        if (block_is_failing(block))
            log_error("%s%s%s is left out: %s", device ? device->name : "", device ? " " : "",
                      block->source, block->remarks->message);
    }
}

static int save_first_frame(struct run *run, struct buffer *out, struct error *error)
{
    const char *name = run->options->mark;
    struct frame *frame = input_live_read(run->input, run->signal_descriptor);
    if (!frame)
        return FAIL(error, "stopped before the counters were read, so '%s' is not saved", name);
    log_failures(frame);
    struct saved_mark mark = saved_mark_of(frame, &run->pipeline.since.context);
    frame_free(frame);
    bool replaced = false;
    int result = count_stats(&mark) ? mark_store_save(name, &mark, &replaced, error)
                                    : FAIL(error, "no stat was read, so '%s' is not saved", name);
    if (result == 0 && !run->options->quiet) {
        buffer_printf(out, "%s baseline '%s': %zu stats, of ", replaced ? "replaced" : "saved",
                      name, count_stats(&mark));
        append_devices(out, &mark);
        buffer_puts(out, "\n");
    }
    saved_mark_free(&mark);
    return result;
}

static int save(const struct options *options, struct buffer *out, struct error *error)
{
    /* As for a summary, slow sources are waited for. */
    struct options thorough = *options;
    thorough.summary = true;
    struct run run;
    int result = run_start(&run, &thorough, false, error) ? -1 : save_first_frame(&run, out, error);
    (void)run_finish(&run);
    return result;
}

static const char *state_of(const struct host_identity *then, const struct host_identity *now)
{
    if (host_identity_is_other_machine(then, now))
        return "other machine";
    if (!host_identity_is_same_boot(then, now))
        return "other boot";
    return host_identity_is_same_netns(then, now) ? "current" : "other netns";
}

static void list_as_json(struct buffer *out, const char *name, const struct saved_mark *mark,
                         const char *state)
{
    json_object *object = must_have(json_object_new_object());
    json_object *devices = must_have(json_object_new_array());
    for (size_t i = 0; i < mark->device_count; i++)
        if (mark->devices[i].name[0])
            json_object_array_add(devices, json_object_new_string(mark->devices[i].name));
    json_object_object_add(object, "name", json_object_new_string(name));
    json_object_object_add(object, "time",
                           json_object_new_string(format_utc(mark->host.wall).text));
    json_object_object_add(object, "state", json_object_new_string(state));
    json_object_object_add(object, "devices", devices);
    buffer_printf(out, "%s\n", json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN));
    json_object_put(object);
}

static int list(const struct options *options, struct buffer *out, struct error *error)
{
    struct mark_names names = {0};
    if (mark_store_list(&names, error))
        return -1;
    bool as_json = options->format == &json_format;
    int width = (int)strlen("NAME");
    for (size_t i = 0; i < names.count; i++)
        width = (int)strlen(names.list[i]) > width ? (int)strlen(names.list[i]) : width;
    if (names.count && !as_json)
        buffer_printf(out, "%-*s  %-19s  %-13s  DEVICES\n", width, "NAME", "SAVED", "STATE");
    struct host_identity now = host_identity_now();
    size_t unusable = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct saved_mark mark = {0};
        if (mark_store_load(names.list[i], &mark, error)) {
            log_error("%s", error->text);
            unusable++;
        } else if (as_json) {
            list_as_json(out, names.list[i], &mark, state_of(&mark.host, &now));
        } else {
            buffer_printf(out, "%-*s  %-19s  %-13s  ", width, names.list[i],
                          format_local(mark.host.wall, "%Y-%m-%d %H:%M:%S").text,
                          state_of(&mark.host, &now));
            append_devices(out, &mark);
            buffer_puts(out, "\n");
        }
        saved_mark_free(&mark);
    }
    free(names.list);
    return unusable ? FAIL(error, "%zu could not be read; --unmark removes one", unusable) : 0;
}

int marks_run(const struct options *options)
{
    struct buffer out = {0};
    struct error error;
    int result = options->mark     ? save(options, &out, &error)
                 : options->unmark ? mark_store_remove(options->unmark, &error)
                                   : list(options, &out, &error);
    if ((fputs(buffer_text(&out), stdout) < 0 || fflush(stdout)) && result == 0)
        result = FAIL(&error, "%s: cannot write to standard output", strerror(errno));
    buffer_free(&out);
    if (result)
        log_error("%s", error.text);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
