/* The verdict that reports and gates give. */
#ifndef OUTPUT_VERDICT_REPORTED_H
#define OUTPUT_VERDICT_REPORTED_H

#include "analysis/loss/verdict.h"

/* False while the only reading is the baseline itself. */
bool verdict_has_readings(const struct baseline_view *from);
/* Of every device, and never clean from a single reading. `cache` may be NULL. */
struct verdict verdict_to_report(struct loss_cache *cache, const struct baseline_view *from);

#endif
