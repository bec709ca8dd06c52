#include "sources/ethtool/std_fields.h"

#include "util/alloc.h"

enum { TX_FRAMES = 0, RX_FRAMES = 3 };

#define FRAMES STAT_UNIT_PACKETS
#define BAD_FRAMES STAT_UNIT_PACKETS, STAT_ERROR

static const struct field eth_phy[] = {
    {"eth-phy-SymbolErrorDuringCarrier", STAT_RX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Receptions that held an invalid symbol: a sign of a poor cable or optic. Should "
                "be zero."},
};

/* The standard leaves headers and FCS out of its octets and drivers seldom do, so `fcs` is unknown.
 */
static const struct field eth_mac[] = {
    [TX_FRAMES] = {"eth-mac-FramesTransmittedOK", STAT_TX, FRAMES, .coverage = STAT_COVERS_ALL,
                   .meaning = "Frames that the MAC sent without error, counted after segmentation. "
                              "Ordinary traffic."},
    {"eth-mac-SingleCollisionFrames", STAT_TX, FRAMES, .part_of = FIELD(TX_FRAMES),
     .meaning = "Frames that got through after one collision. Half duplex only. Not a loss."},
    {"eth-mac-MultipleCollisionFrames", STAT_TX, FRAMES, .part_of = FIELD(TX_FRAMES),
     .meaning = "Frames that got through after several collisions. Half duplex only. Not a loss."},
    [RX_FRAMES] = {"eth-mac-FramesReceivedOK", STAT_RX, FRAMES, .coverage = STAT_COVERS_ALL,
                   .meaning = "Good frames that the MAC received, including those dropped further "
                              "in. Ordinary traffic."},
    {"eth-mac-FrameCheckSequenceErrors", STAT_RX, BAD_FRAMES,
     .meaning = "Frames with a wrong FCS, usually from a bad cable or optic. Real loss."},
    {"eth-mac-AlignmentErrors", STAT_RX, BAD_FRAMES,
     .meaning = "Frames with a wrong FCS that did not end on a byte boundary. Real loss: check the "
                "cable and the duplex."},
    {"eth-mac-OctetsTransmittedOK", STAT_TX, STAT_UNIT_BYTES, .coverage = STAT_COVERS_ALL,
     .packets = FIELD(TX_FRAMES),
     .meaning = "Bytes of the good frames sent. NICs differ on whether headers and FCS count. "
                "Ordinary traffic."},
    {"eth-mac-FramesWithDeferredXmissions", STAT_TX, FRAMES,
     .meaning = "Frames that first had to wait for a busy medium. Half duplex only. Not a loss."},
    {"eth-mac-LateCollisions", STAT_TX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Collisions well into a frame, often from a duplex mismatch. Real loss."},
    {"eth-mac-FramesAbortedDueToXSColls", STAT_TX, BAD_FRAMES,
     .meaning =
         "Frames given up after too many collisions. Real loss: check the cable and the duplex."},
    {"eth-mac-FramesLostDueToIntMACXmitError", STAT_TX, BAD_FRAMES,
     .meaning =
         "Frames not sent because of a fault inside the MAC, such as an underrun. Real loss."},
    {"eth-mac-CarrierSenseErrors", STAT_TX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Times that the carrier was missing while a frame was being sent. Should be zero."},
    {"eth-mac-OctetsReceivedOK", STAT_RX, STAT_UNIT_BYTES, .coverage = STAT_COVERS_ALL,
     .packets = FIELD(RX_FRAMES),
     .meaning = "Bytes of the good frames received. NICs differ on whether headers and FCS count. "
                "Ordinary traffic."},
    {"eth-mac-FramesLostDueToIntMACRcvError", STAT_RX, BAD_FRAMES,
     .meaning =
         "Frames not received because of a fault inside the MAC, such as an overrun. Real loss."},
    {"eth-mac-MulticastFramesXmittedOK", STAT_TX, FRAMES, .part_of = FIELD(TX_FRAMES),
     .meaning = "Good frames sent to a group address other than broadcast. Ordinary traffic."},
    {"eth-mac-BroadcastFramesXmittedOK", STAT_TX, FRAMES, .part_of = FIELD(TX_FRAMES),
     .meaning = "Good frames sent to the broadcast address. Ordinary traffic."},
    {"eth-mac-FramesWithExcessiveDeferral", STAT_TX, BAD_FRAMES,
     .meaning = "Frames that waited too long for a busy medium. Half duplex only. Should be zero."},
    {"eth-mac-MulticastFramesReceivedOK", STAT_RX, FRAMES, .part_of = FIELD(RX_FRAMES),
     .meaning = "Good frames received for a group address other than broadcast. Ordinary traffic."},
    {"eth-mac-BroadcastFramesReceivedOK", STAT_RX, FRAMES, .part_of = FIELD(RX_FRAMES),
     .meaning = "Good frames received for the broadcast address. Ordinary traffic."},
    {"eth-mac-InRangeLengthErrors", STAT_RX, BAD_FRAMES,
     .meaning =
         "Frames whose length field did not match their size. Should be zero: suspect the sender."},
    {"eth-mac-OutOfRangeLengthField", STAT_RX, BAD_FRAMES,
     .meaning = "Frames whose length field was larger than a frame may be. Should be zero: suspect "
                "the sender."},
    {"eth-mac-FrameTooLongErrors", STAT_RX, BAD_FRAMES,
     .meaning = "Frames longer than the MAC accepts. The sender may have a larger MTU. Real loss."},
};

static const struct field eth_ctrl[] = {
    {"eth-ctrl-MACControlFramesTransmitted", STAT_TX, FRAMES,
     .meaning = "MAC control frames sent, which are mostly pause frames. Not a loss, but many are "
                "a warning."},
    {"eth-ctrl-MACControlFramesReceived", STAT_RX, FRAMES,
     .meaning = "MAC control frames received, which are mostly pause frames. Not a loss, but many "
                "are a warning."},
    {"eth-ctrl-UnsupportedOpcodesReceived", STAT_RX, BAD_FRAMES, .part_of = FIELD(1),
     .meaning = "MAC control frames that asked for something this NIC cannot do. No data is lost."},
};

static const struct field rmon[] = {
    {"rmon-etherStatsUndersizePkts", STAT_RX, BAD_FRAMES,
     .meaning = "Frames under 64 bytes with a right FCS. Should be zero: suspect the sender."},
    {"rmon-etherStatsOversizePkts", STAT_RX, BAD_FRAMES,
     .meaning = "Frames over the size limit with a right FCS. Some NICs count good jumbo frames. "
                "If traffic is missing, compare the MTUs."},
    {"rmon-etherStatsFragments", STAT_RX, BAD_FRAMES,
     .meaning =
         "Frames under 64 bytes with a wrong FCS. Real loss: check the cable and the duplex."},
    {"rmon-etherStatsJabbers", STAT_RX, BAD_FRAMES,
     .meaning =
         "Frames over the size limit with a wrong FCS. Real loss: check the cable and the duplex."},
};

static const struct field phy[] = {
    {"phydev-RxFrames", STAT_RX, FRAMES,
     .meaning = "Good frames that the PHY received. Ordinary traffic."},
    {"phydev-RxOctets", STAT_RX, STAT_UNIT_BYTES, .packets = FIELD(0),
     .meaning = "Bytes of the frames in phydev-RxFrames. Ordinary traffic."},
    {"phydev-RxErrors", STAT_RX, BAD_FRAMES,
     .meaning = "Bad frames that the PHY received. Real loss: check the cable and the duplex."},
    {"phydev-TxFrames", STAT_TX, FRAMES,
     .meaning = "Good frames that the PHY sent. Ordinary traffic."},
    {"phydev-TxOctets", STAT_TX, STAT_UNIT_BYTES, .packets = FIELD(3),
     .meaning = "Bytes of the frames in phydev-TxFrames. Ordinary traffic."},
    {"phydev-TxErrors", STAT_TX, BAD_FRAMES,
     .meaning = "Frames that the PHY failed to send. Real loss."},
};

static const struct field rx_sizes[] = {
    {"rx-rmon-etherStatsPkts", STAT_RX, FRAMES,
     .meaning = "Frames received in this range of sizes, FCS included. Bad ones may count too. "
                "Ordinary traffic."},
};

static const struct field tx_sizes[] = {
    {"tx-rmon-etherStatsPkts", STAT_TX, FRAMES,
     .meaning = "Frames sent in this range of sizes, FCS included. Ordinary traffic."},
};

static const struct field pause_frames[] = {
    [2] = {"tx_pause_frames", STAT_TX, FRAMES,
           .meaning = "Requests to the peer to stop sending for a while: this host is falling "
                      "behind. Not a loss, but many are a warning."},
    {"rx_pause_frames", STAT_RX, FRAMES,
     .meaning = "Requests from the peer to stop sending for a while: it is falling behind. Not a "
                "loss, but many are a warning."},
    {"tx_pause_storm_events", STAT_TX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Times that the NIC kept its peer paused for so long that it counts as a stall. "
                "Worry: the host had stopped taking packets."},
};

static const struct field fec[] = {
    [2] = {"corrected_blocks", STAT_RX, STAT_UNIT_EVENTS,
           .meaning =
               "Blocks that FEC repaired. No loss, and usual on fast links. Lanes are part of "
               "the total."},
    {"uncorrectable_blocks", STAT_RX, STAT_UNIT_EVENTS, STAT_ERROR,
     .meaning = "Blocks that FEC could not repair, which spoils any frames in them. Check the "
                "cable and optics. Lanes are part of the total."},
    {"corrected_bits", STAT_RX, STAT_UNIT_COUNT,
     .meaning = "Bits that FEC repaired. No loss. Lanes are part of the total."},
};

static const struct field fec_bins[] = {
    {"fec_symbols_err_", STAT_RX, STAT_UNIT_EVENTS,
     .meaning = "FEC codewords with this many wrong symbols. The higher the bins that move, the "
                "nearer the link is to losing frames."},
};

static const struct field link_state[] = {
    [7] = {"link_down_events", STAT_NO_DIR, STAT_UNIT_EVENTS, STAT_ERROR, .width = 32,
           .meaning = "Times that the physical link was lost. Reconfiguring the host does not "
                      "count. If it rises by itself, check the cable and optics."},
};

#define ALL_OF(fields) (fields), COUNT_OF(fields)

const struct std_fields std_fields[STD_SECTIONS] = {
    [STD_ETH_PHY] = {ALL_OF(eth_phy)},   [STD_ETH_MAC] = {ALL_OF(eth_mac)},
    [STD_ETH_CTRL] = {ALL_OF(eth_ctrl)}, [STD_RMON] = {ALL_OF(rmon)},
    [STD_PHY] = {ALL_OF(phy)},           [STD_RX_SIZES] = {ALL_OF(rx_sizes)},
    [STD_TX_SIZES] = {ALL_OF(tx_sizes)}, [STD_PAUSE] = {ALL_OF(pause_frames)},
    [STD_FEC] = {ALL_OF(fec)},           [STD_FEC_BINS] = {ALL_OF(fec_bins)},
    [STD_LINK] = {ALL_OF(link_state)},
};
