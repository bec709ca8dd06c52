#include "recording/time_spec.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "recording/format.h"
#include "util/format.h"

enum { HOUR = 3600, MINUTE = 60 };

/* Moves past a number of exactly that many digits, and the character that must come before it. */
static bool take_digits(const char **text, char lead, int digits, int highest, int *number)
{
    const char *at = *text;
    if (lead && *at++ != lead)
        return false;
    int value = 0;
    for (; digits; digits--, at++) {
        if (!isdigit((unsigned char)*at))
            return false;
        value = 10 * value + *at - '0';
    }
    if (value > highest)
        return false;
    *text = at;
    *number = value;
    return true;
}

static int64_t take_fraction(const char **text)
{
    int64_t fraction = 0;
    if (**text != '.')
        return 0;
    for (int64_t unit = SECOND / 10; isdigit((unsigned char)*++*text); unit /= 10)
        fraction += unit * (**text - '0');
    return fraction;
}

static bool take_clock(const char **text, struct tm *parts, int64_t *fraction)
{
    if (!(take_digits(text, 0, 2, 23, &parts->tm_hour) ||
          take_digits(text, 0, 1, 9, &parts->tm_hour)) ||
        !take_digits(text, ':', 2, 59, &parts->tm_min))
        return false;
    if (take_digits(text, ':', 2, 60, &parts->tm_sec))
        *fraction = take_fraction(text);
    return true;
}

static bool take_zone(const char **text, int *seconds_east)
{
    char sign = **text;
    int hours = 0;
    int minutes = 0;
    if (sign == 'Z')
        ++*text;
    else if ((sign != '+' && sign != '-') || !take_digits(text, sign, 2, 23, &hours))
        return false;
    else if (!take_digits(text, ':', 2, 59, &minutes))
        take_digits(text, 0, 2, 59, &minutes);
    *seconds_east = (sign == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return true;
}

static bool parse_date(const char *text, int64_t *wall)
{
    struct tm parts = {.tm_isdst = -1};
    int64_t fraction = 0;
    if (!take_digits(&text, 0, 4, 2100, &parts.tm_year) || parts.tm_year < 1970 ||
        !take_digits(&text, '-', 2, 12, &parts.tm_mon) || parts.tm_mon == 0 ||
        !take_digits(&text, '-', 2, 31, &parts.tm_mday))
        return false;
    parts.tm_year -= 1900;
    parts.tm_mon--;
    if (*text == 'T' || *text == ' ') {
        text++;
        if (!take_clock(&text, &parts, &fraction))
            return false;
    }
    int day = parts.tm_mday;
    int seconds_east = 0;
    time_t seconds = take_zone(&text, &seconds_east) ? timegm(&parts) : mktime(&parts);
    *wall = ((int64_t)seconds - seconds_east) * SECOND + fraction;
    return !*text && parts.tm_mday == day;
}

static bool parse_time_of_day(const char *text, int64_t *since_midnight)
{
    struct tm parts = {0};
    int64_t fraction = 0;
    if (!take_clock(&text, &parts, &fraction) || *text)
        return false;
    *since_midnight =
        (parts.tm_hour * HOUR + parts.tm_min * MINUTE + parts.tm_sec) * SECOND + fraction;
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
