// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mthca/server/ethernet.h"

#include <netinet/icmp6.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#define HOP_LIMIT 255 /* as neighbour discovery demands */

/* A solicitation or an advertisement, with its sender's address as an option */
struct discovery {
	struct nd_neighbor_advert message;
	struct nd_opt_hdr option;
	struct ether_addr mac;
};

struct datagram {
	struct udphdr udp;
	u8 tunnel[SHCA_TUNNEL_BYTES];
};

/* A frame starts at @ether, so that the rest is aligned. */
struct headers {
	u16 padding;
	struct ether_header ether;
	struct ip6_hdr ip;
	union {
		struct discovery discovery;
		struct datagram datagram;
	};
};

#define FRAME_BYTES(payload) (sizeof(struct ether_header) + sizeof(struct ip6_hdr) + (payload))

static const struct in6_addr all_nodes = { .s6_addr = { 0xff, 0x02, [15] = 1 } };

void mt_ethernet_init(struct mt_ethernet *ethernet, const struct ether_addr *mac)
{
	const u8 *bytes = mac->ether_addr_octet;

	ethernet->self.mac = *mac;
	ethernet->self.ip = (struct in6_addr){
		.s6_addr = { 0xfe, 0x80, [8] = bytes[0] ^ 2, bytes[1], bytes[2], 0xff, 0xfe,
			     bytes[3], bytes[4], bytes[5] },
	};
}

static struct mt_station *find(struct mt_ethernet *ethernet, size_t field, const void *value,
			       size_t size)
{
	u32 i;

	for (i = 0; i < min_t(u32, ethernet->stations_seen, MT_STATIONS); i++)
		if (!memcmp((u8 *)&ethernet->stations[i] + field, value, size))
			return &ethernet->stations[i];
	return NULL;
}

static struct mt_station *find_mac(struct mt_ethernet *ethernet, const u8 *mac)
{
	return find(ethernet, offsetof(struct mt_station, mac), mac, ETH_ALEN);
}

static struct mt_station *find_ip(struct mt_ethernet *ethernet, const void *ip)
{
	return find(ethernet, offsetof(struct mt_station, ip), ip, sizeof(struct in6_addr));
}

static struct mt_station *learn(struct mt_ethernet *ethernet, const u8 *mac, struct mt_cable *cable)
{
	struct mt_station *station = find_mac(ethernet, mac);

	if (!station) {
		station = &ethernet->stations[ethernet->stations_seen++ % MT_STATIONS];
		*station = (struct mt_station){};
		memcpy(&station->mac, mac, ETH_ALEN);
	}
	station->cable = cable;
	return station;
}

static void learn_ip(struct mt_ethernet *ethernet, struct mt_station *station,
		     const struct in6_addr *ip)
{
	struct mt_station *former = find_ip(ethernet, ip);

	if (former)
		former->ip = in6addr_any;
	station->ip = *ip;
}

/* Without a @station the frame goes to all cables. It never goes back to the one it came @from. */
static void forward(struct mt_ethernet *ethernet, const struct mt_station *station,
		    const struct mt_cable *from, const u8 *head, u32 head_size, const u8 *rest,
		    u32 rest_size)
{
	struct mt_cable *cable;

	for (cable = ethernet->cables; cable < ethernet->cables + ethernet->cable_count; cable++)
		if (cable != from && (!station || cable == station->cable))
			mt_cable_put(cable, head, head_size, rest, rest_size);
}

/* A frame for no known @station goes to the Ethernet address of the IPv6 @group. */
static void address(const struct mt_ethernet *ethernet, struct headers *headers,
		    const struct mt_station *station, const struct in6_addr *group)
{
	u8 *mac = headers->ether.ether_dhost;

	if (station) {
		memcpy(mac, &station->mac, ETH_ALEN);
	} else {
		mac[0] = mac[1] = 0x33;
		memcpy(mac + 2, &group->s6_addr32[3], sizeof(u32));
	}
	memcpy(headers->ether.ether_shost, &ethernet->self.mac, ETH_ALEN);
	headers->ether.ether_type = htons(ETHERTYPE_IPV6);
	headers->ip.ip6_flow = htonl(6U << 28);
	headers->ip.ip6_hlim = HOP_LIMIT;
	headers->ip.ip6_src = ethernet->self.ip;
}

/* The addresses lie just before the message, so one run of bytes covers both. */
static u16 discovery_checksum(const struct headers *headers)
{
	const u8 *bytes = (const u8 *)headers;
	u32 sum = IPPROTO_ICMPV6 + sizeof(struct discovery);
	size_t at;

	for (at = offsetof(struct headers, ip.ip6_src);
	     at < offsetof(struct headers, discovery) + sizeof(struct discovery); at += 2)
		sum += get_unaligned_be16(bytes + at);
	while (sum >> 16)
		sum = (sum & 0xffff) + (sum >> 16);
	return htons(~sum);
}

static void discover(struct mt_ethernet *ethernet, const struct mt_station *station,
		     const struct in6_addr *to, const struct discovery *discovery)
{
	struct headers headers = {
		.ip.ip6_plen = htons(sizeof(*discovery)),
		.ip.ip6_nxt = IPPROTO_ICMPV6,
		.ip.ip6_dst = *to,
		.discovery = *discovery,
	};
	const u8 *frame = (const u8 *)&headers.ether;

	headers.discovery.option.nd_opt_len = 1;
	headers.discovery.mac = ethernet->self.mac;
	address(ethernet, &headers, station, to);
	headers.discovery.message.nd_na_cksum = discovery_checksum(&headers);
	forward(ethernet, station, NULL, frame, FRAME_BYTES(sizeof(*discovery)), frame, 0);
}

