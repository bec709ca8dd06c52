#include "names/name_words.h"

#include <pthread.h>
#include <string.h>

#include "base/hash.h"
#include "util/alloc.h"

/*
 * A word may be in several lists. A phrase of up to three words, such as too_long, also matches
 * TooLong and toolong, and takes the place of its parts.
 */
static const struct {
    uint32_t classes;
    const char *words;
} vocabulary[] = {
    /* Directions. */
    {WORD_RX, "rx rxq rq rcv rcvd recv recvd receive received receives ingress inbound input"},
    {WORD_TX,
     "tx txq wq sq xmit xmitted xmt xmtd sent send transmit transmitted egress outbound output"},
    {WORD_USUALLY_RX,
     "discard discards discarded filter filtered filters rss coalesced rbuf rmac match miss "
     "illegal truncates fragments symbol copybreak stripped extractions refill pp eop "
     "skb_alloc page"},
    {WORD_USUALLY_RX | WORD_OF_PACKETS,
     "gro lro tpa rsc redirect redirects pass vlan_extractions filtering"},
    {WORD_USUALLY_RX | WORD_OF_EVENTS, "replenish lro_aborts"},
    {WORD_TX | WORD_OF_EVENTS, "xmit_on xmit_off"},
    {WORD_USUALLY_TX,
     "stop_queue wake_queue queue_stop queue_stopped queue_wake queue_wakeup restart_queue "
     "stopped restarts doorbell doorbells tmac"},
    {WORD_USUALLY_TX | WORD_OF_PACKETS,
     "tso lso gso uso insertions vlan_insertions aborted linearize linearized sqe heartbeat "
     "carrier_sense csum_help"},

    /* Numbers. */
    {WORD_QUEUE, "queue q que qid rxq txq rq wq sq cq ring chan channel ch rvec"},
    {WORD_QUEUE | WORD_PACKETS, "qpktq"},
    {WORD_QUEUE | WORD_DROP, "window_drop"},
    {WORD_PRIORITY, "prio priority pri cos tc class ppp pb pripause pfc pause cbfc qos pcp"},
    {WORD_INDEXED, "cpu lane port vf pf bg pool bank bin bucket ipv ip dot crc stat status tso l"},
    {WORD_NO_SIZE,
     "latency lat delay us usec usecs ns nsec ms msec time col coll collision collisions fec bin "
     "codeword codewords cw ampdu amsdu msdu mpdu ba batch bulk burst segs budget poll occupancy "
     "depth desc descs quanta ticks cycles"},

    /* Units. */
    {WORD_PACKETS, "packets packet pkts pkt frames frame frms frm datagrams"},
    {WORD_BYTES, "bytes byte byt octets octet oct octs ocets octects bcnt"},
    {WORD_CAST | WORD_OF_PACKETS | WORD_USUALLY_RX,
     "unicast multicast broadcast ucast mcast bcast unicasts multicasts broadcasts uc mc bc ucst "
     "mcst bcst broad mcasts bcasts"},
    {WORD_OF_PACKETS,
     "xdp xsk xmit sent rcvd received pause pauses xon xoff pxon pxoff pfc ppp cbfc fc fdxfc "
     "control ctrl csum csummed chksum cksum checksum vlan vtag tagged untagged vxlan encap "
     "tunnel ipsec ipv tcp udp icmp good ok gd bad jumbo split hsplit rss smbus bmc match miss "
     "mismatch marked mark ecn scattered sg copybreak ptp ip cso gather cloned rexmt gtjumbo "
     "msdu mpdu duplicates duplicate compressed filter filtered good_crc crc_ok crc_good "
     "error_free no_error no_drop green yellow red unknown protocol opcode opcodes multi mult "
     "single multiple fragments fragment forwarded fwd encrypted decrypted tls loopback nonpause "
     "skbs ptp_signal"},
    {WORD_OF_EVENTS,
     "alloc realloc allocs allocation allocated map mapping dma desc descs descriptor "
     "descriptors bd bds cqe cqes wqe wqes compl completion completions blocks blks lane pcs ecc "
     "parity pp page pages pg cache recycle recycles reuse busy stop stops stopped wake wakeup "
     "restart restarts kicks poll polls napi doorbell doorbells notifications bursts entered lpi "
     "eee flushed flush post refill req reqs requests resync aborts hang bus pci pcie fault "
     "faults timeout timeouts reset resets watchdog wd coalesced crash temp full empty "
     "stop_queue wake_queue queue_stop queue_stopped queue_wake queue_wakeup restart_queue "
     "outbound_pci mpwqe nop nops inlnw strides tls_ctx more work skb_alloc flows output_power"},
    {WORD_MEASURE,
     "event events irq irqs int ints intr interrupt interrupts bits dwords words duration time "
     "usec usecs us ms msec ns nsec cycles transition transitions msd link_down_time"},

    /* Trouble. */
    {WORD_DROP,
     "drop drops dropped drp discard discards discarded disc lost rejected tdrop trunc truncate "
     "truncates truncated wred aged if_down"},
    {WORD_SHORTAGE | WORD_USUALLY_RX,
     "missed overrun overruns overflow overflows ovflow ovfl oflow ovf oob no_buffer no_buffers "
     "no_buf no_bufs no_buff no_desc no_descriptor no_dma_resources no_skb no_wqe out_of_buffer "
     "out_of_buf buff_miss over_errors resource_errors rxf_ov rrd_ov no_big_buffer "
     "no_small_buffer"},
    {WORD_SHORTAGE, "allowance_exceeded no_memory no_mem no_space oom"},
    {WORD_ERROR, "err errs error errors errored bad illegal invalid inval malformed corrupt"},
    {WORD_ERROR | WORD_OF_PACKETS | WORD_USUALLY_RX,
     "crc fcs align alignment jabber jabbers jbr runt runts undersize undersized undrsz undermin "
     "too_short too_small dribble dribbling in_range out_of_range out_range check_sequence "
     "usized odd_nibble"},
    {WORD_MISHAP | WORD_OF_PACKETS | WORD_USUALLY_RX,
     "oversize oversized ovrsz too_long too_big too_large over_length size_exceeded mtu_exceeded "
     "len_mismatch length_mismatch length_small length_large giant giants unknown_opcode "
     "unknown_opcodes unknown_op unk_opcode unsupported_op unsupported_opcode "
     "unsupported_opcodes osized sz_ov"},
    {WORD_MISHAP | WORD_OF_PACKETS | WORD_USUALLY_TX,
     "underrun underruns underflow underflows undeflow uflow carrier_loss carrier_lost "
     "loss_carrier lost_carrier no_carrier carrier_sense sqe lcol excol trans_error"},
    {WORD_MISHAP,
     "fail failed fails failure failures abort aborts aborted timeout timeouts timed_out fault "
     "faults uncorrectable uncorrected viol violation violations crash fatal reset resets "
     "watchdog out_of_space high_temp overheat stuck hang parity unknown_type alarm"},
    {WORD_MISHAP | WORD_OF_EVENTS,
     "link_down link_drop link_loss link_status_drop out_of_sync cq_overrun lost_cqe wd_expired"},
    {WORD_MISHAP | WORD_OF_EVENTS | WORD_USUALLY_RX, "false_carrier"},
    {WORD_FLAW | WORD_OF_PACKETS, "carrier code symbol length len short shorts long longs"},
    {WORD_FLAW, "frag frags fragment fragments fragmented"},
    {WORD_INTENDED, "filter filters filtered filtering filt"},
    {WORD_CONTROL | WORD_OF_EVENTS,
     "admin adminq arq asq mbx mbox mailbox cmd cmds command db hwtstamp hwstamp timestamp "
     "timestamps tstamp"},
    {WORD_COLLISION | WORD_USUALLY_TX,
     "collision collisions col cols coll colls collide mcol scol"},
    {WORD_COLLISION | WORD_USUALLY_TX | WORD_OF_PACKETS,
     "defer deferred defered deferral deferrals def"},
    {WORD_EXCESS, "late excess excessive exess exc excv xs"},

    /* Kinds. */
    {WORD_LEVEL,
     "ifindex temperature pending inflight in_flight in_use outstanding available utilization "
     "occupancy qlen noise rssi snr current cur curr depth backlog percent hwm high_water "
     "watermark peak avg average producer_index consumer_index enabled"},
    {WORD_LEVEL_IF_LAST,
     "status state mode rate signal channel power threshold level speed temp voltage version "
     "active usage capable present mask freq size used avail free bps kbps mbps mbs pps bw dbm mhz "
     "ratio pct capacity output_power"},
    {WORD_TALLY | WORD_FILLER, "cnt count counts cntr counter n num"},
    {WORD_TALLY, "events event update updates change changes irq intr hit hits alarm warn"},

    /* The rest. */
    {WORD_FILLER, "total tot all ok good drv dma"},
    {WORD_LAYER, "mac gmac xgmac pmac emac mmc mib rmon phy phydev port nic hw sw ether eth stats "
                 "stat ieee if a p"},
    {WORD_XDP, "xdp"},
    /* Known so that they are split off whole, or not split at all. */
    {0, "to max min size sz fifo buf buff buffer hdr no in out than less greater over under rdma "
        "qdisc realign"},
};

