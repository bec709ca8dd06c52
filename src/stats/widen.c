#include "stats/widen.h"

#include <math.h>

#include "base/compiler.h"

/* A fallen counter that has risen this often without springing back was truly reset. */
enum { RISES_TO_BE_SURE = 3 };

/* A NIC may switch between its own functions faster than its link, and refresh seldom. */
enum { RISE_SPEED_MARGIN = 10, RISE_LAG_SECONDS = 30 };
#define NO_COUNTER_IS_FASTER 1e13

/* Allows for read times and link clocks that are slightly off. */
#define CEILING_MARGIN 1.1

static uint64_t mask_of(const struct stat_decl *decl)
{
    return decl->width < 64 ? (UINT64_C(1) << decl->width) - 1 : UINT64_MAX;
}

static bool plausible_wrap(const struct stat_decl *decl, uint64_t last, uint64_t raw,
                           const struct widen_context *context)
{
    uint64_t mask = mask_of(decl);
    if (decl->width == 64 || last > mask || context->restarted)
        return false;
    uint64_t increment = (raw - last) & mask;
    if (increment > mask / 2)
        return false;
    return context->ceiling == 0 ||
           (double)increment <= context->ceiling * context->seconds * CEILING_MARGIN;
}

static bool plausible_rise(uint64_t increment, const struct widen_context *context)
{
    double ceiling = context->ceiling > 0 ? context->ceiling : NO_COUNTER_IS_FASTER;
    return (double)increment <= ceiling * (RISE_SPEED_MARGIN * context->seconds + RISE_LAG_SECONDS);
}

/* What a dead or resetting device answers. A true count lands there only by a small step. */
static bool is_failed_read(uint64_t last, uint64_t raw)
{
    return (raw == UINT32_MAX || raw == UINT64_MAX) && raw > last && raw - last > UINT16_MAX;
}

static void begin_doubt(struct widener *state, uint64_t last)
{
    if (!state->rises_in_doubt) {
        state->before_dip = last;
        state->since_dip = 0;
    }
    state->rises_in_doubt = RISES_TO_BE_SURE;
}

static bool gap_may_hide_wrap(const struct stat_decl *decl, const struct widen_context *context)
{
    return decl->width < 64 && (isinf(context->seconds) ||
                                context->ceiling * context->seconds >= ldexp(1, decl->width));
}

/* A bad read or a reset that was overtaken: only the part above the old level is sure. */
static struct widen_step spring_back(struct widener *state, uint64_t raw)
{
    uint64_t above = raw - state->before_dip;
    state->rises_in_doubt = 0;
    return (struct widen_step){.increment = above > state->since_dip ? above - state->since_dip : 0,
                               .sprang_back = true,
                               .lower_bound = true};
}

static struct widen_step first_step(const struct stat_decl *decl, uint64_t raw,
                                    const struct widen_context *context)
{
    if (context->starts_at_zero && !decl->clear_on_read)
        return (struct widen_step){
            .increment = raw, .lower_bound = raw && decl->width < 64 && isinf(context->seconds)};
    return (struct widen_step){.lower_bound = raw != 0};
}

HOT struct widen_step widen(struct widener *state, const struct stat_decl *decl, uint64_t raw,
                            const struct widen_context *context)
{
    uint64_t last = state->last;
    state->last = raw;
    if (!state->seen) {
        state->seen = true;
        return first_step(decl, raw, context);
    }
    if (decl->clear_on_read)
        return (struct widen_step){.increment = raw, .timed = true};

    if (is_failed_read(last, raw)) {
        bool is_change = !state->rises_in_doubt;
        state->last = last;
        begin_doubt(state, last);
        return (struct widen_step){.broke = is_change, .lower_bound = true};
    }
    const struct widen_step discontinuity = {.broke = true, .lower_bound = true};
    if (raw < last && !plausible_wrap(decl, last, raw, context)) {
        begin_doubt(state, last);
        return discontinuity;
    }
    struct widen_step step = {.increment = raw >= last ? raw - last : (raw - last) & mask_of(decl),
                              .timed = true};
    if (state->rises_in_doubt && raw >= state->before_dip)
        step = spring_back(state, raw);
    if (!plausible_rise(step.increment, context))
        return discontinuity;
    if (state->rises_in_doubt && step.increment) {
        state->rises_in_doubt--;
        state->since_dip += step.increment;
    }
    step.lower_bound |= step.increment && gap_may_hide_wrap(decl, context);
    return step;
}
