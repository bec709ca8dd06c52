#include "outputs.h"

#include <curses.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/utf8.h"
#include "options/parse.h"
#include "ui/control.h"
#include "ui/preferences.h"
#include "ui/screen.h"
#include "ui/ui.h"
#include "util/alloc.h"
#include "util/text.h"

/* Keys that write files are left out. */
static const struct way {
    const char *arguments[6];
    const char *keys;
} ways[] = {
    {{"-o", "json"}, NULL},
    {{"-o", "text", "--all", "--wire"}, NULL},
    {{"-o", "csv", "--wire", "--sort", "rate"}, NULL},
    {{"-o", "prometheus"}, NULL},
    {{"-o", "raw"}, NULL},
    {{"-o", "text", "--summary"}, NULL},
    {{"-o", "json", "--summary", "--tree"}, NULL},
    {{"-o", "text", "--tree"}, NULL},
    {{"-o", "csv", "--tree"}, NULL},
    {{"-o", "text", "--list"}, NULL},
    {{"-o", "json", "--since", "boot"}, NULL},
    {{NULL}, "1\t2zj\n\033x3v4\n"},
    {{NULL}, "5\n6v7eb890P"},
};

static size_t stats_seen;

size_t outputs_stats_seen(void)
{
    return stats_seen;
}

/* Standard output becomes a file in memory. */
static void capture_reports(void)
{
    static bool is_captured;
    if (!is_captured)
        INSIST(dup2(memfd_create("reports", 0), STDOUT_FILENO) == STDOUT_FILENO);
    is_captured = true;
    INSIST(ftruncate(STDOUT_FILENO, 0) == 0 && lseek(STDOUT_FILENO, 0, SEEK_SET) == 0);
}

static void check_is_text(const struct buffer *reports)
{
    for (size_t at = 0, length; at < reports->length; at += length) {
        uint32_t character;
        length = utf8_decode(reports->data + at, &character);
        INSIST(length && (character == '\n' || !text_is_control(character)));
    }
}

static void check_is_json(char *reports)
{
    struct json_tokener *tokener = must_have(json_tokener_new());
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    for (char *line; (line = strsep(&reports, "\n")) && line[0];) {
        struct json_object *report = json_tokener_parse_ex(tokener, line, (int)strlen(line) + 1);
        INSIST(json_object_is_type(report, json_type_object));
        json_object_put(report);
    }
    json_tokener_free(tokener);
}

static void check_reports(const struct options *options)
{
    struct buffer reports = {0};
    INSIST(lseek(STDOUT_FILENO, 0, SEEK_SET) == 0 &&
           buffer_read_descriptor(&reports, STDOUT_FILENO) == 0);
    if (options->format != &raw_format)
        check_is_text(&reports);
    if (options->format == &json_format)
        check_is_json(reports.data);
    buffer_free(&reports);
}

static bool parse_options(struct outputs *outputs, size_t number, const char *const *arguments)
{
    const struct way *way = &ways[number % COUNT_OF(ways)];
    *outputs = (struct outputs){.argv = {xstrdup("nicstat-tui")}, .keys = way->keys};
    int count = 1;
    for (const char *const *word = way->arguments; *word; word++)
        outputs->argv[count++] = xstrdup(*word);
    for (; *arguments; arguments++)
        outputs->argv[count++] = xstrdup(*arguments);
    capture_reports();
    struct error error;
    return options_parse(&outputs->options, count, outputs->argv, &error) == 0 &&
           preferences_check(&outputs->options, &error) == 0;
}

static void free_options(struct outputs *outputs)
{
    options_free(&outputs->options);
    for (char **word = outputs->argv; *word; word++)
        free(*word);
}

static void take_frames(struct run *run)
{
    while (run_take_frames(run))
        continue;
}

static void press_keys(struct run *run, const char *keys)
{
    static SCREEN *screen;
    if (!screen) {
        FILE *nowhere = must_have(fopen("/dev/null", "r+e"));
        screen = newterm("xterm-256color", nowhere, nowhere);
        INSIST(screen && resize_term(30, 120) == OK);
    }
    struct view view;
    ui_init_view(&view, run);
    for (; *keys; keys++) {
        screen_draw(&view);
        control_take_event(&view, &(struct key_event){.type = KEY_PRESS, .key = *keys});
        take_frames(run);
        view_catch_up(&view);
    }
    screen_draw(&view);
    view_free(&view);
}

void outputs_close(struct outputs *outputs)
{
    struct run *run = &outputs->run;
    if (outputs->keys && pipeline_has_baseline(&run->pipeline) && !run_has_ended(run)) {
        if (run->input->timeline)
            press_keys(run, "..n)},N{");
        press_keys(run, outputs->keys);
    }
    for (size_t i = 0; i < run->pipeline.monitor->device_state_count; i++) {
        const struct device_state *device_state = &run->pipeline.monitor->device_states[i];
        for (size_t at = 0; at < device_state->track_count; at++) {
            const struct stat_set *set = device_state->tracks[at].block->set;
            stats_seen += set ? set->layout->count : 0;
        }
    }
    (void)run_finish(run);
    check_reports(&outputs->options);
    free_options(outputs);
}

void outputs_replay(size_t way, const char *const *arguments)
{
    struct outputs outputs;
    struct error error;
    if (!parse_options(&outputs, way, arguments)) {
        free_options(&outputs);
        return;
    }
    if (run_start(&outputs.run, &outputs.options, outputs.keys != NULL, &error) == 0)
        take_frames(&outputs.run);
    outputs_close(&outputs);
}

static enum input_status never_advance(struct input *input)
{
    (void)input;
    return INPUT_WAITS;
}

static void do_nothing(struct input *input)
{
    (void)input;
}

void outputs_open(struct outputs *outputs, size_t way, const char *const *arguments)
{
    INSIST(parse_options(outputs, way, arguments));
    static const struct input_ops ops = {.name = "made-up frames",
                                         .advance = never_advance,
                                         .finish = do_nothing,
                                         .close = do_nothing};
    struct run *run = &outputs->run;
    struct error error;
    outputs->input = input_make(&ops, KNOWS_SYSTEM, &run->pipeline);
    *run = (struct run){.options = &outputs->options, .input = &outputs->input};
    pipeline_init(&run->pipeline, run->options, outputs->keys != NULL);
    INSIST(run_open_outputs(run, &error) == 0);
}

const char *sample_dumps(void)
{
    static const char *const names[] = {
        "rx_packets",
        "rx_bytes",
        "rx_queue_0_packets",
        "rx_queue_1_packets",
        "rx_missed_errors",
        "rx_65_to_127_bytes_phy",
        "tx_prio3_pause",
        "größe \xff",
        "rx_pp_recycle_cache_full_0123456789_aaaaaaaaaaaaaaaaaaaa",
    };
    static const char *path;
    if (path)
        return path;
    struct buffer text = {0};
    for (size_t second = 1; second <= 2; second++) {
        buffer_printf(&text, "2026-01-02T03:04:0%zuZ\nNIC statistics:\n", second);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            buffer_printf(&text, "     %s: %zu\n", names[i], 100 * second * i);
    }
    path = put_file("eth0.txt", (struct input_part){text.data, text.length});
    buffer_free(&text);
    return path;
}
