/* A TCP connection as an item. Recordings hold these places and numbers, so they never change. */
#ifndef FRAME_CONNECTION_ITEM_H
#define FRAME_CONNECTION_ITEM_H

#define CONNECTION_KIND "connection"

enum { CONNECTION_SRC, CONNECTION_SPORT, CONNECTION_DST, CONNECTION_DPORT };

enum {
    CONNECTION_WEIGHT, /* the sum of the other two */
    CONNECTION_RETRANSMITTED,
    CONNECTION_STALLS, /* times that it was seen held up */
};

enum {
    CONNECTION_RTT, /* in microseconds, like the next; 0 if there is none yet */
    CONNECTION_MIN_RTT,
    CONNECTION_CWND,
    CONNECTION_LIMIT,        /* an enum connection_limit */
    CONNECTION_SIGNS,        /* each enum connection_sign that it has ever shown */
    CONNECTION_SEGMENT_SIZE, /* of a full segment, with its TCP header */
};

enum connection_limit {
    LIMIT_UNKNOWN,
    LIMIT_NETWORK,
    LIMIT_RECEIVE_WINDOW,
    LIMIT_SEND_BUFFER,
    LIMIT_APPLICATION,
    CONNECTION_LIMITS,
};

enum connection_sign {
    SIGN_TIMING_OUT = 1,
    SIGN_BLACK_HOLE = 2,  /* it times out on its first full-sized segments */
    SIGN_SLOW_PEER = 4,   /* the far end has closed its window */
    SIGN_SLOW_READER = 8, /* this end has */
    SIGN_LOCAL = 16,      /* both ends are in this namespace */
};

#endif
