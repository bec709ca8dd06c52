#include "recording/recording_stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"
#include "util/text_file.h"

enum { NAME_IN_WARNING = 80 };

#define WHY_NO_END ": its writer was killed or could not write, or it was copied too early"

struct recording_stream {
    char *const *paths;
    size_t path_count;
    struct catalog catalog; /* empty if there is a pipe */
    struct reader *reader;

    size_t file;
    int descriptor; /* -1 between files */
    struct scanner scanner;
    uint64_t segment_index, index, skip_to;
    bool has_played, is_waiting;
    bool is_growing; /* the file had a writer, or has more than the catalog knows */
    struct error fault;
};

static bool has_extension(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, RECORDING_EXTENSION) == 0;
}

static bool is_file(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) &&
               lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    /* One that is missing is reported with the files, before anything is played. */
    return stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

int input_open(struct opened_input *input, const char *path, struct error *error)
{
    *input = (struct opened_input){.descriptor = recording_open(path, error)};
    if (input->descriptor < 0)
        return -1;
    /* A fault shows again when the input is read for its frames. */
    if (is_file(path))
        (void)!pread(input->descriptor, &input->first_byte, 1, 0);
    else
        input->taken = read(input->descriptor, &input->first_byte, 1) == 1;
    input->is_recording =
        input->first_byte == (unsigned char)RECORDING_SIGNATURE[0] || has_extension(path);
    return 0;
}

FILE *input_as_text(struct opened_input input)
{
    FILE *file = must_have(fdopen(input.descriptor, "r"));
    if (input.taken)
        (void)ungetc(input.first_byte, file);
    return file;
}

static const char *path_of(const struct recording_stream *stream)
{
    return stream->catalog.files ? stream->catalog.files[stream->file].path
                                 : stream->paths[stream->file];
}

static void close_file(struct recording_stream *stream)
{
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    stream->descriptor = -1;
    scanner_free(&stream->scanner);
}

static void open_file(struct recording_stream *stream, size_t file, uint64_t offset)
{
    close_file(stream);
    stream->file = file;
    stream->descriptor = recording_open(path_of(stream), &stream->fault);
    stream->is_growing = recording_has_writer(stream->descriptor);
    stream->scanner = stream->catalog.files ? scanner_of_file(stream->descriptor, offset)
                                            : scanner_of_stream(stream->descriptor, "", 0);
}

static void say_it_is_empty(struct recording_stream *stream, struct error *error)
{
    error_set(error, "%s holds no whole frame of a recording", text_file_name(stream->paths[0]));
}

struct recording_stream *recording_stream_open(char *const *paths, size_t count,
                                               struct opened_input first, struct error *error)
{
    struct recording_stream *stream = xcalloc(1, sizeof *stream);
    stream->paths = paths;
    stream->path_count = count;
    stream->reader = reader_new();
    stream->descriptor = first.descriptor;
    stream->scanner = scanner_of_stream(first.descriptor, &first.first_byte, first.taken);
    for (size_t i = 0; i < count; i++)
        if (!is_file(paths[i]))
            return stream;
    int result = catalog_build(&stream->catalog, paths, count, error);
    if (result == 0 && stream->catalog.frame_count) {
        open_file(stream, 0, 0);
        return stream;
    }
    if (result == 0)
        say_it_is_empty(stream, error);
    recording_stream_close(stream);
    return NULL;
}

void recording_stream_close(struct recording_stream *stream)
{
    if (!stream)
        return;
    close_file(stream);
    catalog_free(&stream->catalog);
    reader_free(stream->reader);
    free(stream);
}

static void warn(const struct recording_stream *stream, struct event_list *warnings,
                 const char *what, uint64_t offset)
{
    char name[NAME_IN_WARNING];
    text_copy_ends(name, sizeof name, text_file_name(path_of(stream)));
    event_add(warnings, EVENT_REPLAY, NULL, "%s is %s at byte %" PRIu64, name, what, offset);
}

static bool skip_to_seek_summary(struct recording_stream *stream, uint64_t offset)
{
    struct scanner ahead = scanner_of_file(stream->descriptor, offset);
    struct record record;
    bool is_open = scanner_next(&ahead, &record) == SCAN_RECORD && !record.damage &&
                   reader_open_seek_summary(stream->reader, &record);
    scanner_free(is_open ? &stream->scanner : &ahead);
    if (is_open)
        stream->scanner = ahead;
    return is_open;
}

static void enter_segment(struct recording_stream *stream, const struct record *record)
{
    const struct segment *segment =
        catalog_segment_at(&stream->catalog, stream->file, record->offset);
    if (!segment)
        return;
    stream->segment_index = segment->first_index;
    if (!reader_is_in_step(stream->reader))
        return;
    if (segment->long_seek_summary_offset &&
        segment->first_index + segment->long_seek_summary_frames <= stream->skip_to &&
        skip_to_seek_summary(stream, segment->long_seek_summary_offset))
        return;
    if (segment->seek_summary_offset &&
        segment->first_index + segment->frame_count <= stream->skip_to)
        skip_to_seek_summary(stream, segment->seek_summary_offset);
}

