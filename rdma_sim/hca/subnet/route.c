// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Where a packet goes, and whether a port takes it. The sender does the switch's work, from its
 * own copy of the tables, so data never passes through the switch's host.
 */
#include "hca/subnet/subnet.h"

static u8 map_sl(const u8 *table, u8 sl)
{
	return sl & 1 ? table[sl / 2] & 0xf : table[sl / 2] >> 4;
}

static bool owns_lid(const u8 *info, u16 lid)
{
	return shca_port_lid(info) && !((lid ^ shca_port_lid(info)) >> shca_port_lmc(info));
}

static bool may_pass(const struct shca_switch *sw, u32 in, u32 out, const struct shca_lrh *lrh)
{
	u8 state_in = shca_port_state(sw->jacks[in].info);
	u8 state_out = shca_port_state(sw->jacks[out].info);

	if (lrh->vl == SHCA_MANAGEMENT_VL)
		return state_in >= SHCA_PORT_INIT && state_out >= SHCA_PORT_INIT;
	return state_in >= SHCA_PORT_ARMED && state_out == SHCA_PORT_ACTIVE &&
	       map_sl(sw->sl_to_vl[in][out], lrh->sl) != SHCA_MANAGEMENT_VL;
}

/* The jacks that a packet leaves by, as a mask. */
u64 shca_switch_outputs(const struct shca_switch *sw, u32 ingress, const struct shca_lrh *lrh)
{
	u32 out, mlid = lrh->dlid - SHCA_FIRST_MLID;
	u64 jacks = 0;

	if (lrh->dlid < SHCA_FIRST_MLID) {
		if (lrh->dlid > get_unaligned_be16(sw->info + SHCA_SI_LINEAR_TOP))
			return 0;
		out = sw->linear[lrh->dlid];
		return out < SHCA_JACKS && may_pass(sw, ingress, out, lrh) ? 1ULL << out : 0;
	}

	if (mlid >= SHCA_MLIDS || lrh->vl == SHCA_MANAGEMENT_VL)
		return 0;
	for (out = 1; out < SHCA_JACKS; out++)
		if ((get_unaligned_be16(sw->multicast[out / 16][mlid]) & BIT(out % 16)) &&
		    out != ingress && may_pass(sw, ingress, out, lrh))
			jacks |= 1ULL << out;
	return jacks;
}

void shca_node_route(const struct shca_node *node, const struct shca_path *path, bool from_qp0,
		     struct shca_route *route)
{
	bool permissive = path->dlid == SHCA_PERMISSIVE_LID;
	u16 path_bits = path->path_bits & (BIT(shca_port_lmc(node->info)) - 1);
	struct shca_lrh *lrh = &route->lrh;

	*route = (struct shca_route){
		.lrh.dlid = path->dlid,
		.lrh.slid = permissive ? SHCA_PERMISSIVE_LID :
					 shca_port_lid(node->info) | path_bits,
		.lrh.vl = from_qp0 ? SHCA_MANAGEMENT_VL : map_sl(node->sl_to_vl, path->sl),
		.lrh.sl = path->sl,
		.lrh.global = path->global && !from_qp0,
	};
	if (!path->dlid || (from_qp0 ? !shca_link_is_up(node->info) :
				       shca_port_state(node->info) != SHCA_PORT_ACTIVE ||
					       permissive || lrh->vl == SHCA_MANAGEMENT_VL))
		return;

	if (owns_lid(node->info, path->dlid)) {
		route->local = true;
		return;
	}
	route->local = shca_lid_is_multicast(path->dlid);
	if (permissive || node->role == SHCA_ROLE_CABLED)
		route->jacks = 1;
	else if (node->jack)
		route->jacks = shca_switch_outputs(&node->sw, node->jack, lrh);
}

const struct shca_endpoint *shca_node_endpoint(const struct shca_node *node, u32 jack, u8 *kind)
{
	*kind = jack || node->role == SHCA_ROLE_CABLED ? SHCA_FRAME_PORT : SHCA_FRAME_SWITCH;
	if (jack ? jack == node->jack : node->role == SHCA_ROLE_HOST)
		return &node->self.endpoint;
	return jack ? &node->sw.jacks[jack].endpoint : &node->partner.endpoint;
}

static bool owns_gid(const struct shca_node *node, const struct shca_gid *gid)
{
	u32 i;

	for (i = 0; i < SHCA_GUIDS; i++)
		if (get_unaligned_be64(node->guids[i]) && !memcmp(node->guids[i], gid->raw + 8, 8))
			return true;
	return false;
}

u16 shca_node_loop_lid(const struct shca_node *node, const struct shca_path *path)
{
	struct shca_route route;

	if (!owns_lid(node->info, path->dlid) || (path->global && !owns_gid(node, &path->dgid)))
		return 0;
	shca_node_route(node, path, false, &route);
	return route.local ? route.lrh.slid : 0;
}

enum shca_counter shca_node_admit(const struct shca_node *node, const struct shca_lrh *lrh,
				  const u8 *bytes, struct shca_origin *origin)
{
	u32 qpn = shca_bth_dest_qpn(bytes + shca_link_header_bytes(lrh->global));
	bool management = lrh->vl == SHCA_MANAGEMENT_VL;

	shca_link_origin(origin, lrh, bytes);
	if (shca_port_state(node->info) < (management ? SHCA_PORT_INIT : SHCA_PORT_ARMED))
		return SHCA_RX_PORT_NOT_ACTIVE;
	/* Only QP0 can send on VL15, and that is what keeps other QPs from the agent. */
	if (management != !qpn)
		return SHCA_RX_WRONG_VL;
	if (!lrh->slid || shca_lid_is_multicast(lrh->slid) ||
	    (lrh->slid == SHCA_PERMISSIVE_LID && !management))
		return SHCA_RX_WRONG_SOURCE;

	if (qpn == SHCA_MULTICAST_QPN)
		return shca_lid_is_multicast(lrh->dlid) && lrh->global ? SHCA_OK :
									 SHCA_RX_WRONG_LID;
	if (management && lrh->dlid == SHCA_PERMISSIVE_LID)
		return SHCA_OK;
	if (!owns_lid(node->info, lrh->dlid) || (lrh->global && !owns_gid(node, &origin->dgid)))
		return SHCA_RX_WRONG_LID;
	origin->path_bits = lrh->dlid ^ shca_port_lid(node->info);
	return SHCA_OK;
}