static void advertise(struct mt_ethernet *ethernet, const struct mt_station *station,
		      const struct in6_addr *to)
{
	const struct discovery answer = {
		.message.nd_na_type = ND_NEIGHBOR_ADVERT,
		.message.nd_na_flags_reserved = ND_NA_FLAG_SOLICITED | ND_NA_FLAG_OVERRIDE,
		.message.nd_na_target = ethernet->self.ip,
		.option.nd_opt_type = ND_OPT_TARGET_LINKADDR,
	};

	discover(ethernet, station, to, &answer);
}

/* Returns the group that was asked, to which the @target belongs. */
static struct in6_addr solicit(struct mt_ethernet *ethernet, const struct in6_addr *target)
{
	struct in6_addr group = { .s6_addr = { 0xff, 0x02, [11] = 1, 0xff } };
	const struct discovery question = {
		.message.nd_na_type = ND_NEIGHBOR_SOLICIT,
		.message.nd_na_target = *target,
		.option.nd_opt_type = ND_OPT_SOURCE_LINKADDR,
	};

	memcpy(group.s6_addr + 13, target->s6_addr + 13, 3);
	discover(ethernet, NULL, &group, &question);
	return group;
}

bool mt_ethernet_ready(struct mt_ethernet *ethernet, const u8 *to)
{
	const struct mt_station *station = find_ip(ethernet, to);

	return !station || mt_cable_ready(station->cable);
}

/* A datagram does not wait for its neighbour's answer: it goes to the group that was asked. */
void mt_ethernet_send(struct mt_ethernet *ethernet, const u8 *to,
		      const struct shca_tunnel_header *header, const u8 *piece)
{
	u16 size = sizeof(struct datagram) + shca_piece_bytes(header);
	struct headers headers = {
		.ip.ip6_plen = htons(size),
		.ip.ip6_nxt = IPPROTO_UDP,
		.ip.ip6_dst = all_nodes,
		.datagram.udp = {
			.uh_sport = htons(SHCA_TUNNEL_UDP_PORT),
			.uh_dport = htons(SHCA_TUNNEL_UDP_PORT),
			.uh_ulen = htons(size),
		},
	};
	const struct mt_station *station = NULL;
	struct in6_addr group = all_nodes;

	if (to) {
		memcpy(&headers.ip.ip6_dst, to, sizeof(headers.ip.ip6_dst));
		if (!IN6_IS_ADDR_LINKLOCAL(&headers.ip.ip6_dst))
			return;
		station = find_ip(ethernet, to);
		if (!station)
			group = solicit(ethernet, &headers.ip.ip6_dst);
	}
	address(ethernet, &headers, station, &group);
	shca_tunnel_build(headers.datagram.tunnel, header);
	forward(ethernet, station, NULL, (const u8 *)&headers.ether,
		FRAME_BYTES(sizeof(struct datagram)), piece, shca_piece_bytes(header));
}

static void take_packet(struct mt_ethernet *ethernet, struct mt_card *card,
			struct mt_station *sender, const u8 *frame, u32 size)
{
	const struct in6_addr *own = &ethernet->self.ip;
	const u32 udp_bytes = sizeof(struct udphdr);
	struct headers headers = {};
	u32 length;

	memcpy((u8 *)&headers + offsetof(struct headers, ether), frame,
	       min_t(u32, size, sizeof(headers) - offsetof(struct headers, ether)));
	length = ntohs(headers.ip.ip6_plen);
	if (headers.ether.ether_type != htons(ETHERTYPE_IPV6) || size < FRAME_BYTES(length) ||
	    !IN6_IS_ADDR_LINKLOCAL(&headers.ip.ip6_src))
		return;
	learn_ip(ethernet, sender, &headers.ip.ip6_src);

	if (headers.ip.ip6_nxt == IPPROTO_ICMPV6 && length >= sizeof(struct nd_neighbor_solicit) &&
	    headers.discovery.message.nd_na_type == ND_NEIGHBOR_SOLICIT &&
	    IN6_ARE_ADDR_EQUAL(&headers.discovery.message.nd_na_target, own))
		advertise(ethernet, sender, &headers.ip.ip6_src);
	/* Each kind of tunnel frame has a CRC of its own, so UDP's checksum is not looked at. */
	else if (headers.ip.ip6_nxt == IPPROTO_UDP && length >= udp_bytes &&
		 headers.datagram.udp.uh_dport == htons(SHCA_TUNNEL_UDP_PORT) &&
		 (IN6_ARE_ADDR_EQUAL(&headers.ip.ip6_dst, own) ||
		  IN6_ARE_ADDR_EQUAL(&headers.ip.ip6_dst, &all_nodes)))
		mt_card_receive(card, frame + FRAME_BYTES(udp_bytes), length - udp_bytes);
}

static void take_frame(struct mt_ethernet *ethernet, struct mt_card *card, struct mt_cable *cable,
		       const u8 *frame, u32 size)
{
	const u8 *to = frame, *from = frame + ETH_ALEN;
	struct mt_station *sender;
	bool ours;

	if (size < sizeof(struct ether_header) || (from[0] & 1))
		return;
	sender = learn(ethernet, from, cable);
	ours = !memcmp(to, &ethernet->self.mac, ETH_ALEN);
	if (!ours)
		forward(ethernet, find_mac(ethernet, to), cable, frame, size, frame, 0);
	if (ours || (to[0] & 1))
		take_packet(ethernet, card, sender, frame, size);
}

void mt_ethernet_deliver(struct mt_ethernet *ethernet, struct mt_card *card)
{
	struct mt_cable *cable;
	const u8 *frame;
	u32 size;

	for (cable = ethernet->cables; cable < ethernet->cables + ethernet->cable_count; cable++)
		while ((frame = mt_cable_take(cable, &size)))
			take_frame(ethernet, card, cable, frame, size);
}