/* What has been appended since the catalog was made waits for recording_stream_grow(). */
static enum scan next_record(struct recording_stream *stream, struct record *record)
{
    enum scan scan = scanner_next(&stream->scanner, record);
    if (scan == SCAN_RECORD && stream->catalog.files &&
        record->offset >= stream->catalog.files[stream->file].scanned) {
        record->damage = 0;
        stream->is_growing = true;
        return SCAN_END;
    }
    if (scan == SCAN_FAULT)
        error_set(&stream->fault, "cannot read %s: %.256s", text_file_name(path_of(stream)),
                  stream->scanner.fault.text);
    return scan;
}

static void end_file(struct recording_stream *stream)
{
    if (stream->file + 1 < stream->path_count) {
        open_file(stream, stream->file + 1, 0);
        return;
    }
    close_file(stream);
    if (!stream->has_played)
        say_it_is_empty(stream, &stream->fault);
}

static enum playing hand_out(struct recording_stream *stream, const struct frame_read *decoded,
                             struct event_list *warnings)
{
    stream->index = stream->segment_index + decoded->position;
    stream->has_played = true;
    if (decoded->follows_cut)
        event_add(warnings, EVENT_REPLAY, NULL, "the run before %s lacks its end" WHY_NO_END,
                  format_local(decoded->frame->wall, "%Y-%m-%d %H:%M:%S").text);
    if (decoded->missing)
        event_add(warnings, EVENT_REPLAY, NULL,
                  "%s frame%s missing before %s; deltas include them, but peaks, histograms and "
                  "events do not",
                  format_grouped(decoded->missing).text, decoded->missing == 1 ? " is" : "s are",
                  format_local(decoded->frame->wall, "%Y-%m-%d %H:%M:%S").text);
    return PLAY_FRAME;
}

static enum reading read_record(struct recording_stream *stream, struct record *record,
                                struct frame_read *decoded, struct event_list *warnings)
{
    enum scan scan = next_record(stream, record);
    stream->is_waiting = scan == SCAN_WAIT && !stream->catalog.files;
    if (record->damage)
        warn(stream, warnings, scan == SCAN_END ? "cut short or damaged" : "damaged",
             record->offset - record->damage);
    else if (scan == SCAN_END && stream->file + 1 == stream->path_count && !stream->is_growing &&
             reader_awaits_end(stream->reader))
        event_add(warnings, EVENT_REPLAY, NULL, "the recording lacks its end" WHY_NO_END);
    if (scan == SCAN_END)
        end_file(stream);
    if (scan != SCAN_RECORD)
        return READ_NOTHING;
    enum reading reading = reader_take(stream->reader, record, decoded);
    if (reading == READ_NOTHING && record->type == RECORD_SEGMENT && stream->catalog.files)
        enter_segment(stream, record);
    return reading;
}

enum playing recording_stream_next(struct recording_stream *stream, struct frame_read *decoded,
                                   struct event_list *warnings)
{
    while (stream->descriptor >= 0 && !stream->fault.text[0]) {
        struct record record = {.offset = stream->scanner.offset};
        enum reading reading = reader_next_of_seek_summary(stream->reader, decoded);
        if (reading == READ_NOTHING)
            reading = read_record(stream, &record, decoded, warnings);
        if (stream->is_waiting)
            return PLAY_WAIT;
        if (reading == READ_FRAME)
            return hand_out(stream, decoded, warnings);
        if (reading == READ_DAMAGE)
            warn(stream, warnings, "damaged, or past the limits of the format,", record.offset);
    }
    return PLAY_END;
}

int recording_stream_descriptor(const struct recording_stream *stream)
{
    return stream->catalog.files ? -1 : stream->descriptor;
}

bool recording_stream_is_waiting(const struct recording_stream *stream)
{
    return stream->is_waiting;
}

const char *recording_stream_fault(const struct recording_stream *stream)
{
    return stream->fault.text[0] ? stream->fault.text : NULL;
}

const struct catalog *recording_stream_catalog(const struct recording_stream *stream)
{
    return stream->catalog.files ? &stream->catalog : NULL;
}

uint64_t recording_stream_index(const struct recording_stream *stream)
{
    return stream->index;
}

void recording_stream_go_to_run(struct recording_stream *stream, uint64_t index)
{
    const struct segment *segment = catalog_segment_of(&stream->catalog, index);
    while (!segment->begins_run)
        segment--;
    reader_rewind(stream->reader);
    stream->fault.text[0] = '\0';
    bool is_first = segment == stream->catalog.segments;
    open_file(stream, is_first ? 0 : segment->file, is_first ? 0 : segment->offset);
}

void recording_stream_skip_to(struct recording_stream *stream, uint64_t index)
{
    stream->skip_to = index;
}

bool recording_stream_grow(struct recording_stream *stream)
{
    size_t last = stream->catalog.file_count - 1;
    uint64_t scanned = stream->catalog.files[last].scanned;
    bool has_grown = catalog_grow(&stream->catalog);
    if (stream->descriptor < 0 && stream->catalog.files[last].scanned > scanned)
        open_file(stream, last, scanned);
    return has_grown;
}
