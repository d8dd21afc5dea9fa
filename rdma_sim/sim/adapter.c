// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "sim/adapter.h"

#include <libdeflate.h>

#include "sim/qp.h"
#include "sim/random.h"
#include "sim/roce.h"
#include "sim/world.h"

/* The packet between its begin and its commit. Only one QP runs at a time. */
static struct {
	struct shca_qp *qp;
	struct shca_path path;
	u32 size;
	u8 room[SHCA_MAX_PACKET_BYTES];
} draft;

struct sim_adapter *sim_adapter_create(struct shca_gid gid, const struct sim_hooks *hooks)
{
	struct sim_adapter *adapter = sim_alloc(sizeof(*adapter));

	adapter->port.mtu = SHCA_MAX_MTU;
	adapter->port.pkeys[0] = SHCA_PKEY_DEFAULT;
	adapter->gid = gid;
	adapter->hooks = hooks;
	return adapter;
}

struct shca_path sim_adapter_path(const struct sim_adapter *adapter, struct shca_gid to)
{
	return (struct shca_path){
		.sgid = adapter->gid, .dgid = to, .hop_limit = 64, .global = true
	};
}

static void trace_packet(const char *verb, const u8 *bytes, u32 size)
{
	struct shca_packet pkt;

	if (!sim_tracing || shca_packet_parse(&pkt, bytes, size))
		return;
	if (pkt.traits & SHCA_HAS_AETH)
		sim_log("%s QP %u: opcode %02x PSN %06x, %u bytes, syndrome %02x", verb,
			pkt.dest_qpn, pkt.opcode, pkt.psn, pkt.length, pkt.syndrome);
	else
		sim_log("%s QP %u: opcode %02x PSN %06x, %u bytes, DMA length %u%s", verb,
			pkt.dest_qpn, pkt.opcode, pkt.psn, pkt.length,
			pkt.traits & SHCA_HAS_RETH ? pkt.dma_length : 0,
			pkt.ack_request ? ", AckReq" : "");
}

static struct sim_qp *find_qp(const struct sim_adapter *adapter, u32 qpn)
{
	u32 i;

	for (i = 0; i < adapter->qp_count; i++)
		if (adapter->qps[i]->engine.qpn == qpn)
			return adapter->qps[i];
	return NULL;
}

void sim_adapter_receive(void *receiver, const u8 *frame, u32 size)
{
	struct sim_adapter *adapter = receiver;
	struct sim_arrival arrival;
	enum shca_counter cause = sim_roce_unwrap(&arrival, frame, size);
	struct sim_qp *qp = cause ? NULL : find_qp(adapter, shca_bth_dest_qpn(arrival.packet));

	if (!qp) {
		shca_host_count(&adapter->port, cause ?: SHCA_RX_UNKNOWN_QP);
		return;
	}
	adapter->counters[SHCA_RX_PACKETS]++;
	trace_packet("reaches", arrival.packet, arrival.size);
	sim_qp_receive(qp, &arrival.origin, arrival.packet, arrival.size);
}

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
	sim_check(counter > SHCA_OK && counter < SHCA_COUNTERS);
	sim_adapter_of(port)->counters[counter]++;
	sim_trace("    %s", shca_counter_name(counter));
}

void shca_host_report(struct shca_qp *qp, const struct shca_report *report)
{
	struct sim_adapter *adapter = sim_adapter_of(qp->port);

	sim_check(report->cause < SHCA_FIRST_STATISTIC);
	shca_host_count(qp->port, report->cause);
	shca_journal_add(&adapter->journal, report, sim_now());
}

/* The room ends where the buffer does, for ASan, and is dirty, to show bytes left unwritten. */
static u8 *draft_bytes(void)
{
	return draft.room + sizeof(draft.room) - draft.size;
}

u8 *shca_host_packet_begin(struct shca_qp *qp, const struct shca_path *path, u32 dest_qpn, u32 size)
{
	sim_check(size >= SHCA_BTH_BYTES && size <= sizeof(draft.room) && !(size % 4));
	sim_check(dest_qpn <= SHCA_24_BITS);
	draft.qp = NULL;
	if (sim_chance(sim_adapter_of(qp->port)->quirks.busy)) {
		sim_qp_run_later(sim_qp_of(qp), sim_below(20 * SIM_US));
		return NULL;
	}
	draft.qp = qp;
	draft.path = *path;
	draft.size = size;
	return memset(draft_bytes(), 0xa5, size);
}

void shca_host_packet_commit(struct shca_qp *qp)
{
	static u8 frame[SIM_MAX_FRAME_BYTES];
	struct sim_adapter *adapter = sim_adapter_of(qp->port);
	struct shca_packet pkt;
	const u8 *pad;

	sim_check(draft.qp == qp);
	draft.qp = NULL;
	sim_check(shca_packet_parse(&pkt, draft_bytes(), draft.size) == SHCA_OK);
	for (pad = pkt.payload + pkt.length; pad < draft_bytes() + draft.size; pad++)
		sim_check(!*pad);

	adapter->counters[SHCA_TX_PACKETS]++;
	trace_packet("sent to", draft_bytes(), draft.size);
	adapter->hooks->transmit(sim_qp_of(qp), frame,
				 sim_roce_wrap(frame, &draft.path, draft_bytes(), draft.size));
}
