#include "output/episodes/episode_wording.h"

#include <inttypes.h>

#include "util/clock.h"

struct short_text length_text(int64_t nanoseconds)
{
    return nanoseconds < 60 * SECOND ? format_brief_time((double)nanoseconds)
                                     : format_age(nanoseconds + SECOND / 2);
}

struct short_text episode_length_text(const struct episode *episode)
{
    return length_text(episode->end.time - episode->start.time);
}

const char *intent_remark(const struct cause *cause)
{
    static const char *const remarks[] = {"", " (may be intended)", " (intended)", ""};
    return remarks[cause->intent];
}

bool episodes_append_left_out(struct buffer *out, const struct episode_listing *listing)
{
    if (listing->left_out.count)
        buffer_printf(out,
                      "%" PRIu64 " of the smallest episodes, with %" PRIu64
                      " packets, were let go, as only %d are kept",
                      listing->left_out.count, listing->left_out.packets, MAX_EPISODES);
    return listing->left_out.count > 0;
}

void stretch_append_settings(struct buffer *out, const struct stretches *stretches,
                             const struct stretch *stretch)
{
    struct stretch_setting setting;
    const char *separator = "";
    for (size_t at = 0; stretch_next_setting(stretches, stretch, &at, &setting); separator = ", ")
        buffer_printf(out, "%s%s%s%s%s%s %s%s", separator, setting.netns,
                      setting.netns[0] && setting.device[0] ? "/" : "", setting.device,
                      setting.netns[0] || setting.device[0] ? " " : "", setting.name, setting.value,
                      setting.changed ? " (mostly)" : "");
}
