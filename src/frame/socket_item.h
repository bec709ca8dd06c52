/* What the items of the `sockets` source hold. An item's kind is the name of its stat of drops. */
#ifndef FRAME_SOCKET_ITEM_H
#define FRAME_SOCKET_ITEM_H

/* Labels. The place is the local address, or a packet socket's link. */
enum { SOCKET_ITEM_PLACE, SOCKET_ITEM_PROCESS };
/* Counts. The last two repeat the first by kind, so that a list's rest can be told apart. */
enum { SOCKET_ITEM_DROPS, SOCKET_ITEM_UDP_DROPS, SOCKET_ITEM_LISTEN_DROPS };
/* Levels. The queue is the longest that a listener was ever seen to have. */
enum { SOCKET_ITEM_LIMIT, SOCKET_ITEM_QUEUE, SOCKET_ITEM_FILL };

/* A UDP socket whose buffer was seen this full. It has no counts, and its fill is in percent. */
#define NEARLY_FULL_KIND "udp_nearly_full"
enum { NEARLY_FULL_PERCENT = 75 };

#endif
