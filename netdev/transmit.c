// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "netdev/transmit.h"

#include "netdev/roce.h"
#include "netdev/tunnel.h"

u8 *shca_tx_begin(struct shca_tx *tx, struct shca_netport *port,
		  const struct shca_tx_request *request)
{
	if ((request->flags & SHCA_BUNDLE_PACED) && shca_bundle_congested(port))
		return NULL;
	if (port->fabric)
		return shca_tunnel_begin(tx, port, request);
	return shca_roce_begin(tx, port, request);
}

void shca_tx_commit(struct shca_tx *tx, struct shca_netport *port, u32 marks)
{
	if (port->fabric)
		shca_tunnel_commit(tx, port, marks);
	else
		shca_roce_commit(tx, marks);
}

bool shca_tx_stays_unseen(struct shca_netport *port, const struct shca_path *path)
{
	if (port->fabric)
		return shca_tunnel_loop_lid(port, path) && !dev_nit_active(port->ndev);
	return shca_roce_stays_unseen(port, path);
}

bool shca_tx_paths_meet(struct shca_netport *port, const struct shca_path *path,
			const struct shca_path *back)
{
	if (port->fabric)
		return shca_tunnel_loop_lid(port, back) == path->dlid &&
		       shca_tunnel_loop_lid(port, path) == back->dlid;
	return shca_gid_equal(&path->dgid, &back->sgid) &&
	       shca_gid_equal(&back->dgid, &path->sgid) && shca_roce_stays_unseen(port, back);
}

void shca_tx_count_skipped(struct shca_netport *port, u32 packets, u32 bytes)
{
	bytes += packets * (SHCA_BTH_BYTES + SHCA_ICRC_BYTES + (port->fabric ? SHCA_LRH_BYTES : 0));
	shca_count(port, SHCA_TX_PACKETS, packets);
	shca_count(port, SHCA_RX_PACKETS, packets);
	shca_count(port, SHCA_TX_BYTES, bytes);
	shca_count(port, SHCA_RX_BYTES, bytes);
	if (!port->fabric)
		return;
	shca_count(port, SHCA_IB_TX_PACKETS, packets);
	shca_count(port, SHCA_IB_RX_PACKETS, packets);
	shca_count(port, SHCA_IB_TX_WORDS, bytes / 4);
	shca_count(port, SHCA_IB_RX_WORDS, bytes / 4);
}
