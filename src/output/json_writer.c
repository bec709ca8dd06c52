#include "output/json_writer.h"

#include <math.h>
#include <string.h>

#include "base/utf8.h"
#include "util/text.h"

/* Returns how many bytes of the text it stands for. Terminals obey more controls than JSON bars. */
static size_t append_unusual(struct buffer *out, const char *text)
{
    static const char escaped[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";
    const char *known = strchr(escaped, *text);
    uint32_t character;
    size_t length = utf8_decode(text, &character);
    if (known)
        buffer_printf(out, "\\%c", letters[known - escaped]);
    else if (length == 0)
        buffer_printf(out, "\\\\x%02x", (unsigned char)*text);
    else if (text_is_control(character))
        buffer_printf(out, "\\u%04x", character);
    else
        buffer_append(out, text, length);
    return length ? length : 1;
}

static void append_string(struct buffer *out, const char *text)
{
    buffer_append(out, "\"", 1);
    while (*text) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
               text[plain] != '\\')
            plain++;
        buffer_append(out, text, plain);
        text += plain;
        text += *text ? append_unusual(out, text) : 0;
    }
    buffer_append(out, "\"", 1);
}

static void begin_value(struct buffer *out, const char *key)
{
    char last = out->data[out->length - 1];
    if (last != '{' && last != '[')
        buffer_append(out, ",", 1);
    if (!key)
        return;
    append_string(out, key);
    buffer_append(out, ":", 1);
}

void json_open(struct buffer *out, const char *key, char bracket)
{
    begin_value(out, key);
    buffer_append(out, &bracket, 1);
}

void json_close(struct buffer *out, char bracket)
{
    buffer_append(out, &bracket, 1);
}

void json_text(struct buffer *out, const char *key, const char *text)
{
    begin_value(out, key);
    if (text)
        append_string(out, text);
    else
        buffer_puts(out, "null");
}

void json_number(struct buffer *out, const char *key, struct short_text digits)
{
    begin_value(out, key);
    buffer_puts(out, digits.text[0] ? digits.text : "null");
}

void json_truth(struct buffer *out, const char *key, bool value)
{
    begin_value(out, key);
    buffer_puts(out, value ? "true" : "false");
}

void json_if_true(struct buffer *out, const char *key, bool value)
{
    if (value)
        json_truth(out, key, true);
}

void json_integer(struct buffer *out, const char *key, uint64_t value)
{
    json_number(out, key, format_integer(value));
}

void json_integer_or_null(struct buffer *out, const char *key, bool is_known, uint64_t value)
{
    json_number(out, key, is_known ? format_integer(value) : (struct short_text){""});
}

void json_decimal(struct buffer *out, const char *key, double value)
{
    json_number(out, key, isnan(value) ? (struct short_text){""} : format_decimal(value));
}

void json_open_device(struct buffer *out, const struct device_state *device_state)
{
    json_open(out, NULL, '{');
    json_text(out, "device", device_state_bare_name(device_state));
    if (device_state_netns(device_state))
        json_text(out, "netns", device_state->netns);
    json_integer_or_null(out, "ifindex",
                         device_state->device->ifindex &&
                             device_state->device->origin != ORIGIN_SAVED,
                         (uint64_t)device_state->device->ifindex);
}

void json_setting(struct buffer *out, const char *key, const char *value)
{
    size_t digits = strspn(value, "0123456789");
    if (digits && !value[digits] && digits < 20 && (value[0] != '0' || digits == 1))
        json_number(out, key, format_short("%s", value));
    else
        json_text(out, key, value);
}
