// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ethernet frames, each one that a neighbour would send but for a few changes. */
#include "../fuzz/input.h"
#include "driver.h"
#include "mthca/card/board.h"
#include "mthca/server/ethernet.h"

#define HEADER_BYTES 96

static struct mt_ethernet own, neighbour;

static void plug_in(struct mt_ethernet *ethernet, u8 number)
{
	const struct ether_addr mac = { { 2, 0, 0, 0, 0, number } };
	u32 i;

	mt_ethernet_init(ethernet, &mac);
	ethernet->stations_seen = 0;
	ethernet->cable_count = 2;
	/* No cable is read or flushed, so the descriptor is only there to be closed. */
	for (i = 0; i < ethernet->cable_count; i++) {
		ethernet->cables[i].fd = INT32_MAX;
		ethernet->cables[i].out_end = 0;
	}
}

static void send_piece(struct input *input)
{
	u8 choice = take(input, 1), packet[SHCA_MAX_LINK_BYTES + SHCA_MAX_PIECES] = {};
	const struct shca_lrh lrh = { choice & 1 ? SHCA_FIRST_MLID : LID, LID,
				      .global = choice & 1 };
	const struct shca_path path = {};
	const struct shca_packet pkt = {
		.opcode = SHCA_UD | SHCA_OP_SEND_ONLY,
		.traits = shca_opcode_traits(SHCA_UD | SHCA_OP_SEND_ONLY),
		.pkey = 0xffff,
		.dest_qpn = choice & 1 ? SHCA_MULTICAST_QPN : FIRST_QPN + UD,
		.length = take_number(input) % (MT_PIECE_BYTES / 2),
	};
	struct shca_tunnel_header header = {
		.kind = SHCA_FRAME_PORT,
		.pieces = 1 + (choice >> 6),
		.size = shca_link_header_bytes(lrh.global) + shca_packet_size(&pkt) +
			SHCA_ICRC_BYTES,
	};

	shca_packet_build(&pkt, shca_link_build(packet, &lrh, &path, shca_packet_size(&pkt)));
	shca_link_seal(packet, header.size);
	header.piece = (choice >> 4 & 3) % header.pieces;
	mt_ethernet_send(&neighbour, choice & 2 ? NULL : own.self.ip.s6_addr, &header,
			 packet + (size_t)header.piece * shca_piece_bytes(&header));
}

static void carry(struct mt_ethernet *from, struct mt_ethernet *to, struct input *input)
{
	struct mt_cable *out = &from->cables[0], *in = &to->cables[take(input, 1) % 2];

	memcpy(in->in, out->out, out->out_end);
	in->in_start = 0;
	in->in_end = out->out_end;
	out->out_end = 0;
	/* The first two bytes would only make a size that unplugs the cable. */
	take_edits(input, in->in + 2, 2 * HEADER_BYTES);
	mt_ethernet_deliver(to, driver.card);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct input input = { bytes, size };
	struct request receive;
	u32 steps;

	driver_start(take(&input, 1) % VARIANTS);
	driver_open();
	plug_in(&own, 1);
	plug_in(&neighbour, 2);
	receive = receive_request(MT_PAGE_BYTES);
	for (steps = 0; input.left && steps < 32; steps++) {
		post_receive(UD, &receive);
		send_piece(&input);
		carry(&neighbour, &own, &input);
		carry(&own, &neighbour, &input);
		driver_run(0);
	}
	driver_stop();
	return 0;
}
