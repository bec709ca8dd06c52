#include "import/lines/shell_command.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "import/lines/labels.h"
#include "import/lines/words.h"
#include "util/alloc.h"
#include "util/text.h"

/* What stands before the command. The first that fits is taken, so narrower ones come first. */
static const struct {
    const char *shape, *ending;
} prompts[] = {
    {"$ *", "$ "},        {"# *", "# "},    {"% *", "% "},      {"+ *", "+ "},
    {"PS *> *", "> "},    {"?:\\*>*", ">"}, {"[*]$ *", "]$ "},  {"[*]# *", "]# "},
    {"*@*$ *", "$ "},     {"*@*# *", "# "}, {"*@*% *", "% "},   {"*@*> *", "> "},
    {"*~$ *", "$ "},      {"*~ $ *", "$ "}, {"*~# *", "# "},    {"*~ # *", "# "},
    {"*/*$ *", "$ "},     {"*/*# *", "# "}, {"*❯ *", "❯ "},     {"➜ *", "➜ "},
    {"└─$ *", "$ "},      {"└─# *", "# "},  {"-*sh*# *", "# "}, {"-*sh*$ *", "$ "},
    {"testpmd> *", "> "}, {"/ # *", "# "},  {"++ *", "+ "},     {"(*) *$ *", "$ "},
    {"(*) *# *", "# "},
};

/* A command that was pasted without its prompt. */
static const char *const bare_commands[] = {
    "ethtool -*",
    "/*bin/ethtool -*",
    "sudo *ethtool -*",
    "while *ethtool -*",
    "for *ethtool -*",
    "date*ethtool -*",
    "watch *ethtool -*",
    "Every *: *ethtool -*",
    "ssh *ethtool -*",
    "ip *ethtool -*",
    "ip -s*",
    "sudo ip -*",
    "tc -s*",
    "sudo tc -*",
    "nstat -*",
    "nstat ",
    "nstat |*",
    "netstat -*",
    "ifconfig ",
    "ifconfig -*",
    "ifconfig ?* ",
    "cat /proc/*",
    "cat /sys/*",
    "Every *s: *",
};

/* None of these prints a driver's counters. Any other program may print a saved dump, as cat does.
 */
static const char *const foreign_programs[] = {
    "ip",   "ifconfig", "netstat", "nstat",  "ss",     "tc", "uname",   "lspci",     "dmesg",
    "ping", "iperf",    "iperf3",  "uptime", "sysctl", "ls", "modinfo", "journalctl"};

/* Commands whose output may count lost packets, and is not read. */
static const char *const counting_commands[] = {
    "ss -*m*",         "* ss -*m*",   "*/proc/net/udp*", "*/proc/net/stat/*",
    "*conntrack *-S*", "*nft *list*", "*tables*-*v*",
};

/* Options of ssh, kubectl and docker whose value is not the place that they reach. */
static const char *const valued_options[] = {"-p", "-i", "-l", "-o", "-J", "-F", "-n", "-c", "-u"};

/* What has been read of the command so far. */
struct command_scan {
    struct words words;
    struct shell_command *command;
    const char *inside; /* the namespace or container that ethtool runs in, or empty */
    size_t loops, list_start, list_end; /* of the latest `for` */
    bool place_varies, has_unknown_files;
};

void turns_set_one(struct interface_turns *turns, const char *name)
{
    text_copy(turns->names[0], sizeof turns->names[0], name);
    turns->count = 1;
    turns->next = 0;
    turns->is_open = false;
}

void turns_take(struct interface_turns *turns, char name[DEVICE_NAME_SIZE])
{
    name[0] = '\0';
    if (turns->is_open) {
        snprintf(name, DEVICE_NAME_SIZE, "%.40s#%zu", turns->names[0], ++turns->next);
    } else if (turns->count) {
        /* Loopback has no counters, and its complaint may have been thrown away. */
        turns->next +=
            turns->count > 1 && strcmp(turns->names[turns->next % turns->count], "lo") == 0;
        text_copy(name, DEVICE_NAME_SIZE, turns->names[turns->next++ % turns->count]);
    }
}

