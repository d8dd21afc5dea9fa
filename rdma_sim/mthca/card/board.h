/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the card asks of the program around it, bound at link time. None may call back into it. */
#ifndef MT_BOARD_H
#define MT_BOARD_H

#include "hca/wire/icrc.h"
#include "hca/wire/tunnel.h"

#define MT_ETHERNET_MTU 1500
/* The most of a tunnel frame that one datagram holds */
#define MT_PIECE_BYTES (MT_ETHERNET_MTU - SHCA_IPV6_BYTES - SHCA_UDP_BYTES - SHCA_TUNNEL_BYTES)

/* In nanoseconds, from any start */
u64 mt_board_now(void);

void mt_board_message_interrupt(u32 vector);
void mt_board_interrupt_line(bool asserted);

/* Whether a frame for this IPv6 address would find room. If not, the board runs the card later. */
bool mt_board_ready(const u8 *to);
/* Sends one datagram of the tunnel. A @to of NULL is everyone. */
void mt_board_send(const u8 *to, const struct shca_tunnel_header *header, const u8 *piece);

#endif
