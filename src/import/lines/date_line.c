#include "import/lines/date_line.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/scan.h"
#include "util/text.h"

/* A weekday may take one, and a label the other. */
enum { MAX_OTHER_WORDS = 2, LONGEST_DATE = 128, A_LEAP_YEAR = 2000, LAST_YEAR = 2200 };

/* How each begins in English, German, French, Spanish, Italian, Portuguese, Dutch and Russian. */
static const char *const months[12] = {
    "jan ene gen jän янв",
    "feb fév fev фев",
    "mar mär mrz mrt мар",
    "apr avr abr апр",
    "may mai mag mei мая май",
    "jun juin giu июн",
    "jul juil lug июл",
    "aug aoû ago авг",
    "sep set сен",
    "oct okt ott out окт",
    "nov ноя",
    "dec dez déc dic дек",
};

/* Those that mean one thing; CST and IST do not. */
static const struct {
    const char *names;
    int minutes;
} zones[] = {
    {"UTC GMT Z WET", 0}, {"CET WEST BST", 60}, {"CEST EET SAST", 120}, {"EEST MSK IDT", 180},
    {"HKT AWST", 480},    {"JST KST", 540},     {"AEST", 600},          {"AEDT", 660},
    {"NZST", 720},        {"NZDT", 780},        {"EDT", -240},          {"EST CDT", -300},
    {"MDT", -360},        {"MST PDT", -420},    {"PST", -480},
};

struct parts {
    int year, month, day, hour, minute, second; /* 0 for a part of the date that is missing */
    int64_t fraction;
    bool has_time, has_offset, unclear;
    int offset; /* minutes east */
    char zone[8];
    char half_day; /* 'a', 'p' or 0 */
    int other_words;
};

static int64_t take_fraction(const char **text)
{
    bool has_one = **text && isdigit((unsigned char)(*text)[1]) && scan_one_of(text, ".,");
    return has_one ? scan_fraction(text) : 0;
}

static bool read_offset(const char *word, struct parts *parts)
{
    struct scanned_time offset;
    if (!scan_utc_offset(&word, &offset))
        return false;
    parts->offset = scanned_seconds(offset) / 60;
    parts->has_offset = true;
    return !*word;
}

static bool is_listed(const char *list, const char *word, bool as_beginning)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (strncasecmp(word, list, length) == 0 && (as_beginning || !word[length]))
            return true;
    }
    return false;
}

static bool read_name(const char *word, struct parts *parts)
{
    if (is_listed("am pm a.m. p.m.", word, false)) {
        parts->half_day = (char)tolower((unsigned char)*word);
        return true;
    }
    /* The last one before the time wins, as "mar" is also Tuesday. */
    for (int month = 0; month < 12 && !parts->has_time; month++) {
        if (is_listed(months[month], word, true) && !strpbrk(word, DIGITS)) {
            parts->month = month + 1;
            return true;
        }
    }
    size_t capitals = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (!parts->has_time || parts->zone[0] || word[capitals] || capitals >= sizeof parts->zone)
        return false;
    text_copy(parts->zone, sizeof parts->zone, word);
    return true;
}

/* These two return what follows in the word, or NULL. */
static const char *read_clock(const char *word, struct parts *parts)
{
    struct scanned_time time;
    if (parts->has_time || !scan_clock(&word, &time) || !time.has_second)
        return NULL;
    parts->hour = time.hour;
    parts->minute = time.minute;
    parts->second = time.second;
    parts->fraction = take_fraction(&word);
    parts->has_time = true;
    return word;
}

/* 2026-12-25 or 25.12.2026. Nothing tells 01/02/2026 from the other way round. */
static const char *read_numeric_date(const char *word, struct parts *parts)
{
    int first;
    int month;
    int last;
    if (!scan_number(&word, 1, 4, &first))
        return NULL;
    char separator = *word;
    if (!scan_one_of(&word, "-/.") || !scan_number(&word, 1, 2, &month) ||
        !scan_one_of(&word, "-/.") || !scan_number(&word, 1, 4, &last))
        return NULL;
    bool year_first = first > 31;
    parts->unclear |= !year_first && separator != '.';
    parts->year = year_first ? first : last;
    parts->month = month;
    parts->day = year_first ? last : first;
    scan_one_of(&word, "T_-");
    return word;
}

/* 25, "25.", 2026, 2026年12月25日 and "2026. 12. 25.". Other numbers belong to a label. */
static const char *read_lone_number(const char *word, struct parts *parts)
{
    int number;
    if (scan_number(&word, 4, 4, &number)) {
        parts->year = parts->year || (parts->has_time && !parts->day) ? parts->year : number;
    } else if (!scan_number(&word, 1, 2, &number) || *word == ':') {
        return NULL;
    } else if (!parts->has_time && !(parts->year && parts->month && parts->day)) {
        bool is_month =
            is_listed("月 월", word, true) || (parts->year && !parts->month && *word == '.');
        *(is_month ? &parts->month : &parts->day) = number;
    }
    return word + strcspn(word, DIGITS);
}

