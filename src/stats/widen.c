#include "stats/widen.h"

#include <math.h>

/* Readings for which a fallen counter that stands still may spring back to its old level. */
enum { DIP_PATIENCE = 3 };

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

static bool gap_may_hide_wrap(const struct stat_decl *decl, const struct widen_context *context)
{
    if (decl->width == 64)
        return false;
    double rate = context->ceiling > 0 ? context->ceiling : context->recent_rate;
    return rate * context->seconds >= ldexp(1, decl->width);
}

static struct widen_step first_step(const struct stat_decl *decl, uint64_t raw,
                                    const struct widen_context *context)
{
    if (context->born && !decl->clear_on_read)
        return (struct widen_step){.increment = raw};
    return (struct widen_step){.lower_bound = raw != 0};
}

struct widen_step widen(struct widener *state, const struct stat_decl *decl, uint64_t raw,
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

    if (raw < last && !plausible_wrap(decl, last, raw, context)) {
        if (!state->dip_patience)
            state->before_dip = last;
        bool surely_reset = context->restarted && !context->stopped;
        state->dip_patience = surely_reset ? 0 : DIP_PATIENCE;
        return (struct widen_step){.fell = true, .lower_bound = true};
    }
    if (state->dip_patience && raw == last) {
        if (!context->stopped)
            state->dip_patience--;
    } else if (state->dip_patience) {
        state->dip_patience = 0;
        /* A bad read or a reset that was overtaken: only the part above the old level is sure. */
        if (raw >= state->before_dip)
            return (struct widen_step){.increment = raw - state->before_dip, .lower_bound = true};
    }
    return (struct widen_step){
        .increment = raw >= last ? raw - last : (raw - last) & mask_of(decl),
        .timed = true,
        .lower_bound = gap_may_hide_wrap(decl, context),
    };
}