static bool is_either(const char *word, const char *one, const char *other)
{
    return strcmp(word, one) == 0 || strcmp(word, other) == 0;
}

static bool is_listed(const char *word, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, list[i]) == 0)
            return true;
    return false;
}

/* With a value, that stands for the operand's variable. */
static void add_turn(struct interface_turns *turns, const char *inside, const char *operand,
                     const char *value)
{
    turns->is_open |= turns->count == MAX_COMMAND_INTERFACES;
    if (turns->count == MAX_COMMAND_INTERFACES)
        return;
    int before = (int)strcspn(operand, value ? "$:>" : ":>");
    const char *after = value ? operand + before + 1 : "";
    while (*after && (isalnum((unsigned char)*after) || strchr("_{}", *after)))
        after++;
    snprintf(turns->names[turns->count++], DEVICE_NAME_SIZE, "%s%s%.*s%s%s", inside,
             inside[0] ? "/" : "", before, operand, value ? value : "", after);
}

static bool list_is_spelt_out(const struct command_scan *reading)
{
    for (size_t at = reading->list_start; at < reading->list_end; at++)
        if (strpbrk(word_at(&reading->words, at), "$*?{`"))
            return false;
    return reading->loops == 1;
}

static void add_interface(const struct command_scan *reading, struct interface_turns *turns,
                          const char *operand)
{
    bool varies = reading->loops && strchr(operand, '$');
    if (varies && turns->count == 0 && !reading->place_varies && list_is_spelt_out(reading)) {
        for (size_t at = reading->list_start; at < reading->list_end; at++)
            if (!word_is(&reading->words, at, ";"))
                add_turn(turns, reading->inside, operand, word_at(&reading->words, at));
        return;
    }
    turns->is_open |= varies || reading->place_varies || strpbrk(operand, "{`");
    add_turn(turns, reading->inside, operand, NULL);
}

/* Without its user and domain, so that two prompts of one machine agree. */
static void set_host(struct shell_command *command, const char *text)
{
    const char *at = strchr(text, '@');
    text_copy(command->host, sizeof command->host, at ? at + 1 : text);
    bool is_address = isdigit((unsigned char)command->host[0]);
    command->host[strcspn(command->host, is_address ? ": ]$#%>" : ".: ]$#%>")] = '\0';
}

/* After ssh, `netns exec`, `docker exec` and the like comes the place that they reach. */
static void read_wrapper(struct command_scan *reading, size_t at)
{
    const char *wrapper = word_at(&reading->words, at);
    const char *place;
    while ((place = word_at(&reading->words, ++at))[0] == '-')
        at += is_listed(place, valued_options, COUNT_OF(valued_options)) &&
              strcmp(wrapper, "nsenter") != 0;
    reading->place_varies |= reading->loops && strchr(place, '$');
    if (strcmp(wrapper, "ssh") == 0 && place[0] != '$')
        set_host(reading->command, place);
    else
        text_copy(reading->command->inside, DEVICE_NAME_SIZE, reading->inside = place);
}

static void read_loop(struct command_scan *reading, size_t at)
{
    reading->loops++;
    reading->list_start = reading->list_end = at + 3;
    while (!is_either(word_at(&reading->words, reading->list_end), "do", ""))
        reading->list_end++;
}

