#include "sources/pci/pci_models.h"

#include "util/alloc.h"

enum { INTEL = 0x8086 };

#define RX_PACKETS STAT_RX, STAT_UNIT_PACKETS
#define TX_PACKETS STAT_TX, STAT_UNIT_PACKETS
#define RX_BYTES STAT_RX, STAT_UNIT_BYTES
#define TX_BYTES STAT_TX, STAT_UNIT_BYTES
#define ALL .coverage = STAT_COVERS_ALL
#define SETS(apart) .copies = 16, .stride = (apart), .traits = PCI_BY_SET
#define OF_SET " A set is no queue: all queues count in set 0 until the owner assigns them."

#define SIZES(low, high) "Good frames of this size, FCS included.", .bucket = {true, (low), (high)}

/* These two tables hold for every model. */
static const struct pci_counter sizes[] = {
    {"rx_size_64", 0x405c, RX_PACKETS, SIZES(64, 64)},
    {"rx_size_65_to_127", 0x4060, RX_PACKETS, SIZES(65, 127)},
    {"rx_size_128_to_255", 0x4064, RX_PACKETS, SIZES(128, 255)},
    {"rx_size_256_to_511", 0x4068, RX_PACKETS, SIZES(256, 511)},
    {"rx_size_512_to_1023", 0x406c, RX_PACKETS, SIZES(512, 1023)},
    {"rx_size_1024_to_max", 0x4070, RX_PACKETS, SIZES(1024, UINT64_MAX)},
    {"tx_size_64", 0x40d8, TX_PACKETS, SIZES(64, 64)},
    {"tx_size_65_to_127", 0x40dc, TX_PACKETS, SIZES(65, 127)},
    {"tx_size_128_to_255", 0x40e0, TX_PACKETS, SIZES(128, 255)},
    {"tx_size_256_to_511", 0x40e4, TX_PACKETS, SIZES(256, 511)},
    {"tx_size_512_to_1023", 0x40e8, TX_PACKETS, SIZES(512, 1023)},
    {"tx_size_1024_to_max", 0x40ec, TX_PACKETS, SIZES(1024, UINT64_MAX)},
    {0},
};

static const struct pci_counter errors[] = {
    {"rx_crc_errors", 0x4000, RX_PACKETS,
     "Frames whose FCS was wrong, which points to the cable or the optics (CRCERRS).",
     .trouble = STAT_ERROR},
    {"rx_undersize_errors", 0x40a4, RX_PACKETS, "Frames under 64 bytes with a right FCS (RUC).",
     .trouble = STAT_ERROR},
    {"rx_fragment_errors", 0x40a8, RX_PACKETS, "Frames under 64 bytes with a wrong FCS (RFC).",
     .trouble = STAT_ERROR},
    {"rx_oversize_errors", 0x40ac, RX_PACKETS, "Frames longer than the owner allows (ROC).",
     .trouble = STAT_ERROR},
    {"rx_jabber_errors", 0x40b0, RX_PACKETS, "Overlong frames with a wrong FCS (RJC).",
     .trouble = STAT_ERROR},
    {0},
};

static const struct pci_counter rx_of_e1000[] = {
    {"rx_good_packets", 0x4074, RX_PACKETS,
     "Sound frames that passed the address filter and were not missed (GPRC).", ALL},
    {"rx_good_bytes", 0x4088, RX_BYTES, "Bytes of the good frames received, FCS included (GORC).",
     ALL, .fcs = STAT_FCS_INCLUDED, .high_bits = 32},
    {"rx_missed", 0x4010, RX_PACKETS, "Frames lost because the NIC's own buffer was full (MPC).",
     .trouble = STAT_DROP, .traits = PCI_QEMU_KEEPS},
    {"rx_no_buffer", 0x40a0, STAT_RX, STAT_UNIT_EVENTS,
     "Times a frame found the owner's ring full. It waits in the NIC, so need not be lost (RNBC).",
     .traits = PCI_QEMU_KEEPS},
    {0},
};

static const struct pci_counter tx_of_e1000[] = {
    {"tx_good_packets", 0x4080, TX_PACKETS, "Frames sent without error (GPTC).", ALL},
    {"tx_good_bytes", 0x4090, TX_BYTES, "Bytes of the good frames sent, FCS included (GOTC).", ALL,
     .fcs = STAT_FCS_INCLUDED, .high_bits = 32},
    {0},
};

/* QEMU's 82574 leaves the FCS out here, and cannot be told from a real one. */
static const struct pci_counter tx_of_e1000e[] = {
    {"tx_good_packets", 0x4080, TX_PACKETS, "Frames sent without error (GPTC).", ALL},
    {"tx_good_bytes", 0x4090, TX_BYTES,
     "Bytes of the good frames sent, perhaps without their FCS (GOTC).", ALL, .high_bits = 32},
    {0},
};