enum { SLOTS = 4096, LONGEST_WORD = 24 };

static struct entry {
    char letters[LONGEST_WORD];
    uint32_t classes;
} dictionary[SLOTS];

/* The entry that holds the word, or the empty one where it belongs. */
static struct entry *entry_for(const char *letters, size_t length)
{
    uint64_t hash = hash_bytes(HASH_START, letters, length);
    for (size_t at = (size_t)(hash ^ hash >> 32);; at++) {
        struct entry *entry = &dictionary[at % SLOTS];
        if (!entry->classes ||
            (!entry->letters[length] && memcmp(entry->letters, letters, length) == 0))
            return entry;
    }
}

static void fill_dictionary(void)
{
    for (size_t list = 0; list < COUNT_OF(vocabulary); list++) {
        for (const char *at = vocabulary[list].words; *at; at += *at == ' ') {
            char letters[LONGEST_WORD];
            size_t length = 0;
            for (; *at && *at != ' '; at++)
                if (*at != '_' && length + 1 < LONGEST_WORD)
                    letters[length++] = *at;
            struct entry *entry = entry_for(letters, length);
            memcpy(entry->letters, letters, length);
            entry->classes |= vocabulary[list].classes | WORD_KNOWN;
        }
    }
}

uint32_t word_classes(const char *letters, size_t length)
{
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_dictionary);
    return length < LONGEST_WORD ? entry_for(letters, length)->classes : 0;
}
