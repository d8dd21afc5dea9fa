// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* softhca-mthca: one InfiniHost card, for one run of QEMU. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <netinet/ether.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "mthca/card/board.h"
#include "mthca/server/ethernet.h"
#include "mthca/server/vfio_user.h"

#define NS	    1000000000ULL
#define USAGE_ERROR 2

static const char usage[] =
	"usage: softhca-mthca --card NAME --mac ADDRESS --listener FD [--cable FD]... [--fabric NAME]\n"
	"Serves an InfiniHost card to QEMU's vfio-user-pci, until QEMU disconnects.\n"
	"\n"
	"  --card NAME     mt23108, mt25208 or mt25204\n"
	"  --mac ADDRESS   its Ethernet address, from which its GUID is made\n"
	"  --listener FD   a listening Unix socket, to which QEMU connects\n"
	"  --cable FD      a connected stream socket: a QEMU socket netdev, or another card\n"
	"  --fabric NAME   only ports of one name form a subnet (default: default)\n";

static struct mt_ethernet ethernet;
static struct mt_vfio vfio;

u64 mt_board_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS + now.tv_nsec;
}

void mt_board_message_interrupt(u32 vector)
{
	mt_vfio_signal_vector(&vfio, vector);
}

void mt_board_interrupt_line(bool asserted)
{
	mt_vfio_set_line(&vfio, asserted);
}

bool mt_board_ready(const u8 *to)
{
	return mt_ethernet_ready(&ethernet, to);
}

void mt_board_send(const u8 *to, const struct shca_tunnel_header *header, const u8 *piece)
{
	mt_ethernet_send(&ethernet, to, header, piece);
}

static const struct mt_variant *parse_card(const char *name)
{
	const struct mt_variant *variant;

	for (variant = mt_variants; variant->name; variant++)
		if (!strcmp(variant->name, name))
			return variant;
	errx(USAGE_ERROR, "there is no card named '%s'; see --help", name);
}

static int parse_socket(const char *text)
{
	socklen_t size = sizeof(int);
	char *end;
	long fd = strtol(text, &end, 10);
	int type;

	if (end == text || *end || fd < 0 || fd > INT_MAX ||
	    getsockopt((int)fd, SOL_SOCKET, SO_TYPE, &type, &size) || type != SOCK_STREAM)
		errx(USAGE_ERROR, "'%s' is not the descriptor of a stream socket", text);
	return (int)fd;
}

/* The GUID is made as a softhca-ib port's is. */
static void parse_mac(const char *text, struct mt_identity *identity)
{
	struct ether_addr mac;
	const u8 *bytes = mac.ether_addr_octet;

	if (!ether_aton_r(text, &mac) || (bytes[0] & 1))
		errx(USAGE_ERROR, "'%s' is not a unicast Ethernet address", text);
	mt_ethernet_init(&ethernet, &mac);
	memcpy(identity->endpoint.ipv6, &ethernet.self.ip, sizeof(ethernet.self.ip));
	identity->guid = get_unaligned_be64(ethernet.self.ip.s6_addr + 8) - BIT(24);
}

/* Returns the listener. */
static int parse_options(int argc, char **argv, struct mt_identity *identity)
{
	static const struct option options[] = {
		{ "card", required_argument, NULL, 'c' },
		{ "mac", required_argument, NULL, 'm' },
		{ "listener", required_argument, NULL, 'l' },
		{ "cable", required_argument, NULL, 'e' },
		{ "fabric", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, listener = -1;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			identity->variant = parse_card(optarg);
			break;
		case 'm':
			parse_mac(optarg, identity);
			break;
		case 'l':
			listener = parse_socket(optarg);
			break;
		case 'e':
			if (ethernet.cable_count == MT_MOST_CABLES)
				errx(USAGE_ERROR, "a card has at most %d cables", MT_MOST_CABLES);
			ethernet.cables[ethernet.cable_count++].fd = parse_socket(optarg);
			break;
		case 'f':
			identity->fabric = shca_fabric_id(optarg);
			break;
		case 'h':
			fputs(usage, stdout);
			exit(EXIT_SUCCESS);
		default:
			errx(USAGE_ERROR, "see --help");
		}
	}
	if (optind < argc)
		errx(USAGE_ERROR, "'%s' is not an option; see --help", argv[optind]);
	if (!identity->variant || !identity->guid || listener < 0)
		errx(USAGE_ERROR, "--card, --mac and --listener are required; see --help");
	return listener;
}

/* Sends what the cables hold, waits for the time @due or for news, and reads the cables. */
static void exchange(u64 due)
{
	struct pollfd fds[1 + MT_MOST_CABLES] = { { vfio.fd, POLLIN } };
	u64 wait, now = mt_board_now();
	struct timespec timeout;
	u32 i;

	for (i = 0; i < ethernet.cable_count; i++) {
		struct mt_cable *cable = &ethernet.cables[i];

		mt_cable_flush(cable);
		fds[1 + i] = (struct pollfd){ cable->fd, mt_cable_events(cable) };
		cable->awaited = false;
	}
	wait = due > now ? due - now : 0;
	timeout = (struct timespec){ (time_t)(wait / NS), (long)(wait % NS) };
	if (ppoll(fds, 1 + ethernet.cable_count, due == MT_NEVER ? NULL : &timeout, NULL) < 0 &&
	    errno != EINTR)
		err(EXIT_FAILURE, "cannot wait for input");
	for (i = 0; i < ethernet.cable_count; i++)
		if (fds[1 + i].revents & ~POLLOUT)
			mt_cable_read(&ethernet.cables[i]);
}

int main(int argc, char **argv)
{
	struct mt_identity identity = { .fabric = shca_fabric_id("default"), .seed = arc4random() };
	int listener = parse_options(argc, argv, &identity);
	u32 i;

	mt_vfio_init(&vfio);
	vfio.card = mt_card_create(&identity);
	if (!vfio.card)
		err(EXIT_FAILURE, "cannot make the card");
	vfio.fd = accept(listener, NULL, NULL);
	if (vfio.fd < 0)
		err(EXIT_FAILURE, "cannot accept QEMU's connection");
	close(listener);

	/*
	 * Writes to the card are posted. Frames are read before them and delivered after them, so
	 * a packet never overtakes the doorbell of the receive that was posted for it.
	 */
	while (mt_vfio_serve(&vfio)) {
		mt_ethernet_deliver(&ethernet, vfio.card);
		exchange(mt_card_run(vfio.card));
	}

	/* The port takes its leave of the subnet. */
	mt_card_destroy(vfio.card);
	for (i = 0; i < ethernet.cable_count; i++)
		mt_cable_flush(&ethernet.cables[i]);
	return EXIT_SUCCESS;
}
