#include "recording/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "recording/reader.h"
#include "util/alloc.h"
#include "util/text_file.h"

int recording_open(const char *path, struct error *error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        error_set(error, "cannot open %s: %s", text_file_name(path), strerror(errno));
    return descriptor;
}

static struct segment *add_segment(struct catalog *catalog, size_t file)
{
    bool begins_run = catalog->segment_count == 0 ||
                      !continues_run(catalog->run, catalog->next_number, &catalog->head);
    struct segment *segment =
        APPEND(catalog->segments, catalog->segment_count, catalog->segment_capacity);
    *segment = (struct segment){.offset = catalog->head_offset,
                                .first_index = catalog->frame_count,
                                .first_number = catalog->head.first_number,
                                .first_wall = catalog->head.wall,
                                .file = (uint32_t)file,
                                .frames_per_part = 1,
                                .begins_run = begins_run};
    catalog->run = catalog->head.origin.run;
    catalog->state = AFTER_FRAME;
    return segment;
}

/* Of the segment's next frame. When its parts run out, each two become one. */
static void add_notes(struct segment *segment, uint32_t notes)
{
    bool is_full = segment->frame_count / segment->frames_per_part == NOTE_PARTS;
    segment->frames_per_part <<= is_full;
    segment->notes |= notes;
    for (unsigned kind = 0; (notes || is_full) && kind < NOTE_KINDS; kind++) {
        unsigned parts = (notes >> kind & 1) << segment->frame_count / segment->frames_per_part;
        for (unsigned part = 0; part < NOTE_PARTS; part++)
            parts |= ((unsigned)segment->noted_parts[kind] >> part & 1) << (part >> is_full);
        segment->noted_parts[kind] = (uint16_t)parts;
    }
}

/* It is of use only if none of the frames that it stands for is missing. */
static void take_long_seek_summary(struct catalog *catalog, const struct record *record)
{
    struct frame_label label;
    if (!read_label(record, &catalog->head, &label) || !label.position ||
        label.position > catalog->frame_count)
        return;
    uint64_t index = catalog->frame_count - label.position;
    size_t at = (size_t)(catalog_segment_of(catalog, index) - catalog->segments);
    struct segment *first = &catalog->segments[at];
    if (first->first_index == index &&
        first->first_number + label.position == catalog->next_number &&
        first->file == catalog->segments[catalog->segment_count - 1].file) {
        first->long_seek_summary_offset = record->offset;
        first->long_seek_summary_frames = label.position;
    }
}

static void take_record(struct catalog *catalog, size_t file, const struct record *record)
{
    if (record->damage)
        catalog->state = OUTSIDE_SEGMENT;
    if (record->type == RECORD_SEGMENT) {
        catalog->state = read_segment_head(record, &catalog->head) ? AFTER_HEAD : OUTSIDE_SEGMENT;
        catalog->head_offset = record->offset;
    }
    if (record->type == RECORD_LONG_SEEK_SUMMARY &&
        (catalog->state == AFTER_FRAME || catalog->state == AFTER_SEEK_SUMMARY))
        take_long_seek_summary(catalog, record);
    if (catalog->state == OUTSIDE_SEGMENT || catalog->state == AFTER_SEEK_SUMMARY ||
        (record->type != RECORD_FRAME && record->type != RECORD_SEEK_SUMMARY))
        return;
    struct segment *segment =
        catalog->state == AFTER_FRAME ? &catalog->segments[catalog->segment_count - 1] : NULL;
    struct frame_label label;
    if (!read_label(record, &catalog->head, &label) ||
        label.position != (segment ? segment->frame_count : 0)) {
        catalog->state = OUTSIDE_SEGMENT;
    } else if (record->type == RECORD_SEEK_SUMMARY) {
        if (segment)
            segment->seek_summary_offset = record->offset;
        catalog->state = segment ? AFTER_SEEK_SUMMARY : OUTSIDE_SEGMENT;
    } else {
        segment = segment ? segment : add_segment(catalog, file);
        segment->last_wall = label.wall;
        clock_steps_add(&catalog->clock, catalog->frame_count, label.wall, label.clock_step);
        add_notes(segment, label.notes);
        catalog->next_number = catalog->head.first_number + ++segment->frame_count;
        catalog->frame_count++;
    }
}

