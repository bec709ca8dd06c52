/* open_recording FRAMES | FILE: prints a seed, of a made-up run that long or of a recording. */
#include <zstd.h>

#include "../unit/made_up_run.h"
#include "opened_recording.h"
#include "recording/fields.h"
#include "target.h"

static void print_opened(const struct record *record, ZSTD_DCtx *decompressor)
{
    bool failed = false;
    struct cursor in = cursor_over(record->payload, record->size, &failed);
    (void)get_group(&in);
    size_t label_size = record->size - cursor_left(&in);
    assert_in_range(label_size, 1, UINT8_MAX);
    putchar((int)record->type);
    putchar((int)label_size);
    fwrite(record->payload, 1, label_size, stdout);
    if (record->type != RECORD_FRAME)
        ZSTD_DCtx_reset(decompressor, ZSTD_reset_session_only);
    ZSTD_inBuffer packed = {in.at, cursor_left(&in), 0};
    for (bool is_full = false; is_full || packed.pos < packed.size;) {
        char bytes[4096];
        ZSTD_outBuffer plain = {bytes, sizeof bytes, 0};
        assert_false(ZSTD_isError(ZSTD_decompressStream(decompressor, &plain, &packed)));
        fwrite(bytes, 1, plain.pos, stdout);
        is_full = plain.pos == plain.size;
    }
    fputs(SEPARATOR, stdout);
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 2);
    struct made_up_run run = made_up_run(strtoul(argv[1], NULL, 10), 1);
    if (run.count == 0)
        assert_int_equal(buffer_read_file(&run.recording, argv[1]), 0);
    ZSTD_DCtx *decompressor = must_have(ZSTD_createDCtx());
    struct scanner scanner = scanner_of_memory(run.recording.data, run.recording.length);
    for (struct record record; scanner_next(&scanner, &record) == SCAN_RECORD;)
        print_opened(&record, decompressor);
    ZSTD_freeDCtx(decompressor);
    made_up_run_free(&run);
    return 0;
}
