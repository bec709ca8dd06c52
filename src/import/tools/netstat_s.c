/* `netstat -s`, which puts the older protocol counters into sentences, and leaves out most zeros.
 */
#include <ctype.h>
#include <string.h>

#include "import/tools/formats.h"
#include "util/alloc.h"
#include "util/format.h"
#include "util/text.h"

#define SECTIONS "Ip:|Ip6:|IpExt:|Icmp:|Icmp6:|IcmpMsg:|Tcp:|TcpExt:|Udp*:|MPTcpExt:|Sctp:"

enum { WHOLE = 1 };

/*
 * What follows the number. The section is taken from the heading if that begins the same, as Ip6
 * and UdpLite do. The others tell of neither traffic nor loss.
 */
static const struct {
    const char *section, *name, *words;
} sentences[] = {
    {"Ip", "InReceives", "total packets received"},
    {"Ip", "InHdrErrors", "with invalid headers"},
    {"Ip", "InAddrErrors", "with invalid addresses"},
    {"Ip", "ForwDatagrams", "forwarded"},
    {"Ip", "InUnknownProtos", "with unknown protocol"},
    {"Ip", "InDiscards", "incoming packets discarded"},
    {"Ip", "InDelivers", "incoming packets delivered"},
    {"Ip", "OutRequests", "requests sent out"},
    {"Ip", "OutDiscards", "outgoing packets dropped"},
    {"Ip", "OutNoRoutes", "dropped because of missing route"},
    {"Ip", "ReasmTimeout", "fragments dropped after timeout"},
    {"Ip", "ReasmReqds", "reassemblies required"},
    {"Ip", "ReasmOKs", "packets reassembled ok"},
    {"Ip", "ReasmFails", "packet reassembl* failed"},
    {"Ip", "FragOKs", "fragments received ok|outgoing packets fragmented ok"},
    {"Ip", "FragFails", "fragments failed|outgoing packets failed fragmentation"},
    {"Ip", "FragCreates", "fragments created"},
    {"Ip6", "InTooBigErrors", "with packets too big"},
    {"Ip6", "InNoRoutes", "incoming packets with no route"},
    {"Ip6", "InTruncatedPkts", "with truncated packets"},
    {"Icmp", "InMsgs", "ICMP messages received"},
    {"Icmp", "InErrors", "input ICMP message failed"},
    {"Icmp", "OutMsgs", "ICMP messages sent"},
    {"Icmp", "OutErrors", "ICMP messages failed"},
    {"Tcp", "ActiveOpens", "active connection* openings"},
    {"Tcp", "PassiveOpens", "passive connection openings"},
    {"Tcp", "AttemptFails", "failed connection attempts"},
    {"Tcp", "EstabResets", "connection resets received"},
    {"Tcp", "CurrEstab", "connections established"},
    {"Tcp", "InSegs", "segments received"},
    {"Tcp", "OutSegs", "segments sen* out"},
    {"Tcp", "RetransSegs", "segments retransmit*"},
    {"Tcp", "InErrs", "bad segments received"},
    {"Tcp", "OutRsts", "resets sent"},
    {"Udp", "InDatagrams", "packets received"},
    {"Udp", "NoPorts", "packets to unknown port received"},
    {"Udp", "InErrors", "packet receive errors"},
    {"Udp", "OutDatagrams", "packets sent"},
    {"Udp", "RcvbufErrors", "receive buffer errors"},
    {"Udp", "SndbufErrors", "send buffer errors"},
    {"TcpExt", "SyncookiesSent", "SYN cookies sent"},
    {"TcpExt", "SyncookiesRecv", "SYN cookies received"},
    {"TcpExt", "SyncookiesFailed", "invalid SYN cookies received"},
    {"TcpExt", "EmbryonicRsts", "resets received for embryonic *"},
    {"TcpExt", "PruneCalled", "packets pruned from receive queue because *"},
    {"TcpExt", "RcvPruned", "packets pruned from receive queue"},
    {"TcpExt", "OfoPruned", "packets dropped from out-of-order queue *"},
    {"TcpExt", "OutOfWindowIcmps", "ICMP packets dropped because they were out-of-window"},
    {"TcpExt", "LockDroppedIcmps", "ICMP packets dropped because socket was locked"},
    {"TcpExt", "PAWSPassive", "passive connections rejected because of time stamp"},
    {"TcpExt", "PAWSActive", "active connections rejected because of time stamp"},
    {"TcpExt", "PAWSEstab", "packet* reject* in established connections because of timestamp"},
    {"TcpExt", "ListenOverflows", "times the listen queue of a socket overflowed"},
    {"TcpExt", "ListenDrops", "SYNs to LISTEN sockets dropped|SYNs to LISTEN sockets ignored"},
    {"TcpExt", "TCPPrequeueDropped", "packets dropped from prequeue"},
    {"TcpExt", "TCPRenoRecovery", "times recovered from packet loss due to fast retransmit"},
    {"TcpExt", "TCPSackRecovery",
     "times recovered from packet loss * SACK data|*by selective ack*"},
    {"TcpExt", "TCPFullUndo", "congestion windows fully recovered*"},
    {"TcpExt", "TCPLostRetransmit", "retransmits lost"},
    {"TcpExt", "TCPFastRetrans", "fast retransmits"},
    {"TcpExt", "TCPSlowStartRetrans", "retransmits in slow start"},
    {"TcpExt", "TCPTimeouts", "other TCP timeouts"},
    {"TcpExt", "TCPRenoRecoveryFail", "*eno fast retransmits failed"},
    {"TcpExt", "TCPSackRecoveryFail", "SACK retransmits failed|sack retransmits failed"},
    {"TcpExt", "TCPRcvCollapsed", "packets collapsed in receive queue *"},
    {"TcpExt", "TCPSACKDiscard", "bad SACK* received"},
    {"TcpExt", "TCPDSACKRecv", "DSACKs received"},
    {"TcpExt", "TCPAbortOnMemory", "connections aborted due to memory pressure"},
    {"TcpExt", "TCPAbortOnTimeout", "connections aborted due to timeout"},
};

