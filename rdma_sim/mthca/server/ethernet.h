/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The card's place on an Ethernet segment. It has an IPv6 link-local address, and is a learning
 * bridge between its cables, so the cables of a segment must form no loop.
 */
#ifndef MT_ETHERNET_H
#define MT_ETHERNET_H

#include <net/ethernet.h>
#include <netinet/in.h>

#include "hca/wire/tunnel.h"
#include "mthca/card/card.h"
#include "mthca/server/cable.h"

#define MT_MOST_CABLES 16
#define MT_STATIONS    128

struct mt_station {
	struct ether_addr mac;
	struct in6_addr ip;
	struct mt_cable *cable;
};

struct mt_ethernet {
	struct mt_station self;
	struct mt_cable cables[MT_MOST_CABLES];
	u32 cable_count;
	struct mt_station stations[MT_STATIONS];
	u32 stations_seen;
};

void mt_ethernet_init(struct mt_ethernet *ethernet, const struct ether_addr *mac);
/* Passes on all that the cables have read, to the card and to each other. */
void mt_ethernet_deliver(struct mt_ethernet *ethernet, struct mt_card *card);
bool mt_ethernet_ready(struct mt_ethernet *ethernet, const u8 *to);
/* Sends a datagram of the tunnel. A @to of NULL is everyone. */
void mt_ethernet_send(struct mt_ethernet *ethernet, const u8 *to,
		      const struct shca_tunnel_header *header, const u8 *piece);

#endif
