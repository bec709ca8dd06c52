#include "output/log_file.h"

#include <string.h>

#include "output/csv_format.h"

const char *log_file_name(const struct log_file *file)
{
    return file->files.path.length ? file->files.path.data : file->files.pattern;
}

bool log_file_is_stdout(const struct log_file *file)
{
    return strcmp(file->files.pattern, "-") == 0;
}

static void end_recording(struct log_file *file)
{
    struct buffer records = {0};
    struct error told_by_a_replay;
    if (file->recorder && file->result == 0 && !file->missed && !file->is_cut)
        recorder_end(file->recorder, &records);
    if (records.length) {
        sink_look(file->sink);
        sink_compose_records(file->sink, &records);
        if (!sink_was_emptied(file->sink))
            (void)sink_deliver(file->sink, &told_by_a_replay);
    }
    buffer_free(&records);
    recorder_free(file->recorder);
    file->recorder = NULL;
}

static void close_sink(struct log_file *file)
{
    if (file->sink && file->sink->path)
        file->files.access = file->sink->access;
    file->failed_closes += sink_close(file->sink, &file->fault) != 0;
    file->sink = NULL;
}

static int open_sink(struct log_file *file)
{
    struct sink *sink = log_file_is_stdout(file)
                            ? sink_for_stdout(&recording_format)
                            : sink_open(log_file_name(file), file->files.access, &file->fault);
    struct error reason;
    if (sink && csv_check_contents(&sink->state, file->of_tree, &reason)) {
        error_set(&file->fault, "will not append to %s: %.256s", sink->path, reason.text);
        (void)sink_close(sink, &reason);
        return -1;
    }
    if (!sink)
        return -1;
    sink->stop_requested = file->stop_requested;
    file->sink = sink;
    return 0;
}

void log_file_find(struct log_file *file)
{
    rotation_turn(&file->files, file->wall, 0);
    if (stat(log_file_name(file), &file->found) || !S_ISREG(file->found.st_mode))
        file->found = (struct stat){0};
}

void log_file_turn(struct log_file *file)
{
    bool has_new_name =
        rotation_turn(&file->files, file->wall, file->sink ? sink_size(file->sink) : 0);
    bool has_moved = !has_new_name && file->sink && sink_has_moved(file->sink);
    file->was_moved |= has_moved;
    if (has_new_name || has_moved) {
        end_recording(file);
        close_sink(file);
    }
    file->result = file->sink ? 0 : open_sink(file);
    if (file->sink)
        sink_look(file->sink);
}

void log_file_compose_report(struct log_file *file, const struct report *report)
{
    file->result = sink_compose(file->sink, report, &file->fault);
    if (file->result == 0 && file->missed)
        csv_append_missed(&file->sink->text, &file->sink->state_after_text, file->wall,
                          file->missed);
}

void log_file_compose_frame(struct log_file *file, const struct frame_to_write *to_write)
{
    /* A file that was emptied, as by logrotate's copytruncate, has nothing to build on. */
    if (file->recorder && sink_was_emptied(file->sink)) {
        recorder_free(file->recorder);
        file->recorder = NULL;
    }
    if (!file->recorder)
        file->recorder = recorder_new();
    if (file->is_cut)
        recorder_drop_segment(file->recorder);
    struct buffer records = {0};
    file->result = recorder_put(file->recorder, &records, to_write, &file->fault);
    if (file->result == 0)
        sink_compose_records(file->sink, &records);
    buffer_free(&records);
}

void log_file_deliver(struct log_file *file)
{
    file->result = sink_deliver(file->sink, &file->fault);
    if (file->result && file->recorder)
        recorder_drop_segment(file->recorder);
    rotation_prune(&file->files, sink_size(file->sink));
}

void log_file_close(struct log_file *file)
{
    end_recording(file);
    if (file->sink)
        rotation_prune(&file->files, sink_size(file->sink));
    close_sink(file);
    file->result = 0;
}