static int scan_file(struct catalog *catalog, size_t number, uint64_t most_frames,
                     struct error *error)
{
    struct recording_file *file = &catalog->files[number];
    int descriptor = recording_open(file->path, error);
    if (descriptor < 0)
        return -1;
    struct scanner scanner = scanner_of_file(descriptor, file->scanned);
    scanner.skims = true;
    enum scan scan = SCAN_END;
    for (struct record record; catalog->frame_count < most_frames &&
                               (scan = scanner_next(&scanner, &record)) != SCAN_FAULT;) {
        if (scan == SCAN_WAIT)
            continue;
        if (scan == SCAN_END)
            break;
        take_record(catalog, number, &record);
        file->scanned = scanner.offset + scanner.at;
    }
    if (scan == SCAN_FAULT)
        error_set(error, "cannot read %s: %.256s", text_file_name(file->path), scanner.fault.text);
    char start[SIGNATURE_SIZE] = {0};
    ssize_t size = file->scanned ? 0 : pread(descriptor, start, sizeof start, 0);
    if (scan != SCAN_FAULT && size > 0 && signature_check(start, (size_t)size, &scanner.fault)) {
        error_set(error, "%s is no recording", text_file_name(file->path));
        scan = SCAN_FAULT;
    }
    scanner_free(&scanner);
    close(descriptor);
    return scan == SCAN_FAULT ? -1 : 0;
}

struct dated_path {
    const char *path;
    int64_t wall;
    uint64_t run, number; /* of its second frame, if it has one */
    size_t place;
};