static void read_ethtool(struct command_scan *reading, size_t at)
{
    struct shell_command *command = reading->command;
    while (word_is(&reading->words, at + 1, "--json|-j|-I|--include-statistics"))
        at++;
    const char *option = word_at(&reading->words, at + 1);
    const char *operand = word_at(&reading->words, at + 2);
    /* In "ethtool -S shows this", no interface is named. */
    if (!strpbrk(operand, "0123456789$") && at + 3 < reading->words.count &&
        isalpha((unsigned char)reading->words.list[at + 3][0]))
        operand = "";
    if (is_either(option, "-S", "--statistics"))
        add_interface(reading, &command->stats, operand);
    else if (is_either(option, "-i", "--driver"))
        add_interface(reading, &command->info, operand);
    else
        command->gives_other_output = command->runs_other_ethtool = true;
    reading->inside = "";
}

/* The end of the program's own words. A pipe has become a semicolon here. */
static size_t end_of_program(const struct words *words, size_t at)
{
    while (at < words->count && !word_is(words, at, ";|*>*"))
        at++;
    return at;
}

static void read_tool(struct command_scan *reading, const char *program, size_t at)
{
    struct shell_command *command = reading->command;
    const struct words *words = &reading->words;
    size_t end = end_of_program(words, at);
    bool is_absolute = false;
    const char *operand = "";
    for (size_t i = at + 1; i < end; i++) {
        const char *word = words->list[i];
        bool is_short = word[0] == '-' && word[1] != '-';
        is_absolute |=
            (is_short && strpbrk(word, "as")) || is_either(word, "--ignore", "--noupdate");
        command->shows_qdiscs |= strcmp(program, "tc") == 0 && word[0] == 'q';
        if (word_is(words, i - 1, "-n|-netns") && text_matches("ip|tc", program))
            text_copy(command->inside, DEVICE_NAME_SIZE, reading->inside = word);
        else if (word_is(words, i - 1, "dev|show|sh|s|ls|list")
                     ? !word_is(words, i, "dev|up|type|master|root")
                     : strcmp(program, "ifconfig") == 0 && word[0] != '-' && i == at + 1)
            operand = word;
    }
    command->gives_other_output = true;
    command->tool_runs += text_matches("ip|ifconfig|netstat|nstat|tc", program);
    command->runs_netstat |= strcmp(program, "netstat") == 0;
    command->runs_nstat |= strcmp(program, "nstat") == 0;
    command->nstat_subtracts |= strcmp(program, "nstat") == 0 && !is_absolute;
    if (operand[0] && text_matches("ip|ifconfig|tc", program))
        add_interface(reading, program[0] == 't' ? &command->qdiscs : &command->links, operand);
    reading->inside = "";
}

static void read_statistic(struct command_scan *reading, const char *path)
{
    const char *statistic = statistic_of_path(path);
    reading->command->names_statistics = true;
    if (statistic[0] && !strpbrk(statistic, "*?{$"))
        add_turn(&reading->command->statistics, "", statistic, NULL);
    else
        reading->has_unknown_files = true;
}

/* As in `grep -v ': 0'`, `grep '[1-9]'` and `awk '$2 > 0'`. */
static void read_filter(struct shell_command *command, const char *typed)
{
    const char *filter = typed + strcspn(typed, "|");
    command->has_filter = filter[0] != '\0';
    command->filter = HASH_START;
    for (const char *at = filter; *at; at++)
        if (!strchr(BLANKS "'\"", *at))
            command->filter = hash_bytes(command->filter, at, 1);
    command->filter |= 1;
    command->omits_zeros = text_matches(
        "*grep *-*v* 0*|*grep *-*v*:*0*|*grep *-*v*w* 0*|*grep *-*v*0$*|*[1-9]*|*[^0]*|"
        "*awk *>*0*|*awk *!=*0*|*sed *0*/d*",
        filter);
}

