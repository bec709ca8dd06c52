#include "import/lines/labels.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "import/lines/words.h"
#include "util/alloc.h"
#include "util/text.h"

#define DIGITS "0123456789"

static const char *const sample_words[] = {
    "before", "after",  "start", "begin", "end",       "stop",     "first",   "second", "third",
    "last",   "later",  "now",   "then",  "pre",       "post",     "old",     "new",    "baseline",
    "run",    "sample", "test",  "dump",  "iteration", "snapshot", "step",    "round",  "t",
    "pass",   "loop",   "utc",   "gmt",   "during",    "final",    "initial", "idle",   "busy",
    "load",   "loaded", "good",  "bad",   "time",      "vorher",   "nachher", "avant",  "antes",
};

static const char *const fillers[] = {"interface", "device",  "dev",    "stats",   "statistics",
                                      "counters",  "ethtool", "output", "for",     "of",
                                      "on",        "the",     "thanks", "regards", "hi",
                                      "hello",     "cheers",  "and",    "diff"};

/* How the kernel, udev and biosdevname begin a name, up to its first digit. */
static const char *const interface_stems[] = {"eth", "eno",  "ens", "enp", "enx",  "em",  "wlan",
                                              "wlp", "bond", "ib",  "swp", "veth", "lan", "wan"};

static bool is_listed(const char *word, size_t length, const char *const *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_is_word(word, length, list[i]))
            return true;
    return false;
}

static size_t count_letters(const char *word, size_t length)
{
    size_t letters = 0;
    while (letters < length && isalpha((unsigned char)word[letters]))
        letters++;
    return letters;
}

static bool is_sample_word(const char *word, size_t length)
{
    return is_listed(word, count_letters(word, length), sample_words, COUNT_OF(sample_words));
}

static void append_word(char *name, const char *word, size_t length)
{
    size_t used = strlen(name);
    snprintf(name + used, DEVICE_NAME_SIZE - used, "%s%.*s", used ? " " : "", (int)length, word);
}

struct label label_of_heading(const char *heading, bool is_prose)
{
    static const char separators[] = " \t:,()";
    struct label all = {0};
    struct label likely = {0};
    bool has_letters = false;
    for (const char *word = heading; *(word += strspn(word, separators));) {
        size_t length = strcspn(word, separators);
        bool begins_with_letter = count_letters(word, length) > 0;
        if (is_sample_word(word, length)) {
            is_prose = true;
        } else if (!is_listed(word, length, fillers, COUNT_OF(fillers))) {
            append_word(all.interface, word, length);
            has_letters |= begins_with_letter;
            if (begins_with_letter && strcspn(word, DIGITS) < length)
                append_word(likely.interface, word, length);
        }
        word += length;
    }
    return is_prose || !has_letters ? likely : all;
}

/* A dot and digits after the name are a VLAN's. */
static size_t length_of_interface(const char *word)
{
    size_t length = strcspn(word, "-_. ");
    return word[length] == '.' && isdigit((unsigned char)word[length + 1])
               ? length + 1 + strspn(word + length + 1, DIGITS)
               : length;
}

static void find_interface(const char *name, char *interface)
{
    for (const char *word = name; *(word += strspn(word, "-_. "));
         word += length_of_interface(word)) {
        size_t length = length_of_interface(word);
        size_t letters = count_letters(word, length);
        if (isdigit((unsigned char)word[letters]) &&
            is_listed(word, letters, interface_stems, COUNT_OF(interface_stems))) {
            append_word(interface, word, length);
            return;
        }
    }
}

/* "Server A:", "on node db2:", and the line that Ansible prints above each host's output. */
static void find_host(const char *text, char *host)
{
    struct words words = words_of(text, BLANKS ":");
    size_t last = words.count - 1;
    if (word_is(&words, 2, "CHANGED|SUCCESS"))
        text_copy(host, DEVICE_NAME_SIZE, words.list[0]);
    else if (text_glob("*:", text) &&
             word_is(&words, last - 1, "server|Server|host|Host|node|Node|machine|Machine|VM") &&
             (strlen(words.list[last]) == 1 || strpbrk(words.list[last], DIGITS)))
        text_copy(host, DEVICE_NAME_SIZE, words.list[last]);
    words_free(&words);
}

