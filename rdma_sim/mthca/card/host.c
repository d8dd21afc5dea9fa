// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The plain part of what the engine asks of its host. */
#include <libdeflate.h>

#include "mthca/card/parts.h"

u32 shca_host_crc32(u32 crc, const void *bytes, size_t size)
{
	return ~libdeflate_crc32(~crc, bytes, size);
}

void shca_host_copy(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
}

void shca_host_count(struct shca_port *port, enum shca_counter counter)
{
	mt_card_of(port)->counters[counter]++;
}

void shca_host_report(struct shca_qp *qp, const struct shca_report *report)
{
	shca_host_count(qp->port, report->cause);
}

u64 shca_host_counter(struct shca_port *port, enum shca_counter counter)
{
	return mt_card_of(port)->counters[counter];
}

/* An InfiniHost has no XRC, so no QP of the card asks. */
const void *shca_host_xrc_pd(struct shca_qp *qp __attribute__((unused)),
			     u32 srqn __attribute__((unused)))
{
	return NULL;
}

/* The card has one thread, so its keys need no lock. */
void shca_host_key_hold(struct shca_key *key, bool exclusive)
{
	(void)key;
	(void)exclusive;
}

void shca_host_key_release(struct shca_key *key, bool exclusive)
{
	(void)key;
	(void)exclusive;
}
