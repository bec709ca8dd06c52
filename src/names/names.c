#include "names/names.h"

#include <stdlib.h>
#include <string.h>

#include "names/name_meaning.h"
#include "names/name_pairs.h"
#include "util/alloc.h"

enum { MAX_BLOCK_QUEUE = 65535 };

static const struct name_block no_block = {.queue = STAT_NONE, .total = STAT_NONE};

struct name_reader name_reader_start(struct stat_layout *layout, const char *driver)
{
    struct name_reader reader = {.layout = layout, .first = layout->count, .block = no_block};
    driver_facts_select(&reader.facts, driver);
    meanings_select(&reader.meanings, driver);
    return reader;
}

/* A heading is no counter: its value numbers a queue or a port. Returns whether this is one. */
static bool open_block(struct name_block *block, const struct tokens *tokens, const char *name,
                       uint64_t value)
{
    int last = tokens->count - 1;
    bool numbers_queue = token_is(tokens, last, "queue") && tokens->list[last].after == '#';
    if (!numbers_queue && strncmp(name, "---", 3) != 0)
        return false;
    *block = no_block;
    block->loopback = tokens_include(tokens, "loopback");
    if (numbers_queue && value <= MAX_BLOCK_QUEUE) {
        block->dir = name_dir(tokens, false);
        block->queue = (int32_t)value;
    }
    return true;
}

/* A queue's block ends with its indent or, where there is none, with its direction. */
static void follow_block(struct name_block *block, const struct tokens *tokens, size_t indent)
{
    if (block->queue == STAT_NONE)
        return;
    enum stat_dir dir = name_dir(tokens, false);
    bool turns = dir && dir != block->dir && !(tokens->classes & WORD_XDP);
    if (indent > block->indent)
        block->indented = true;
    else if (block->indented || turns)
        *block = no_block;
}

/* The rows indented under a total of drops are its reasons, whatever they are called. */
static void follow_total(struct name_block *block, struct stat_decl *decl, int32_t index,
                         size_t indent)
{
    if (block->total != STAT_NONE && indent > block->total_indent) {
        decl->part_of = block->total;
        decl->unit = STAT_UNIT_PACKETS;
        decl->coverage = STAT_COVERS_SOME;
        if (!decl->trouble || decl->dir == STAT_TX)
            decl->trouble = STAT_DROP;
        return;
    }
    bool is_total = block->indented && decl->trouble == STAT_DROP && strstr(decl->name, "total");
    block->total = is_total ? index : STAT_NONE;
    block->total_indent = indent;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

void name_reader_add(struct name_reader *reader, const char *name, size_t length, uint64_t value)
{
    size_t indent = 0;
    while (length && is_blank(name[length - 1]))
        length--;
    while (indent < length && is_blank(name[indent]))
        indent++;
    char *trimmed =
        length ? must_have(strndup(name + indent, length - indent)) : xstrdup("(unnamed)");
    struct tokens tokens;
    tokens_split(&tokens, trimmed);

    struct name_block *block = &reader->block;
    bool is_heading = open_block(block, &tokens, trimmed, value);
    if (is_heading)
        block->indent = indent;
    else
        follow_block(block, &tokens, indent);

    struct stat_decl decl = stat_declare(trimmed, STAT_GAUGE, STAT_UNIT_COUNT);
    decl.dir = name_dir(&tokens, !block->loopback);
    name_numbers(&tokens, &reader->history, &decl);
    if (block->queue != STAT_NONE) {
        decl.dir = block->dir;
        decl.queue = block->queue;
    }
    driver_facts_recognize(&reader->facts, trimmed);
    driver_facts_label(&reader->facts, &decl);
    if (!is_heading)
        name_meaning(&tokens, &decl);

    int index = must_succeed(stat_layout_add_numbered(reader->layout, &decl));
    struct stat_decl *added = &reader->layout->stats[index];
    follow_total(block, added, index, indent);
    driver_facts_describe(&reader->facts, added);
    added->meaning = meanings_find(&reader->meanings, added->name);
    free(trimmed);
}

void name_reader_finish(struct name_reader *reader)
{
    name_pair_counters(reader->layout, reader->first);
    driver_facts_link(&reader->facts, reader->layout, reader->first);
}
