/* Episodes and stretches in words, for text reports, documents and the screen. */
#ifndef OUTPUT_EPISODES_EPISODE_WORDING_H
#define OUTPUT_EPISODES_EPISODE_WORDING_H

#include "analysis/episodes/stretches.h"

/* "250 ms", "1.00 s", "3m05s". */
struct short_text length_text(int64_t nanoseconds);
struct short_text episode_length_text(const struct episode *episode);
/* " (may be intended)", " (intended)" or nothing. */
const char *intent_remark(const struct cause *cause);
/* False, with nothing appended, if none was let go. */
bool episodes_append_left_out(struct buffer *out, const struct episode_listing *listing);
/* "eth0 rx_ring 4096, net.core.rmem_max 212992". */
void stretch_append_settings(struct buffer *out, const struct stretches *stretches,
                             const struct stretch *stretch);

#endif
