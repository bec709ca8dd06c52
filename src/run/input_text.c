#include "run/input_text.h"

#include <stdlib.h>
#include <unistd.h>

#include "import/text_import.h"
#include "marks/baseline_frame.h"
#include "util/alloc.h"

struct text_input {
    struct input input;
    struct text_import *import;
};

static struct text_import *import_of(const struct input *input)
{
    return ((const struct text_input *)input)->import;
}

static enum input_status advance(struct input *input)
{
    if (input->pipeline->has_last_frame)
        return INPUT_WAITS;
    struct frame *frame = text_import_next_frame(import_of(input));
    if (frame && text_import_is_lone(import_of(input)) && !input->pipeline->options->since)
        frame_free(pipeline_take_frame(input->pipeline,
                                       baseline_frame_from_zero(frame, BOOT_MARK, 0), 0, true));
    if (frame)
        frame_free(pipeline_take_frame(input->pipeline, frame, 0, true));
    else
        pipeline_end(input->pipeline);
    return INPUT_ADVANCED;
}

static void finish(struct input *input)
{
    text_import_finish(import_of(input));
}

static int timeout_ms(const struct input *input)
{
    return input->pipeline->has_last_frame ? -1 : 0;
}

static void close_input(struct input *input)
{
    text_import_close(import_of(input));
    free(input);
}

static const struct input_ops ops = {
    .name = "saved dumps",
    .advance = advance,
    .finish = finish,
    .close = close_input,
    .timeout_ms = timeout_ms,
};

struct input *input_text_open(struct pipeline *pipeline, struct opened_input first,
                              struct error *error)
{
    const struct options *options = pipeline->options;
    if (options->from.kind || options->to.kind) {
        close(first.descriptor);
        error_set(error, "--from and --to are for recordings, not saved text");
        return NULL;
    }
    const struct text_import_config config = {
        .first = input_as_text(first),
        .paths = options->targets,
        .path_count = options->target_count,
        .driver = options->driver,
        .interval = options->interval_was_given ? options->interval : 0,
        .speed_mbit = options->speed_mbit,
    };
    struct text_import *import = text_import_open(&config, error);
    if (!import)
        return NULL;
    struct text_input *text = xcalloc(1, sizeof *text);
    *text = (struct text_input){input_make(&ops, COMES_AT_ONCE, pipeline), import};
    pipeline->starts_at_zero = true;
    return &text->input;
}
