/* What each word in a driver's counter name suggests. */
#ifndef NAMES_NAME_WORDS_H
#define NAMES_NAME_WORDS_H

#include <stddef.h>
#include <stdint.h>

enum word_class {
    WORD_RX = 1 << 0,
    WORD_TX = 1 << 1,
    WORD_USUALLY_RX = 1 << 2, /* if nothing else names a direction */
    WORD_USUALLY_TX = 1 << 3,
    WORD_QUEUE = 1 << 4,    /* a number after it is a queue */
    WORD_PRIORITY = 1 << 5, /* a number after it is a priority or traffic class */
    WORD_INDEXED = 1 << 6,  /* a number after it is neither of those, nor a size */
    WORD_NO_SIZE = 1 << 7,  /* no number in the name is a frame size */

    WORD_PACKETS = 1 << 8,
    WORD_BYTES = 1 << 9,
    WORD_OF_PACKETS = 1 << 10, /* describes packets, so that is the unit unless another is named */
    WORD_OF_EVENTS = 1 << 11,  /* describes something other than packets */
    WORD_MEASURE = 1 << 12,    /* a unit that overrides even "frames", as in pause_frames_usec */

    WORD_DROP = 1 << 13,     /* says that it was lost, but not why */
    WORD_SHORTAGE = 1 << 14, /* lost for lack of room, even if it is called an error */
    WORD_ERROR = 1 << 15,    /* an error, even if it is called a drop */
    WORD_MISHAP = 1 << 16,   /* an error, unless it is called a drop */
    WORD_FLAW = 1 << 17,     /* an error if the name says nothing else, as in rx_carrier */
    WORD_INTENDED = 1 << 18, /* cancels the trouble */
    WORD_CONTROL = 1 << 19,  /* of the control path, where no packet can be lost */
    WORD_COLLISION = 1 << 20,
    WORD_EXCESS = 1 << 21, /* makes an error of a collision or a deferral */

    WORD_LEVEL = 1 << 22,
    WORD_LEVEL_IF_LAST = 1 << 23,
    WORD_TALLY = 1 << 24, /* "count" and the like */

    WORD_FILLER = 1 << 25, /* does not narrow what is counted */
    WORD_LAYER = 1 << 26,  /* says where it is counted, not what */
    WORD_CAST = 1 << 27,
    WORD_XDP = 1 << 28,
    WORD_KNOWN = 1 << 29, /* every word of the vocabulary */
    WORD_NUMBER = 1 << 30,
};

/* The classes of these lower-case letters; 0 for an unknown word. */
uint32_t word_classes(const char *letters, size_t length);

#endif
