#include "record/shell_command.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/text.h"

/* What stands before the command. The first that fits is taken, so narrower ones come first. */
static const struct {
    const char *shape, *ending;
} prompts[] = {
    {"$ *", "$ "},     {"# *", "# "},    {"% *", "% "},          {"+ *", "+ "},
    {"PS *> *", "> "}, {"?:\\*>*", ">"}, {"[*]$ *", "]$ "},      {"[*]# *", "]# "},
    {"*@*$ *", "$ "},  {"*@*# *", "# "}, {"*@*% *", "% "},       {"*@*> *", "> "},
    {"*~$ *", "$ "},   {"*~ $ *", "$ "}, {"*~# *", "# "},        {"*~ # *", "# "},
    {"*/*$ *", "$ "},  {"*/*# *", "# "}, {"*sh-*$ *", "$ "},     {"*sh-*# *", "# "},
    {"*❯ *", "❯ "},    {"➜ *", "➜ "},    {"*$ ethtool *", "$ "}, {"*# ethtool *", "# "},
};

/* A command that was pasted without its prompt. */
static const char *const bare_commands[] = {
    "ethtool -*",      "/*bin/ethtool -*", "sudo *ethtool -*",  "while *ethtool -*",
    "for *ethtool -*", "date*ethtool -*",  "watch *ethtool -*", "Every *: *ethtool -*",
};

/* What these print is passed over. Any other program may print a saved dump, as cat does. */
static const char *const foreign_programs[] = {"ip",    "ifconfig", "netstat", "nstat", "ss",
                                               "tc",    "uname",    "lspci",   "dmesg", "ping",
                                               "iperf", "iperf3",   "uptime",  "sysctl"};

void turns_set_one(struct interface_turns *turns, const char *name)
{
    text_copy(turns->names[0], sizeof turns->names[0], name);
    turns->count = 1;
    turns->next = 0;
}

const char *turns_take(struct interface_turns *turns)
{
    return turns->count ? turns->names[turns->next++ % turns->count] : "";
}

static void add_turn(struct interface_turns *turns, const char *word)
{
    if (turns->count == MAX_COMMAND_INTERFACES)
        return;
    char *name = turns->names[turns->count++];
    text_copy(name, DEVICE_NAME_SIZE, strpbrk(word, "$*?{<`/") ? "" : word);
    name[strcspn(name, ":>")] = '\0';
}

struct words {
    char **list;
    size_t count, capacity;
};

static const char *word_at(const struct words *words, size_t at)
{
    return at < words->count ? words->list[at] : "";
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

/* A variable stands for the names that its `for` loop lists, if all of them are plain. */
static void add_interface(struct interface_turns *turns, const struct words *words, size_t at)
{
    size_t first = 0;
    while (first < at && strcmp(word_at(words, first), "in") != 0)
        first++;
    size_t end = ++first;
    while (end < at && strcmp(word_at(words, end), "do") != 0 &&
           !strpbrk(word_at(words, end), "$*?{`") && word_at(words, end)[0] > '9')
        end++;
    if (word_at(words, at)[0] != '$' || strcmp(word_at(words, end), "do") != 0) {
        add_turn(turns, word_at(words, at));
        return;
    }
    for (size_t i = first; i < end; i++)
        add_turn(turns, word_at(words, i));
}

static void read_words(const struct words *words, struct shell_command *command)
{
    bool loops = false;
    for (size_t at = 0; at < words->count; at++) {
        const char *word = word_at(words, at);
        const char *option = word_at(words, at + 1);
        const char *slash = strrchr(word, '/');
        loops |= is_either(word, "do", "watch");
        bool is_program = at == 0 || strcmp(word_at(words, at - 1), "sudo") == 0;
        for (size_t i = 0; is_program && i < COUNT_OF(foreign_programs); i++)
            command->gives_other_output |= strcmp(word, foreign_programs[i]) == 0;
        if (strcmp(slash ? slash + 1 : word, "ethtool") != 0)
            continue;
        if (is_either(option, "-S", "--statistics"))
            add_interface(&command->stats, words, at + 2);
        else if (is_either(option, "-i", "--driver"))
            add_interface(&command->info, words, at + 2);
        else
            command->gives_other_output = true;
    }
    command->gives_other_output &= command->stats.count + command->info.count == 0;
    command->gives_one_dump = command->stats.count == 1 && !loops;
}

/* Returns what was typed, or NULL. The line must end in a blank. */
static char *after_prompt(char *line)
{
    for (size_t i = 0; i < COUNT_OF(prompts); i++)
        if (text_glob(prompts[i].shape, line))
            return strstr(line, prompts[i].ending) + strlen(prompts[i].ending);
    for (size_t i = 0; i < COUNT_OF(bare_commands); i++)
        if (text_glob(bare_commands[i], line))
            return line;
    return NULL;
}

bool shell_command_read(const char *line, struct shell_command *command)
{
    struct buffer copy = {0};
    buffer_printf(&copy, "%s ", line);
    char *typed = after_prompt(copy.data);
    if (typed) {
        *command = (struct shell_command){0};
        const char *host = memchr(copy.data, '@', (size_t)(typed - copy.data));
        text_copy(command->host, sizeof command->host, host ? host + 1 : "");
        command->host[strcspn(command->host, ": ]$#%>")] = '\0';

        static const char separators[] = " \t;|&\"'()";
        struct words words = {0};
        char *rest;
        for (char *word = strtok_r(typed, separators, &rest); word;
             word = strtok_r(NULL, separators, &rest))
            *APPEND(words.list, words.count, words.capacity) = word;
        read_words(&words, command);
        free(words.list);
    }
    buffer_free(&copy);
    return typed != NULL;
}