/* As scripts stamp their files. */
static bool read_stamp(const char *word, struct parts *parts)
{
    static const char *const formats[] = {"%Y%m%d-%H%M%S", "%Y%m%d_%H%M%S", "%Y%m%dT%H%M%S",
                                          "%Y-%m-%d_%H-%M-%S", "%Y-%m-%d-%H-%M-%S"};
    for (size_t i = 0; strlen(word) >= strlen("20261225-120000") && i < COUNT_OF(formats); i++) {
        struct tm read = {0};
        const char *rest = strptime(word, formats[i], &read);
        if (rest && !*rest) {
            *parts =
                (struct parts){read.tm_year + 1900, read.tm_mon + 1, read.tm_mday,    read.tm_hour,
                               read.tm_min,         read.tm_sec,     .has_time = true};
            return true;
        }
    }
    return false;
}

static void read_word(const char *word, struct parts *parts)
{
    if (read_stamp(word, parts))
        return;
    while (isdigit((unsigned char)*word)) {
        const char *rest = read_clock(word, parts);
        rest = rest ? rest : read_numeric_date(word, parts);
        rest = rest ? rest : read_lone_number(word, parts);
        if (!rest)
            break;
        word = rest;
    }
    if (word[strspn(word, ",.")] && !read_offset(word, parts) && !read_name(word, parts))
        parts->other_words++;
}

static bool find_offset(struct parts *parts)
{
    for (size_t i = 0; !parts->has_offset && i < COUNT_OF(zones); i++) {
        parts->has_offset = is_listed(zones[i].names, parts->zone, false);
        parts->offset = zones[i].minutes;
    }
    return parts->has_offset;
}

static bool make_date(struct parts *parts, struct saved_date *date)
{
    if (parts->half_day)
        parts->hour = parts->hour % 12 + (parts->half_day == 'p' ? 12 : 0);
    bool has_day = parts->year || parts->month || parts->day;
    const struct tm written = {
        .tm_year = (parts->year ? parts->year : A_LEAP_YEAR) - 1900,
        .tm_mon = has_day ? parts->month - 1 : 0,
        .tm_mday = has_day ? parts->day : 1,
        .tm_hour = parts->hour,
        .tm_min = parts->minute,
        .tm_sec = parts->second,
        .tm_isdst = -1,
    };
    struct tm in_utc = written;
    struct tm here = written;
    int64_t seconds = timegm(&in_utc);
    int64_t local_seconds = mktime(&here);
    if (parts->unclear || in_utc.tm_mon != written.tm_mon || in_utc.tm_mday != written.tm_mday ||
        in_utc.tm_min != written.tm_min || seconds < 0 || parts->year > LAST_YEAR)
        return false;

    const char *kind = "";
    if (!parts->year)
        kind = has_day ? "a date with no year" : KIND_TIME_OF_DAY;
    else if (find_offset(parts))
        seconds -= 60 * (int64_t)parts->offset;
    else if (!parts->zone[0] || strcmp(parts->zone, here.tm_zone) == 0)
        seconds = local_seconds;
    else
        kind = parts->zone;
    date->time = seconds * SECOND + parts->fraction;
    text_copy(date->kind, sizeof date->kind, kind);
    return true;
}

/* `date +%s`, with or without a fraction, and the same in milliseconds or nanoseconds. */
static bool read_epoch(const char *line, struct saved_date *date)
{
    size_t digits = strspn(line, DIGITS);
    if ((digits != 10 && digits != 13 && digits != 19) || *line > '4')
        return false;
    const char *rest = line + digits;
    int64_t unit = digits == 10 ? SECOND : MILLISECOND;
    int64_t fraction = digits == 10 ? take_fraction(&rest) : 0;
    *date = (struct saved_date){strtoll(line, NULL, 10) * (digits == 19 ? 1 : unit) + fraction, ""};
    return !*rest;
}

enum date_verdict date_line_read(const char *line, struct saved_date *date)
{
    char words[LONGEST_DATE];
    if (read_epoch(line, date))
        return DATE_READ;
    if (strlen(line) >= sizeof words)
        return DATE_NONE;
    text_copy(words, sizeof words, line);
    struct parts parts = {0};
    char *rest;
    for (char *word = strtok_r(words, " \t()", &rest); word; word = strtok_r(NULL, " \t()", &rest))
        read_word(word, &parts);
    /* A day with no month is a label's number, as in "sample 2 12:00:00". */
    if (!parts.month && !parts.year)
        parts.day = 0;
    if (!parts.has_time || parts.other_words > MAX_OTHER_WORDS)
        return DATE_NONE;
    return make_date(&parts, date) ? DATE_READ : DATE_UNCLEAR;
}
