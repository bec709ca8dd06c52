#include "recording/time_spec.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "recording/format.h"
#include "util/format.h"
#include "util/scan.h"

enum { HOUR = 3600, MINUTE = 60 };

static int64_t take_fraction(const char **text)
{
    return scan_one_of(text, ".") ? scan_fraction(text) : 0;
}

static bool take_clock(const char **text, struct scanned_time *time, int64_t *fraction)
{
    if (!scan_clock(text, time))
        return false;
    *fraction = time->has_second ? take_fraction(text) : 0;
    return time->hour <= 23 && time->minute <= 59 && time->second <= 60;
}

static bool parse_date(const char *text, int64_t *wall)
{
    int year;
    int month;
    int day;
    if (!scan_number(&text, 4, 4, &year) || !scan_one_of(&text, "-") ||
        !scan_number(&text, 2, 2, &month) || !scan_one_of(&text, "-") ||
        !scan_number(&text, 2, 2, &day) || year < 1970 || year > 2100 || month < 1 || month > 12)
        return false;
    struct scanned_time time = {0};
    int64_t fraction = 0;
    if (scan_one_of(&text, "T ") && !take_clock(&text, &time, &fraction))
        return false;
    struct scanned_time offset = {0};
    bool has_zone = scan_one_of(&text, "Z") || scan_utc_offset(&text, &offset);
    if (*text || offset.hour > 23 || offset.minute > 59)
        return false;
    struct tm parts = {
        .tm_year = year - 1900,
        .tm_mon = month - 1,
        .tm_mday = day,
        .tm_hour = time.hour,
        .tm_min = time.minute,
        .tm_sec = time.second,
        .tm_isdst = -1,
    };
    int64_t seconds = has_zone ? timegm(&parts) : mktime(&parts);
    *wall = (seconds - scanned_seconds(offset)) * SECOND + fraction;
    return parts.tm_mday == day;
}

static bool parse_time_of_day(const char *text, int64_t *since_midnight)
{
    struct scanned_time time;
    int64_t fraction;
    if (!take_clock(&text, &time, &fraction) || *text)
        return false;
    *since_midnight = scanned_seconds(time) * SECOND + fraction;
    return true;
}

static bool parse_epoch(const char *text, int64_t *wall)
{
    int64_t seconds = 0;
    if (*text++ != '@' || !isdigit((unsigned char)*text))
        return false;
    for (; isdigit((unsigned char)*text); text++)
        if ((seconds = 10 * seconds + *text - '0') >= MAX_RECORDED_WALL / SECOND)
            return false;
    *wall = seconds * SECOND + take_fraction(&text);
    return !*text;
}

int time_spec_parse(const char *text, struct time_spec *spec, struct error *error)
{
    int64_t *value = &spec->nanoseconds;
    if (parse_date(text, value) || parse_epoch(text, value))
        spec->kind = TIME_EXACT;
    else if (parse_time_of_day(text, value))
        spec->kind = TIME_OF_DAY;
    else if (parse_duration(text + (text[0] == '+' || text[0] == '-'), value) && is_time(*value))
        spec->kind = text[0] == '-' ? TIME_BEFORE : TIME_AFTER;
    else
        return FAIL(error, "'%.64s' is no time such as 03:10, 2026-01-02T03:10, +10m or -30s",
                    text);
    return 0;
}

int time_spec_parse_or_mark(const char *text, struct time_spec *spec, struct error *error)
{
    static const char prefix[] = "mark:";
    if (strchr("0123456789+-@.", text[0]))
        return time_spec_parse(text, spec, error);
    bool has_prefix = strncmp(text, prefix, strlen(prefix)) == 0;
    *spec = (struct time_spec){TIME_OF_MARK, .mark = text + (has_prefix ? strlen(prefix) : 0)};
    return 0;
}

static int64_t on_day(int64_t since_midnight, int64_t start, int days_later)
{
    time_t seconds = (time_t)(start / SECOND);
    struct tm parts = {0};
    localtime_r(&seconds, &parts);
    int of_day = (int)(since_midnight / SECOND);
    parts.tm_mday += days_later;
    parts.tm_hour = of_day / HOUR;
    parts.tm_min = of_day % HOUR / MINUTE;
    parts.tm_sec = of_day % MINUTE;
    parts.tm_isdst = -1;
    return (int64_t)mktime(&parts) * SECOND + since_midnight % SECOND;
}

int64_t time_spec_resolve(struct time_spec spec, int64_t start, int64_t end)
{
    if (spec.kind == TIME_AFTER || spec.kind == TIME_BEFORE)
        return spec.kind == TIME_AFTER ? start + spec.nanoseconds : end - spec.nanoseconds;
    if (spec.kind != TIME_OF_DAY)
        return spec.nanoseconds;
    int days = on_day(spec.nanoseconds, start, 0) < start;
    int64_t earlier = on_day(spec.nanoseconds, start, days - 1);
    int64_t later = on_day(spec.nanoseconds, start, days);
    /* Times are shown to the second, so the one shown for the start is a little before it. */
    return start - earlier < SECOND || later - end > start - earlier ? earlier : later;
}
