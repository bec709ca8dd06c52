#include "recording/playback.h"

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

struct playback {
    char *const *paths;
    size_t path_count;
    struct catalog catalog; /* empty if there is a pipe */
    struct reader *reader;

    size_t file;
    int descriptor; /* -1 between files */
    struct scanner scanner;
    uint64_t segment_index, index, hurry_to;
    bool has_played, is_waiting;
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
    /* A fault shows again when the input is read in earnest. */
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

static const char *path_of(const struct playback *playback)
{
    return playback->catalog.files ? playback->catalog.files[playback->file].path
                                   : playback->paths[playback->file];
}

static void close_file(struct playback *playback)
{
    if (playback->descriptor >= 0)
        close(playback->descriptor);
    playback->descriptor = -1;
    scanner_free(&playback->scanner);
}

static void open_file(struct playback *playback, size_t file, uint64_t offset)
{
    close_file(playback);
    playback->file = file;
    playback->descriptor = recording_open(path_of(playback), &playback->fault);
    playback->scanner = playback->catalog.files ? scanner_of_file(playback->descriptor, offset)
                                                : scanner_of_stream(playback->descriptor, "", 0);
}

static void say_it_is_empty(struct playback *playback, struct error *error)
{
    error_set(error, "%s holds no whole frame of a recording", text_file_name(playback->paths[0]));
}

struct playback *playback_open(char *const *paths, size_t count, struct opened_input first,
                               struct error *error)
{
    struct playback *playback = xcalloc(1, sizeof *playback);
    playback->paths = paths;
    playback->path_count = count;
    playback->reader = reader_new();
    playback->descriptor = first.descriptor;
    playback->scanner = scanner_of_stream(first.descriptor, &first.first_byte, first.taken);
    for (size_t i = 0; i < count; i++)
        if (!is_file(paths[i]))
            return playback;
    int result = catalog_build(&playback->catalog, paths, count, error);
    if (result == 0 && playback->catalog.frame_count) {
        open_file(playback, 0, 0);
        return playback;
    }
    if (result == 0)
        say_it_is_empty(playback, error);
    playback_close(playback);
    return NULL;
}

void playback_close(struct playback *playback)
{
    if (!playback)
        return;
    close_file(playback);
    catalog_free(&playback->catalog);
    reader_free(playback->reader);
    free(playback);
}

static void warn(const struct playback *playback, struct event_list *warnings, const char *what,
                 uint64_t offset)
{
    char name[NAME_IN_WARNING];
    text_copy_ends(name, sizeof name, text_file_name(path_of(playback)));
    event_add(warnings, EVENT_REPLAY, NULL, "%s is %s at byte %" PRIu64, name, what, offset);
}

static bool skip_to_digest(struct playback *playback, uint64_t offset)
{
    struct scanner ahead = scanner_of_file(playback->descriptor, offset);
    struct record record;
    bool is_open = scanner_next(&ahead, &record) == SCAN_RECORD && !record.damage &&
                   reader_open_digest(playback->reader, &record);
    scanner_free(is_open ? &playback->scanner : &ahead);
    if (is_open)
        playback->scanner = ahead;
    return is_open;
}

static void enter_segment(struct playback *playback, const struct record *record)
{
    const struct segment *segment =
        catalog_segment_at(&playback->catalog, playback->file, record->offset);
    if (!segment)
        return;
    playback->segment_index = segment->first_index;
    if (!reader_is_in_step(playback->reader))
        return;
    if (segment->long_digest_offset &&
        segment->first_index + segment->long_digest_frames <= playback->hurry_to &&
        skip_to_digest(playback, segment->long_digest_offset))
        return;
    if (segment->digest_offset && segment->first_index + segment->frame_count <= playback->hurry_to)
        skip_to_digest(playback, segment->digest_offset);
}

/* What has been appended since the catalog was made waits for playback_grow(). */
static enum scan next_record(struct playback *playback, struct record *record)
{
    enum scan scan = scanner_next(&playback->scanner, record);
    if (scan == SCAN_RECORD && playback->catalog.files &&
        record->offset >= playback->catalog.files[playback->file].scanned) {
        record->damage = 0;
        return SCAN_END;
    }
    if (scan == SCAN_FAULT)
        error_set(&playback->fault, "cannot read %s: %.256s", text_file_name(path_of(playback)),
                  playback->scanner.fault.text);
    return scan;
}

static void end_file(struct playback *playback)
{
    if (playback->file + 1 < playback->path_count) {
        open_file(playback, playback->file + 1, 0);
        return;
    }
    close_file(playback);
    if (!playback->has_played)
        say_it_is_empty(playback, &playback->fault);
}

static enum playing hand_out(struct playback *playback, const struct played *played,
                             struct event_list *warnings)
{
    playback->index = playback->segment_index + played->position;
    playback->has_played = true;
    if (played->missing)
        event_add(warnings, EVENT_REPLAY, NULL,
                  "%s frame%s missing before %s; deltas include them, but peaks, histograms and "
                  "events do not",
                  format_grouped(played->missing).text, played->missing == 1 ? " is" : "s are",
                  format_local(played->frame->wall, "%Y-%m-%d %H:%M:%S").text);
    return PLAY_FRAME;
}

static enum reading read_record(struct playback *playback, struct record *record,
                                struct played *played, struct event_list *warnings)
{
    enum scan scan = next_record(playback, record);
    playback->is_waiting = scan == SCAN_WAIT && !playback->catalog.files;
    if (record->damage)
        warn(playback, warnings, scan == SCAN_END ? "cut short or damaged" : "damaged",
             record->offset - record->damage);
    if (scan == SCAN_END)
        end_file(playback);
    if (scan != SCAN_RECORD)
        return READ_NOTHING;
    enum reading reading = reader_take(playback->reader, record, played);
    if (reading == READ_NOTHING && record->type == RECORD_SEGMENT && playback->catalog.files)
        enter_segment(playback, record);
    return reading;
}

enum playing playback_next(struct playback *playback, struct played *played,
                           struct event_list *warnings)
{
    while (playback->descriptor >= 0 && !playback->fault.text[0]) {
        struct record record = {.offset = playback->scanner.offset};
        enum reading reading = reader_next_of_digest(playback->reader, played);
        if (reading == READ_NOTHING)
            reading = read_record(playback, &record, played, warnings);
        if (playback->is_waiting)
            return PLAY_WAIT;
        if (reading == READ_FRAME)
            return hand_out(playback, played, warnings);
        if (reading == READ_DAMAGE)
            warn(playback, warnings, "damaged, or past the limits of the format,", record.offset);
    }
    return PLAY_END;
}

int playback_descriptor(const struct playback *playback)
{
    return playback->catalog.files ? -1 : playback->descriptor;
}

bool playback_is_waiting(const struct playback *playback)
{
    return playback->is_waiting;
}

const char *playback_fault(const struct playback *playback)
{
    return playback->fault.text[0] ? playback->fault.text : NULL;
}

const struct catalog *playback_catalog(const struct playback *playback)
{
    return playback->catalog.files ? &playback->catalog : NULL;
}

uint64_t playback_index(const struct playback *playback)
{
    return playback->index;
}

void playback_go_to_run(struct playback *playback, uint64_t index)
{
    const struct segment *segment = catalog_segment_of(&playback->catalog, index);
    while (!segment->begins_run)
        segment--;
    reader_rewind(playback->reader);
    playback->fault.text[0] = '\0';
    bool is_first = segment == playback->catalog.segments;
    open_file(playback, is_first ? 0 : segment->file, is_first ? 0 : segment->offset);
}

void playback_hurry_to(struct playback *playback, uint64_t index)
{
    playback->hurry_to = index;
}

bool playback_grow(struct playback *playback)
{
    size_t last = playback->catalog.file_count - 1;
    uint64_t scanned = playback->catalog.files[last].scanned;
    bool has_grown = catalog_grow(&playback->catalog);
    if (playback->descriptor < 0 && playback->catalog.files[last].scanned > scanned)
        open_file(playback, last, scanned);
    return has_grown;
}
