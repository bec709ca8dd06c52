#include "ui/view/figures.h"

#include <math.h>

/* Counts below this, other than of bytes, are always shown in full. */
enum { ROUNDED_FROM = 1000000 };

static const struct short_text absent = {"-"};

double units_scale(const struct units *units, enum stat_unit unit)
{
    return unit == STAT_UNIT_BYTES && !units->bytes ? 8 : 1;
}

const char *units_rate_name(const struct units *units, enum stat_unit unit)
{
    if (unit == STAT_UNIT_BYTES)
        return units->bytes ? "B/s" : "b/s";
    return unit == STAT_UNIT_PACKETS ? "pps" : "/s";
}

struct short_text figure_rate(const struct units *units, double per_second, enum stat_unit unit)
{
    if (isnan(per_second))
        return absent;
    double rate = per_second * units_scale(units, unit);
    const char *name = units_rate_name(units, unit);
    if (units->exact && rate >= 999.5 && rate < (double)INT64_MAX)
        return format_short("%s %s", format_grouped((uint64_t)round(rate)).text, name);
    return format_si(rate, name);
}

static struct short_text count_text(const struct units *units, uint64_t count, enum stat_unit unit)
{
    bool bytes = unit == STAT_UNIT_BYTES;
    if (units->exact || (!bytes && count < ROUNDED_FROM))
        return format_joined(format_grouped(count).text, bytes ? " B" : "", "");
    return format_si((double)count, bytes ? "B" : NULL);
}

static struct short_text level_text(const struct units *units, int64_t level, enum stat_unit unit)
{
    uint64_t size = level < 0 ? -(uint64_t)level : (uint64_t)level;
    return format_short("%s%s", level < 0 ? "-" : "", count_text(units, size, unit).text);
}

struct short_text figure_delta(const struct units *units, const struct stat_value *value,
                               enum stat_unit unit)
{
    if (!(value->flags & STAT_COUNTED))
        return absent;
    return format_joined(value->flags & STAT_LOWER_BOUND ? units->glyphs->at_least : "",
                         count_text(units, value->count, unit).text, "");
}

struct short_text figure_mean(const struct units *units, const struct stat_value *value,
                              size_t among, enum stat_unit unit)
{
    if (among == 0)
        return absent;
    struct stat_value mean = *value;
    uint64_t rest = value->count % among;
    mean.count = value->count / among + (2 * rest >= among);
    if (rest == 0 || mean.count >= 100 || unit == STAT_UNIT_BYTES)
        return figure_delta(units, &mean, unit);
    return format_short("%s%s", value->flags & STAT_LOWER_BOUND ? units->glyphs->at_least : "",
                        format_si((double)value->count / (double)among, NULL).text);
}

struct short_text figure_of_row(const struct units *units, const struct row *row,
                                enum row_measure measure)
{
    if (isnan(row_measure(row, measure)))
        return absent;
    const struct stat_value *value = &row->value;
    enum stat_unit unit = row->decl->unit;
    if (!stat_accumulates(row->decl->kind))
        return level_text(units, measure == MEASURE_PEAK ? value->peak.level : (int64_t)value->raw,
                          unit);
    switch (measure) {
    case MEASURE_VALUE:
        return count_text(units, value->raw, unit);
    case MEASURE_DELTA:
        return figure_delta(units, value, unit);
    case MEASURE_RATE:
        return figure_rate(units, value->rate, unit);
    default:
        return figure_rate(units, stat_peak_rate(value), unit);
    }
}

struct short_text figure_wire(const struct units *units, struct wire_figure wire)
{
    return format_short("%s%s", wire.estimate ? "~" : "",
                        figure_rate(units, wire.bits_per_second / 8, STAT_UNIT_BYTES).text);
}

struct short_text figure_percent(double fraction)
{
    if (isnan(fraction))
        return absent;
    return fraction > 0 && fraction < 0.0005 ? format_short("<0.1%%")
                                             : format_short("%.1f%%", 100 * fraction);
}

struct short_text figure_speed(const struct device_details *details)
{
    uint32_t mbit = details->speed_mbit;
    if (mbit == 0)
        return absent;
    if (mbit < 1000)
        return format_joined(format_integer(mbit).text, " Mb/s", "");
    return mbit % 1000 ? format_short("%.9g Gb/s", mbit / 1e3)
                       : format_joined(format_integer(mbit / 1000).text, " Gb/s", "");
}
