/* The output of programs other than `ethtool -S`. Each format is one file, listed in tools.c. */
#ifndef IMPORT_TOOLS_TOOL_H
#define IMPORT_TOOLS_TOOL_H

#include "import/dumps/dump.h"
#include "import/lines/labels.h"
#include "import/lines/shell_command.h"
#include "import/lines/words.h"

struct json_object;
struct json_tokener;
struct tool_reader;

struct tool {
    enum dump_source source;
    bool is_coarse; /* it adds counters up or leaves some out, so another view is better */
    /* False unless the line is this tool's. It must call tool_enter() before keeping anything. */
    bool (*read)(struct tool_reader *reader, const struct words *words);
    /* Optional: the same for one object of its JSON form. */
    bool (*read_json)(struct tool_reader *reader, struct json_object *object);
};

struct tool_reader {
    struct dumps *dumps;

    /* What the text around the line tells, which the caller keeps up to date. */
    struct shell_command *command;
    struct label *label;
    struct dump context; /* all but the counters */

    /* Of the tool whose line came last, and cleared when another takes over. */
    const struct tool *tool;
    char device[DEVICE_NAME_SIZE]; /* as its own output names it, or empty */
    struct buffer heading;
    size_t stage, previous_line;

    /* The dump that is being read. */
    struct dump dump;
    struct buffer names;
    uint64_t *hashes;
    size_t count, capacity, hash_capacity;

    size_t unnamed[SAVED_SOURCES]; /* how many devices this command has shown without a name */
    struct json_tokener *json;     /* while within a JSON text */
    struct text_place json_place;
    size_t json_size;
};

/* Makes it the tool whose output is being read. */
void tool_enter(struct tool_reader *reader, const struct tool *tool);
/* The same, and begins a dump of that device. An empty name leaves it to the command. */
void tool_begin(struct tool_reader *reader, const struct tool *tool, const char *device);
/* Ends the dump, and leaves the tool. */
void tool_leave(struct tool_reader *reader);

/* `instance` may be NULL. A name that comes again begins another dump. */
void tool_add(struct tool_reader *reader, const char *name, const char *instance, uint64_t value);
/* The same with a word. One that is no whole number leaves a gap, if it may count trouble. */
void tool_add_word(struct tool_reader *reader, const char *name, const char *instance,
                   const char *word);
/* Says that the present line may count lost packets, and is not used. */
void tool_skip(struct tool_reader *reader, const char *why);

/* With the namespace that the command ran in. */
void tool_full_name(const struct tool_reader *reader, const char *device,
                    char name[DEVICE_NAME_SIZE]);
/* For what is said of the present device beside its counters. */
struct link_facts *tool_link_facts(struct tool_reader *reader);

/* These give NULL, an empty text and false for a member that is missing or of another type. */
struct json_object *tool_json_object(struct json_object *object, const char *key);
const char *tool_json_text(struct json_object *object, const char *key);
bool tool_json_number(struct json_object *object, const char *key, uint64_t *value);

#endif
