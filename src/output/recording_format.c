/* What a sink needs to know of recordings, whose contents come from src/recording. */
#include "output/report.h"
#include "recording/records.h"

const struct report_format recording_format = {
    .name = "recording",
    .extensions = {RECORDING_EXTENSION},
    .check_signature = signature_check,
    .signature_size = SIGNATURE_SIZE,
    .lock = recording_lock,
};