static const struct pci_counter port_of_82599[] = {
    {"rx_dropped", 0, RX_PACKETS, "The sum of rx_missed and of every set's rx_set_no_buffer.",
     .trouble = STAT_DROP, ALL},
    {"rx_missed", 0x3fa0, RX_PACKETS,
     "Frames lost because one of the NIC's own eight buffers was full (MPC).", .trouble = STAT_DROP,
     .copies = 8, .stride = 4, .traits = PCI_MISSED},
    {"rx_good_packets", 0x4074, RX_PACKETS,
     "Sound frames that passed the address filter and were not missed (GPRC less MPC).", ALL,
     .traits = PCI_HOLDS_MISSED},
    {"rx_good_bytes", 0x4088, RX_BYTES,
     "Bytes of the good frames received, perhaps without their FCS (GORC).", ALL, .high_bits = 4},
    {"tx_good_packets", 0x4080, TX_PACKETS,
     "Frames sent without error, the NIC's own pause frames included (GPTC).", ALL},
    {"tx_good_bytes", 0x4090, TX_BYTES, "Bytes of the good frames sent, FCS included (GOTC).", ALL,
     .fcs = STAT_FCS_INCLUDED, .high_bits = 4},
    {0},
};

static const struct pci_counter sets_of_82599[] = {
    {"rx_set_packets", 0x1030, RX_PACKETS, "Frames received by this set (QPRC)." OF_SET,
     SETS(0x40)},
    {"rx_set_bytes", 0x1034, RX_BYTES, "Bytes received by this set (QBRC)." OF_SET, SETS(0x40),
     .high_bits = 4},
    {"rx_set_no_buffer", 0x1430, RX_PACKETS,
     "Frames lost to a full ring of this set (QPRDC)." OF_SET, SETS(0x40), .trouble = STAT_DROP},
    {"tx_set_packets", 0x6030, TX_PACKETS, "Frames sent by this set (QPTC)." OF_SET, SETS(0x40)},
    {"tx_set_bytes", 0x8700, TX_BYTES, "Bytes sent by this set (QBTC)." OF_SET, SETS(8),
     .high_bits = 4},
    {0},
};

static const struct pci_link_register link_of_e1000 = {
    .offset = PCI_STATUS_REGISTER,
    .up = 1U << 1,
    .full_duplex = 1U << 0,
    .speed_shift = 6,
    .speeds_mbit = {10, 100, 1000, 1000},
};

static const struct pci_link_register link_of_82599 = {
    .offset = 0x42a4,
    .up = 1U << 30,
    .speed_shift = 28,
    .speeds_mbit = {0, 100, 1000, 10000},
};

/* The 82542 does not tell its speed this way, nor do the 82571 and 82572 on fibre or SerDes. */
static const uint16_t ids_of_e1000[] = {
    0x1001, 0x1004, 0x1008, 0x1009, 0x100c, 0x100d, 0x100e, 0x100f, 0x1010, 0x1011, 0x1012, 0x1013,
    0x1014, 0x1015, 0x1016, 0x1017, 0x1018, 0x1019, 0x101a, 0x101d, 0x101e, 0x1026, 0x1027, 0x1028,
    0x1075, 0x1076, 0x1077, 0x1078, 0x1079, 0x107a, 0x107b, 0x107c, 0x108a, 0x1099, 0x10b5, 0,
};

static const uint16_t ids_of_e1000e[] = {
    0x105e, 0x107d, 0x108b, 0x108c, 0x109a, 0x10a4, 0x10b9,
    0x10bc, 0x10d3, 0x10d5, 0x10f6, 0x150c, 0,
};

static const uint16_t ids_of_82599[] = {
    0x10f7, 0x10f8, 0x10f9, 0x10fb, 0x10fc, 0x1507, 0x1514, 0x1517, 0x151c,
    0x1529, 0x152a, 0x154a, 0x154d, 0x154f, 0x1557, 0x1558, 0,
};

static const struct pci_model models[] = {
    {"e1000", ids_of_e1000, 1000, &link_of_e1000, {rx_of_e1000, tx_of_e1000, errors, sizes}},
    {"e1000e", ids_of_e1000e, 1000, &link_of_e1000, {rx_of_e1000, tx_of_e1000e, errors, sizes}},
    {"82599", ids_of_82599, 10000, &link_of_82599, {port_of_82599, errors, sizes, sets_of_82599}},
};

const struct pci_model *pci_model_find(uint32_t vendor, uint32_t device)
{
    for (size_t i = 0; vendor == INTEL && i < COUNT_OF(models); i++)
        for (const uint16_t *id = models[i].ids; *id; id++)
            if (*id == device)
                return &models[i];
    return NULL;
}