#define OTHER_SENTENCES                                                                            \
    "delayed acks *|packet* header* predicted*|predicted ackn*|acknowledgments not *|DSACKs *|"    \
    "timeouts after *|timeouts in *|forward retransmits|congestion window*|*time wait *|"          \
    "connections reset due *|connections aborted after *|* directly *|TCP data loss events|"       \
    "times unable to *|times receiver *|Number of *|* Associations|* multicast packets"

/* Those that it prints by name, and whose section is plain without its heading. */
static const struct {
    const char *section, *names;
} named[] = {
    {"TcpExt", "TCP*|IPReversePathFilter|PFMemallocDrop|ListenOverflows|ListenDrops"},
    {"IpExt", "InNoRoutes|InTruncatedPkts"},
    {"Udp", "RcvbufErrors|SndbufErrors|MemErrors|IgnoredMulti"},
};

static const char *present_section(const struct tool_reader *reader)
{
    return reader->tool == &netstat_s_tool ? buffer_text(&reader->heading) : "";
}

static bool add(struct tool_reader *reader, const char *section, const char *name, uint64_t value)
{
    const struct short_text full = format_short("%s%s", section, name);
    tool_enter(reader, &netstat_s_tool);
    tool_add(reader, full.text, NULL, value);
    if (strcmp(full.text, "IpInReceives") == 0 && !reader->command->has_filter)
        reader->stage |= WHOLE;
    reader->dump.omits_zeros |= (reader->stage & WHOLE) || reader->command->runs_netstat;
    return true;
}

static bool read_sentence(struct tool_reader *reader, const struct words *words, uint64_t value)
{
    const char *section = present_section(reader);
    struct buffer text = {0};
    for (size_t at = 1; at < words->count && !word_is(words, at, "<*|#*|(*|←*"); at++)
        buffer_printf(&text, "%s%.*s", at > 1 ? " " : "", (int)strcspn(words->list[at], "."),
                      words->list[at]);
    size_t i = 0;
    while (i < COUNT_OF(sentences) && !text_matches(sentences[i].words, buffer_text(&text)))
        i++;
    bool is_other = text_matches(OTHER_SENTENCES, buffer_text(&text));
    buffer_free(&text);
    if (i == COUNT_OF(sentences)) {
        bool is_in_section = section[0] && strspn(words->line, BLANKS) > 1;
        if (is_in_section && value && !is_other)
            tool_skip(reader, "is in the output of netstat, but is no sentence that is known");
        return is_in_section || is_other;
    }
    const char *own = sentences[i].section;
    bool is_variant = strncmp(section, own, strlen(own)) == 0 && !strstr(section, "Ext");
    return add(reader, is_variant ? section : own, sentences[i].name, value);
}

static bool read_named(struct tool_reader *reader, const char *word, uint64_t value)
{
    const struct short_text name = format_short("%.*s", (int)strlen(word) - 1, word);
    const char *section = present_section(reader);
    if (!isupper((unsigned char)word[0]) || strchr(word, '_'))
        return false;
    /* grep may have kept one heading and dropped the next. */
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (text_matches(named[i].names, name.text) && !text_matches("MPTcp*|Udp*|Ip6", section))
            section = named[i].section;
    if (text_matches("TCP*", name.text))
        section = "TcpExt";
    if (section[0])
        return add(reader, section, name.text, value);
    bool is_of_netstat = reader->command->runs_netstat || reader->tool == &netstat_s_tool;
    if (is_of_netstat && value && word_names_trouble(word))
        tool_skip(reader, "does not say which protocol it is of");
    return is_of_netstat;
}

static bool read_line(struct tool_reader *reader, const struct words *words)
{
    uint64_t value;
    if (words->count == 1 && word_is(words, 0, SECTIONS)) {
        tool_enter(reader, &netstat_s_tool);
        buffer_clear(&reader->heading);
        buffer_append(&reader->heading, words->list[0], strlen(words->list[0]) - 1);
        return true;
    }
    if (words->count > 1 && word_number(words->list[0], &value))
        return words_count_numbers(words, 1) == 0 && read_sentence(reader, words, value);
    if (word_is(words, 0, "*:") && word_number(word_at(words, 1), &value) &&
        read_named(reader, words->list[0], value))
        return true;
    /* The histograms of ICMP count messages, and no losses. */
    const char *section = present_section(reader);
    bool is_of_histogram = text_matches("Icmp*", section) && !strchr(words->line, '_') &&
                           strspn(words->line, BLANKS) && !word_is(words, 0, "NIC");
    return is_of_histogram || (section[0] && word_is(words, 0, "Quick|Detected|Default|Ran"));
}

const struct tool netstat_s_tool = {SAVED_SNMP, .is_coarse = true, .read = read_line};