static int compare_dates(const void *a, const void *b)
{
    const struct dated_path *left = a;
    const struct dated_path *right = b;
    if (left->wall != right->wall)
        return left->wall < right->wall ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

static int compare_places_by_run(const void *a, const void *b)
{
    const struct dated_path *left = a;
    const struct dated_path *right = b;
    if (left->run != right->run)
        return left->run < right->run ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

static int compare_numbers_by_run(const void *a, const void *b)
{
    const struct dated_path *left = a;
    const struct dated_path *right = b;
    if (left->run == right->run && left->number != right->number)
        return left->number < right->number ? -1 : 1;
    return compare_places_by_run(a, b);
}

/* The clock may have been set back, so the files of a run trade places to follow their frames. */
static void order_within_runs(struct dated_path *dated, size_t count)
{
    for (size_t i = 0; i < count; i++)
        dated[i].place = i;
    struct dated_path *places = xmemdup(dated, count * sizeof *dated);
    struct dated_path *files = xmemdup(dated, count * sizeof *dated);
    qsort(places, count, sizeof *places, compare_places_by_run);
    qsort(files, count, sizeof *files, compare_numbers_by_run);
    for (size_t i = 0; i < count; i++)
        dated[places[i].place] = files[i];
    free(places);
    free(files);
}

static void read_date(struct dated_path *dated)
{
    struct catalog first = {.files = &(struct recording_file){.path = dated->path},
                            .file_count = 1};
    struct error found_again_later;
    (void)scan_file(&first, 0, 1, &found_again_later);
    if (first.segment_count) {
        dated->wall = first.segments[0].first_wall;
        dated->number = first.segments[0].first_number + first.head.repeats_baseline;
        dated->run = first.run;
        /* A file of one frame begins as the next file does. */
        (void)scan_file(&first, 0, 2, &found_again_later);
        dated->number += first.frame_count == 2 && first.run == dated->run;
    }
    free(first.segments);
    free(first.clock.stretches);
}

int catalog_build(struct catalog *catalog, char *const *paths, size_t count, struct error *error)
{
    struct dated_path *dated = xcalloc(count, sizeof *dated);
    for (size_t i = 0; i < count; i++) {
        dated[i] = (struct dated_path){.path = paths[i], .wall = INT64_MAX, .place = i};
        if (count > 1)
            read_date(&dated[i]);
    }
    qsort(dated, count, sizeof *dated, compare_dates);
    order_within_runs(dated, count);
    *catalog =
        (struct catalog){.files = xcalloc(count, sizeof *catalog->files), .file_count = count};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        catalog->files[i].path = dated[i].path;
        catalog->state = OUTSIDE_SEGMENT;
        result = scan_file(catalog, i, NO_FRAME, error);
    }
    free(dated);
    return result;
}

bool catalog_grow(struct catalog *catalog)
{
    uint64_t before = catalog->frame_count;
    struct error stays_as_it_is;
    (void)scan_file(catalog, catalog->file_count - 1, NO_FRAME, &stays_as_it_is);
    return catalog->frame_count > before;
}

bool catalog_is_growing(const struct catalog *catalog)
{
    struct error then_it_is_not;
    int descriptor = recording_open(catalog->files[catalog->file_count - 1].path, &then_it_is_not);
    if (descriptor < 0)
        return false;
    bool has_writer = recording_has_writer(descriptor);
    close(descriptor);
    return has_writer;
}

void catalog_free(struct catalog *catalog)
{
    free(catalog->files);
    free(catalog->segments);
    free(catalog->clock.stretches);
    *catalog = (struct catalog){0};
}

static int compare_index(const void *key, const void *element)
{
    uint64_t index = *(const uint64_t *)key;
    const struct segment *segment = element;
    return (index >= segment->first_index + segment->frame_count) - (index < segment->first_index);
}

const struct segment *catalog_segment_of(const struct catalog *catalog, uint64_t index)
{
    return bsearch(&index, catalog->segments, catalog->segment_count, sizeof *catalog->segments,
                   compare_index);
}

static int compare_place(const void *key, const void *element)
{
    const struct segment *left = key;
    const struct segment *right = element;
    if (left->file != right->file)
        return left->file < right->file ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

const struct segment *catalog_segment_at(const struct catalog *catalog, size_t file,
                                         uint64_t offset)
{
    return bsearch(&(struct segment){.file = (uint32_t)file, .offset = offset}, catalog->segments,
                   catalog->segment_count, sizeof *catalog->segments, compare_place);
}

int64_t catalog_steady_time(const struct catalog *catalog, uint64_t index, int64_t wall)
{
    return catalog && wall != NO_WALL_TIME ? wall - clock_steps_offset(&catalog->clock, index)
                                           : wall;
}

int64_t catalog_resolve_time(const struct catalog *catalog, struct time_spec spec, int64_t start,
                             int64_t end)
{
    if (!catalog || spec.kind == TIME_AFTER || spec.kind == TIME_BEFORE)
        return time_spec_resolve(spec, start, end);
    /* A time of day is looked for among all that the clock showed. */
    int64_t earliest = start;
    int64_t latest = end;
    for (size_t i = 0; i < catalog->clock.count; i++) {
        const struct clock_stretch *stretch = &catalog->clock.stretches[i];
        int64_t from = start + stretch->offset > stretch->first_wall ? start + stretch->offset
                                                                     : stretch->first_wall;
        if (from <= stretch->last_wall && from < earliest)
            earliest = from;
        if (stretch->last_wall > latest)
            latest = stretch->last_wall;
    }
    return clock_steps_steady(&catalog->clock, time_spec_resolve(spec, earliest, latest));
}

/* What is looked for, among the frames with indexes from `first` to `last`. */
struct catalog_search {
    uint64_t first, last;
    int64_t earliest; /* in steady time */
    uint32_t notes;   /* or 0 for any frame */
    bool forward;
};

static bool is_late_enough(const struct catalog *catalog, const struct catalog_search *search,
                           uint64_t index, int64_t wall)
{
    return catalog_steady_time(catalog, index, wall) >= search->earliest;
}

static struct moment search_segment(const struct catalog *catalog, const struct segment *segment,
                                    const struct catalog_search *search)
{
    struct moment found = {.index = NO_FRAME};
    struct error treated_as_not_found;
    int descriptor = recording_open(catalog->files[segment->file].path, &treated_as_not_found);
    if (descriptor < 0)
        return found;
    struct scanner scanner = scanner_of_file(descriptor, segment->offset);
    struct segment_head head;
    struct record record;
    bool goes_on =
        scanner_next(&scanner, &record) == SCAN_RECORD && read_segment_head(&record, &head);
    uint64_t end = segment->first_index + segment->frame_count;
    for (uint64_t index = segment->first_index;
         goes_on && index < end && scanner_next(&scanner, &record) == SCAN_RECORD;) {
        struct frame_label label;
        if (record.damage)
            break;
        if (record.type != RECORD_FRAME || !read_label(&record, &head, &label))
            continue;
        if (index >= search->first && index <= search->last &&
            is_late_enough(catalog, search, index, label.wall) &&
            (!search->notes || (label.notes & search->notes))) {
            found = (struct moment){index, label.wall, label.notes};
            goes_on = !search->forward;
        }
        index++;
    }
    scanner_free(&scanner);
    close(descriptor);
    return found;
}

static struct moment find(const struct catalog *catalog, const struct catalog_search *search)
{
    struct moment found = {.index = NO_FRAME};
    for (size_t i = 0; found.index == NO_FRAME && i < catalog->segment_count; i++) {
        const struct segment *segment =
            &catalog->segments[search->forward ? i : catalog->segment_count - 1 - i];
        if (segment->first_index + segment->frame_count > search->first &&
            segment->first_index <= search->last &&
            is_late_enough(catalog, search, segment->first_index + segment->frame_count - 1,
                           segment->last_wall) &&
            (!search->notes || (segment->notes & search->notes)))
            found = search_segment(catalog, segment, search);
    }
    return found;
}

struct moment catalog_find_time(const struct catalog *catalog, int64_t steady)
{
    return find(catalog,
                &(struct catalog_search){.last = NO_FRAME, .earliest = steady, .forward = true});
}

struct moment catalog_find_note(const struct catalog *catalog, uint64_t index, uint32_t notes,
                                bool forward)
{
    if (!forward && index == 0)
        return (struct moment){.index = NO_FRAME};
    return find(catalog,
                &(struct catalog_search){forward ? index + 1 : 0, forward ? NO_FRAME : index - 1,
                                         INT64_MIN, notes, forward});
}
