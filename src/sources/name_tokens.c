#include "sources/name_tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

/* Each list begins and ends with a blank. A word may be in several. */
static const struct {
    uint32_t classes;
    const char *words;
} vocabulary[] = {
    {WORD_RX, " rx rxq rq rcv rcvd recv receive received ingress inbound "},
    {WORD_TX, " tx txq wq sq xmit sent transmit transmitted egress "},
    {WORD_USUALLY_RX, " multicast broadcast unicast gro lro tpa rsc rss "},
    {WORD_USUALLY_TX, " tso lso gso collisions collision deferred "},
    {WORD_QUEUE, " queue q rxq txq rq wq sq ring chan channel ch rvec "},
    {WORD_PRIORITY, " prio priority pri cos tc class ppp pb pripause "},
    {WORD_PACKETS, " packets packet pkts pkt frames frame frms framecount "},
    {WORD_BYTES, " bytes byte octets octet oct octetcount "},
    {WORD_CAST | WORD_OF_PACKETS,
     " unicast multicast broadcast ucast mcast bcast multicasts broadcasts "},
    {WORD_OF_PACKETS, " xdp xmit pause xon xoff pxon pxoff pfc csum checksum vlan deferred "},
    {WORD_OF_EVENTS,
     " alloc allocation dma timeout timeouts event events irq irqs interrupts desc descs cqe compl "
     "bits blocks duration usec transitions reset resets symbol ecc faults lane cmd pp "},
    {WORD_DROP, " drop drops dropped discard discards discarded missed overrun overruns overflow "
                "overflows nobuffer oob "},
    {WORD_ERROR,
     " err errs error errors errored fail failed fails failure failures bad crc fcs align jabber "
     "jabbers runt undersize oversize timeout timeouts aborted underrun underruns underflow "
     "illegal uncorrectable faults "},
    {WORD_INTENDED, " filter filtered "},
    {WORD_GAUGE, " ifindex temperature status state pending inflight available utilization "
                 "occupancy qlen noise mode "},
    {WORD_TALLY | WORD_FILLER, " cnt count cntr counter n events update updates change changes "},
    {WORD_FILLER, " total tot ok good drv dma "},
    {WORD_XDP, " xdp "},
    {WORD_SIZE, " size sz frames frame pkts hist len "},
    {WORD_BELOW, " lt less under "},
    {WORD_AT_MOST, " le lte upto "},
    {WORD_ABOVE, " gt greater over above "},
    {WORD_AT_LEAST, " ge gte "},
    {WORD_OPEN_END, " max up big jumbo plus more "},
};

static uint32_t classify(const char *word)
{
    char padded[TOKEN_SIZE + 2] = " ";
    size_t length = strlen(word);
    memcpy(padded + 1, word, length + 1);
    padded[length + 1] = ' ';
    uint32_t classes = 0;
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++)
        if (strstr(vocabulary[i].words, padded))
            classes |= vocabulary[i].classes;
    return classes;
}

/* Explicit ranges, as the locale must not change what a name means. */
static bool is_lower(char character)
{
    return character >= 'a' && character <= 'z';
}

static bool is_upper(char character)
{
    return character >= 'A' && character <= 'Z';
}

static bool is_letter(char character)
{
    return is_lower(character) || is_upper(character);
}

static bool is_digit(char character)
{
    return isdigit((unsigned char)character);
}

static size_t token_length(const char *text)
{
    size_t length = 1;
    if (is_digit(text[0])) {
        while (is_digit(text[length]))
            length++;
        return length;
    }
    /* InPackets and RxCRCErrors split where a new word begins. */
    for (; is_letter(text[length]); length++)
        if (is_upper(text[length]) && (is_lower(text[length - 1]) || is_lower(text[length + 1])))
            break;
    return length;
}

void tokens_split(struct tokens *tokens, const char *name)
{
    tokens->count = 0;
    for (const char *at = name; *at && tokens->count < MAX_TOKENS;) {
        if (!is_letter(*at) && !is_digit(*at)) {
            at++;
            continue;
        }
        size_t length = token_length(at);
        struct token *token = &tokens->list[tokens->count++];
        *token = (struct token){.after = at[length]};
        if (at > name)
            token->before = at[-1];
        for (size_t i = 0; i < length && i + 1 < TOKEN_SIZE; i++)
            token->text[i] = (char)(is_upper(at[i]) ? at[i] - 'A' + 'a' : at[i]);
        if (!is_digit(*at)) {
            token->classes = classify(token->text);
        } else if (length <= 6) {
            token->classes = WORD_NUMBER;
            token->number = (uint32_t)strtoul(token->text, NULL, 10);
        }
        at += length;
    }
}

bool token_has(const struct tokens *tokens, int index, uint32_t classes)
{
    return index >= 0 && index < tokens->count && (tokens->list[index].classes & classes);
}

bool token_is(const struct tokens *tokens, int index, const char *text)
{
    return index >= 0 && index < tokens->count && strcmp(tokens->list[index].text, text) == 0;
}

uint32_t tokens_classes(const struct tokens *tokens)
{
    uint32_t classes = 0;
    for (int i = 0; i < tokens->count; i++)
        classes |= tokens->list[i].classes;
    return classes;
}
