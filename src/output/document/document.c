#include "output/document/document.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/text.h"

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1c2127;--dim:#59636e;--paper:#fff;--line:#d5dae0;"
    "--good:#1a7f37;--warn:#9a6700;--bad:#c62828;--rx:#0a62c9;--tx:#8a4fd0}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--ink:#e3e8ee;--dim:#9aa5b1;"
    "--paper:#14181d;--line:#39414b;--good:#56d364;--warn:#e3b341;--bad:#ff7b72;--rx:#6cb6ff;"
    "--tx:#d2a8ff}}\n"
    "body{max-width:62rem;margin:1.5rem auto;padding:0 1rem;font:15px/1.45 system-ui,sans-serif;"
    "color:var(--ink);background:var(--paper);overflow-wrap:break-word}\n"
    "h1{font-size:1.5rem}h2{font-size:1.2rem;margin-top:1.8rem;border-bottom:1px solid var(--line)}"
    "h3{font-size:1rem;margin-bottom:.3rem}h2,h3{break-after:avoid}p{margin:.3rem 0}\n"
    ".lead{font-size:1.15rem;font-weight:600;padding:.5rem .8rem;margin:.8rem 0;"
    "border-left:.35rem solid}.good{color:var(--good)}.warn{color:var(--warn)}"
    ".bad{color:var(--bad)}.rx{color:var(--rx)}.tx{color:var(--tx)}\n"
    "div{overflow-x:auto}table{border-collapse:collapse;margin:.5rem 0;font-size:.9rem}"
    "th,td{padding:.2rem .6rem;border-bottom:1px solid var(--line);text-align:left;"
    "vertical-align:top}th{color:var(--dim)}tr,svg{break-inside:avoid}"
    ".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    "svg{width:100%;display:block;font-size:12px}svg text{fill:var(--dim)}"
    "svg text[class]{fill:currentColor}svg line{stroke:var(--line)}"
    "svg path{fill:none;stroke:currentColor;stroke-width:1.6}svg path.tx{stroke-dasharray:5 3}"
    "svg path.bad{fill:currentColor;stroke-width:.6}"
    "svg line.mark{stroke:var(--dim);stroke-dasharray:2 3}\n"
    "@media print{body{margin:0;max-width:none;font-size:10pt}div{overflow:visible}"
    "table{font-size:8.5pt}th,td{padding:.1rem .5rem}}\n";

