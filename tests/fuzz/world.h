/*
 * Stands in for the kernel, DPDK and the clock, through the linker's --wrap. No request reaches a
 * real peer, and an input does the same each time.
 */
#ifndef FUZZ_WORLD_H
#define FUZZ_WORLD_H

#include <stdint.h>

#include "target.h"

/*
 * A request gets the next part that fits it, or once those are used up the last again. A netlink
 * datagram fits if its sequence number is the request's type or generic command, and is a
 * notification if that is 0. A DPDK reply fits if it holds the command; the greeting holds "pid".
 */
void world_start(const struct parts *replies);
void world_pass_time(int64_t nanoseconds);

#endif