struct label label_of_prose(const char *text)
{
    static const char separators[] = " \t:,;()'\"`*/";
    struct label label = {0};
    for (const char *word = text; *(word += strspn(word, separators));
         word += strcspn(word, separators)) {
        size_t length = strcspn(word, separators);
        while (length && strchr(".?!", word[length - 1]))
            length--;
        size_t letters = count_letters(word, length);
        if (letters < length && isdigit((unsigned char)word[letters]) &&
            is_listed(word, letters, interface_stems, COUNT_OF(interface_stems)))
            snprintf(label.interface, sizeof label.interface, "%.*s", (int)length, word);
    }
    if (!label.interface[0])
        find_host(text, label.host);
    return label;
}

const char *statistic_of_path(const char *path)
{
    const char *start = strstr(path, "/statistics/");
    while (start && start > path && start[-1] != '/')
        start--;
    return start ? start : "";
}

/* Its name may hold underscores, so it ends where a command begins. */
static void find_namespace(const char *name, char *inside)
{
    static const char before[] = "ip_netns_exec_";
    static const char *const commands[] = {"_ethtool_-", "_ip_-",     "_tc_-", "_nstat",
                                           "_netstat",   "_ifconfig", "_cat_"};
    const char *start = strstr(name, before);
    for (size_t i = 0; start && i < COUNT_OF(commands); i++) {
        const char *end = strstr(start + strlen(before), commands[i]);
        if (end)
            snprintf(inside, 43, "%.*s", (int)(end - start - (long)strlen(before)),
                     start + strlen(before));
    }
}

/* sosreport-HOST-DATE-.../ip_netns_exec_NAME_ethtool_-S_INTERFACE has it all. */
struct label label_of_path(const char *path)
{
    static const char report[] = "sosreport-";
    struct label label = {0};
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *command = strstr(name, "ethtool_-");
    char interface[DEVICE_NAME_SIZE] = "";
    bool is_sosreports = command && text_glob("ethtool_-?_?*", command);
    const char *operand = is_sosreports ? command + strlen("ethtool_-S_") : name;
    find_interface(operand, interface);
    if (is_sosreports && (!interface[0] || strstr(operand, interface) != operand))
        snprintf(interface, sizeof interface, "%.*s", (int)strcspn(operand, "."), operand);

    const char *device = text_glob("*tc_-*_dev_?*", name) ? strstr(name, "_dev_") : NULL;
    if (device)
        text_copy(interface, sizeof interface, device + strlen("_dev_"));

    find_namespace(name, label.inside);
    if (label.inside[0] && interface[0])
        snprintf(label.interface, sizeof label.interface, "%.42s/%.20s", label.inside, interface);
    else
        text_copy(label.interface, sizeof label.interface, interface);
    text_copy(label.statistic, sizeof label.statistic, statistic_of_path(path));

    const char *host = strstr(path, report);
    text_copy(label.host, sizeof label.host, host ? host + strlen(report) : "");
    label.host[strcspn(label.host, "/.")] = '\0';
    for (char *dash = label.host; (dash = strchr(dash, '-')); dash++) {
        if (strspn(dash + 1, DIGITS) >= 4) {
            *dash = '\0';
            break;
        }
    }
    return label;
}

struct label label_of_origin(const char *origin, bool is_file)
{
    if (is_file)
        return label_of_path(origin);
    struct label label = label_of_prose(origin);
    if (!label.interface[0])
        text_copy(label.host, sizeof label.host, label_of_heading(origin, false).interface);
    return label;
}

bool label_is_like_host(const char *heading)
{
    return strpbrk(heading, DIGITS) && !strpbrk(heading, " /") &&
           !text_matches("*snmp6|iperf3|*v4|*v6|br%|tap%|tun%|vlan%|team%|docker%|virbr%",
                         heading) &&
           !label_of_prose(heading).interface[0];
}