void document_append_text(struct document *document, const char *text)
{
    static const char *const entities[128] = {['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"};
    struct buffer plain = {0};
    text_append_escaped(&plain, text, TEXT_UTF8);
    const unsigned char *start = (const unsigned char *)buffer_text(&plain);
    for (const unsigned char *at = start; *at; at++) {
        if (document->markup != MARKUP_TEXT && *at < COUNT_OF(entities) && entities[*at]) {
            buffer_puts(document->out, entities[*at]);
            continue;
        }
        /* Within a word an underscore means nothing, and most names have one. */
        bool is_inner = *at == '_' && at > start && isalnum(at[-1]) && isalnum(at[1]);
        if (document->markup == MARKUP_MARKDOWN && strchr("\\`*_[]|~#$", *at) && !is_inner)
            buffer_puts(document->out, "\\");
        buffer_append(document->out, (const char *)at, 1);
    }
    buffer_free(&plain);
}

static void append_formatted(struct document *document, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

static void append_formatted(struct document *document, const char *format, va_list arguments)
{
    struct buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    document_append_text(document, buffer_text(&text));
    buffer_free(&text);
}

void document_open(struct document *document, const char *title)
{
    if (document->markup == MARKUP_MARKDOWN)
        buffer_puts(document->out, MARKDOWN_OPENING "\n\n");
    if (document->markup != MARKUP_HTML)
        return;
    buffer_puts(document->out,
                HTML_OPENING "\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
                             "<meta http-equiv=\"Content-Security-Policy\" "
                             "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
                             "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
    document_append_text(document, title);
    buffer_printf(document->out, "</title>\n<style>\n%s</style>\n", style);
}

void document_heading(struct document *document, int level, const char *format, ...)
{
    if (document->markup == MARKUP_HTML)
        buffer_printf(document->out, "<h%d>", level);
    else if (document->markup == MARKUP_MARKDOWN)
        buffer_printf(document->out, "%.*s ", level, "###");
    else
        buffer_puts(document->out, level > 1 ? "\n# " : "# ");
    va_list arguments;
    va_start(arguments, format);
    append_formatted(document, format, arguments);
    va_end(arguments);
    if (document->markup == MARKUP_HTML)
        buffer_printf(document->out, "</h%d>", level);
    buffer_puts(document->out, document->markup == MARKUP_MARKDOWN ? "\n\n" : "\n");
}

static void end_paragraph(struct document *document)
{
    static const char *const ends[] = {"\n", "\n\n", "</p>\n"};
    buffer_puts(document->out, ends[document->markup]);
}

void document_lead(struct document *document, enum tone tone, const char *text)
{
    static const char *const classes[] = {"good", "warn", "bad"};
    const char *stress = document->markup == MARKUP_MARKDOWN ? "**" : "";
    if (document->markup == MARKUP_HTML)
        buffer_printf(document->out, "<p class=\"lead %s\">", classes[tone]);
    buffer_puts(document->out, stress);
    document_append_text(document, text);
    buffer_puts(document->out, stress);
    end_paragraph(document);
}

void document_paragraph(struct document *document, const char *label, const char *format, ...)
{
    static const char *const around[][2] = {{"", ": "}, {"**", ":** "}, {"<b>", ":</b> "}};
    buffer_puts(document->out, document->markup == MARKUP_HTML ? "<p>" : "");
    if (label)
        buffer_printf(document->out, "%s%s%s", around[document->markup][0], label,
                      around[document->markup][1]);
    va_list arguments;
    va_start(arguments, format);
    append_formatted(document, format, arguments);
    va_end(arguments);
    end_paragraph(document);
}

void document_table(struct document *document, const struct text_column *columns, size_t count)
{
    document->columns = columns;
    document->column_count = count;
}

void document_cell(struct document *document, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    *APPEND(document->cells, document->cell_count, document->cell_capacity) =
        xstrdup(buffer_text(&text));
    buffer_free(&text);
}

static void append_plain_cell(struct buffer *out, const void *context, size_t row, size_t column)
{
    const struct document *document = context;
    buffer_puts(out, document->cells[row * document->column_count + column]);
}

/* `cells` is NULL for the headings. */
static void write_row(struct document *document, char *const *cells)
{
    bool is_html = document->markup == MARKUP_HTML;
    buffer_puts(document->out, is_html ? "<tr>" : "|");
    for (size_t i = 0; i < document->column_count; i++) {
        if (is_html)
            buffer_printf(document->out, "<%s%s>", cells ? "td" : "th",
                          document->columns[i].is_figure ? " class=n" : "");
        buffer_puts(document->out, is_html ? "" : " ");
        document_append_text(document, cells ? cells[i] : document->columns[i].heading);
        buffer_puts(document->out, is_html ? "" : " |");
    }
    buffer_puts(document->out, "\n");
}

static void write_marked_up_table(struct document *document)
{
    bool is_html = document->markup == MARKUP_HTML;
    buffer_puts(document->out, is_html ? "<div><table><thead>" : "");
    write_row(document, NULL);
    for (size_t i = 0; !is_html && i < document->column_count; i++)
        buffer_puts(document->out, document->columns[i].is_figure ? "|--:" : "|---");
    buffer_puts(document->out, is_html ? "<tbody>\n" : "|\n");
    for (size_t at = 0; at < document->cell_count; at += document->column_count)
        write_row(document, &document->cells[at]);
    buffer_puts(document->out, is_html ? "</table></div>\n" : "\n");
}

void document_end_table(struct document *document)
{
    if (document->markup == MARKUP_TEXT)
        text_table_write(document->out,
                         &(struct text_table){
                             .columns = document->columns,
                             .column_count = document->column_count,
                             .row_count = document->cell_count / document->column_count,
                             .context = document,
                             .append = append_plain_cell,
                         });
    else if (document->cell_count)
        write_marked_up_table(document);
    for (size_t i = 0; i < document->cell_count; i++)
        free(document->cells[i]);
    free(document->cells);
    *document = (struct document){.out = document->out, .markup = document->markup};
}

struct short_text document_time(int64_t wall)
{
    struct short_text utc = format_utc(wall);
    return utc.text[0] ? format_short("%.10s %.10s", utc.text, utc.text + 11) : format_short("-");
}