static void read_words(struct command_scan *reading)
{
    struct shell_command *command = reading->command;
    const struct words *words = &reading->words;
    for (size_t at = 0; at < words->count; at++) {
        const char *word = word_at(words, at);
        const char *slash = strrchr(word, '/');
        command->repeats |= is_either(word, "while", "watch");
        command->dates_each_round |= strcmp(word, "date") == 0 && !reading->loops;
        command->prints_epoch |= strncmp(word, "+%s", 3) == 0;
        const char *program = slash && text_glob("*bin/*", word) ? slash + 1 : word;
        if (is_listed(program, foreign_programs, COUNT_OF(foreign_programs)) &&
            strcmp(word_at(words, at + 1), "netns") != 0 && at >= reading->list_end)
            read_tool(reading, program, at);
        else if (strstr(word, "/statistics"))
            read_statistic(reading, word);
        else if (is_either(word, "ssh", "exec") || strcmp(word, "nsenter") == 0)
            read_wrapper(reading, at);
        else if (strcmp(word, "for") == 0)
            read_loop(reading, at);
        else if (strcmp(slash ? slash + 1 : word, "ethtool") == 0)
            read_ethtool(reading, at);
    }
    command->is_typed = words->count > 0;
    command->has_loop = reading->loops > 0;
    if (reading->has_unknown_files)
        command->statistics.count = 0;
    command->gives_one_dump = command->stats.count == 1 && !command->repeats && !reading->loops;
}

/* Returns what was typed, or NULL. The line must end in a blank. */
static char *after_prompt(char *line)
{
    /* A sentence may begin with a program's name too. */
    bool is_sentence = text_matches("ifconfig * * * *", line) && !strpbrk(line, "|;");
    for (size_t i = 0; !is_sentence && i < COUNT_OF(bare_commands); i++)
        if (text_glob(bare_commands[i], line))
            return line;
    /* A host's name and a sign, as in "db1# " or "bash-5.2$ ". */
    size_t first = strcspn(line, " ");
    if (isalpha((unsigned char)line[0]) && first > 1 && strchr("$#%", line[first - 1]))
        return line + first;
    for (size_t i = 0; i < COUNT_OF(prompts); i++)
        if (text_glob(prompts[i].shape, line))
            return strstr(line, prompts[i].ending) + strlen(prompts[i].ending);
    return NULL;
}

/* After a prompt of any other shape, or in a sentence, as in "Output of `ethtool -S eth0`:". */
static char *find_quoted_command(char *line)
{
    char *command = strstr(line, "ethtool -S ");
    if (command)
        command[strcspn(command, "`,")] = '\0';
    return command;
}

static bool names_host(const char *prompt)
{
    bool is_shells_own = text_glob("*sh-*", prompt) && !strchr(prompt, '@');
    return strchr(prompt, '@') || (isalpha((unsigned char)prompt[0]) && !is_shells_own &&
                                   !text_glob("PS *", prompt) && !text_glob("?:\\*", prompt));
}

bool shell_command_read(const char *line, struct shell_command *command)
{
    struct buffer copy = {0};
    buffer_printf(&copy, "%s ", line);
    char *typed = after_prompt(must_have(copy.data));
    bool has_prompt = typed != NULL;
    typed = typed ? typed : find_quoted_command(copy.data);
    if (typed) {
        *command = (struct shell_command){0};
        char *prompt = must_have(strndup(copy.data, (size_t)(typed - copy.data)));
        if (has_prompt ? names_host(prompt) : strchr(prompt, '@') != NULL)
            set_host(command, prompt);
        free(prompt);

        for (size_t i = 0; i < COUNT_OF(counting_commands); i++)
            command->may_count_loss |= text_glob(counting_commands[i], typed);

        struct command_scan reading = {.command = command, .inside = ""};
        struct buffer spaced = {0};
        for (const char *at = typed; *at; at++)
            buffer_append(&spaced, strchr(";|&", *at) ? " ; " : at, strchr(";|&", *at) ? 3 : 1);
        reading.words = words_of(buffer_text(&spaced), BLANKS "\"'()");
        read_filter(command, typed);
        read_words(&reading);
        words_free(&reading.words);
        buffer_free(&spaced);
    }
    buffer_free(&copy);
    return typed != NULL;
}
