// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gathering the facts of an error for its report. Call these before the QP moves on. */
#include "hca/transport/transport.h"

static const char *const requests[SHCA_WR_OPCODES + 1] = {
	[SHCA_WR_WRITE] = "a WRITE",
	[SHCA_WR_WRITE_IMM] = "a WRITE",
	[SHCA_WR_SEND] = "a SEND",
	[SHCA_WR_SEND_IMM] = "a SEND",
	[SHCA_WR_SEND_INV] = "a SEND",
	[SHCA_WR_READ] = "a READ",
	[SHCA_WR_READ_INV] = "a READ",
	[SHCA_WR_COMPARE_SWAP] = "a compare and swap",
	[SHCA_WR_FETCH_ADD] = "a fetch and add",
	[SHCA_WR_LOCAL_INV] = "an invalidation",
	[SHCA_WR_BIND] = "a bind",
	[SHCA_WR_FLUSH] = "a FLUSH",
	[SHCA_WR_ATOMIC_WRITE] = "an ATOMIC WRITE",
	[SHCA_WR_FAST_REG] = "a fast registration",
};

static void submit(struct shca_qp *qp, struct shca_report *report)
{
	report->qpn = qp->qpn;
	if (report->cause >= SHCA_LKEY_INVALID && report->cause <= SHCA_RKEY_BOUNDS) {
		report->key = qp->denial.key;
		report->found = qp->denial.early;
		report->wanted = qp->denial.lacking;
	}
	shca_host_report(qp, report);
}

void shca_blame_qp(struct shca_qp *qp, enum shca_subject subject, enum shca_counter cause)
{
	struct shca_report report = { .cause = cause,
				      .subject = subject,
				      .operation = "a receive" };

	submit(qp, &report);
}

static u32 request_of(const struct shca_packet *pkt)
{
	switch (pkt->opcode) {
	case SHCA_OP_READ:
		return SHCA_WR_READ;
	case SHCA_OP_COMPARE_SWAP:
		return SHCA_WR_COMPARE_SWAP;
	case SHCA_OP_FETCH_ADD:
		return SHCA_WR_FETCH_ADD;
	case SHCA_OP_FLUSH:
		return SHCA_WR_FLUSH;
	case SHCA_OP_ATOMIC_WRITE:
		return SHCA_WR_ATOMIC_WRITE;
	default:
		return pkt->traits & SHCA_IS_WRITE ? SHCA_WR_WRITE : SHCA_WR_SEND;
	}
}

static void compare(struct shca_report *report, u64 found, u64 wanted)
{
	report->found = found;
	report->wanted = wanted;
}

static void compare_packet(struct shca_report *report, const struct shca_qp *qp,
			   const struct shca_packet *pkt)
{
	const struct shca_responder *resp = &qp->resp;

	switch (report->cause) {
	case SHCA_RX_QP_NOT_READY:
		report->found = resp->failing ? SHCA_QPS_ERROR : qp->state;
		break;
	case SHCA_RX_WRONG_PKEY:
		compare(report, pkt->pkey, shca_qp_pkey(qp, qp->attr.pkey_index));
		break;
	case SHCA_RX_WRONG_QKEY:
		compare(report, pkt->qkey, qp->attr.qkey);
		break;
	case SHCA_RECEIVE_TOO_SMALL:
		compare(report,
			(u64)pkt->length +
				(qp->service == SHCA_UD ? SHCA_GRH_BYTES : resp->received),
			resp->wqe->length);
		break;
	case SHCA_MTU_MISMATCH:
		compare(report, pkt->length, qp->attr.mtu);
		break;
	case SHCA_XRC_BAD_SRQ:
		report->found = pkt->srqn;
		break;
	case SHCA_TOO_MANY_READS:
		report->wanted = qp->attr.max_dest_rd_atomic;
		break;
	default:
		compare(report, pkt->psn, resp->expected_psn & SHCA_24_BITS);
	}
}

void shca_blame_packet(struct shca_qp *qp, const struct shca_packet *pkt, enum shca_counter cause)
{
	const u16 only = SHCA_IS_FIRST | SHCA_IS_LAST;
	struct shca_report report = { .cause = cause, .subject = SHCA_QP_REFUSED };

	if (pkt->traits & SHCA_IS_RESPONSE)
		report.operation = "a response";
	else
		report.operation = pkt->traits ? requests[request_of(pkt)] : "a request";
	if (pkt->traits & (SHCA_HAS_RETH | SHCA_HAS_ATOMIC_ETH))
		report.addr = pkt->va;
	if (pkt->traits & SHCA_HAS_RETH)
		report.length = pkt->dma_length;
	else if ((pkt->traits & only) == only)
		report.length = pkt->length;
	compare_packet(&report, qp, pkt);
	submit(qp, &report);
}

void shca_blame_request(struct shca_qp *qp, const struct shca_send_wqe *wqe,
			enum shca_counter cause)
{
	struct shca_report report = {
		.cause = cause,
		.subject = SHCA_QP_ABANDONED,
		.operation = requests[min_t(u32, wqe->opcode, SHCA_WR_OPCODES)] ?: "a request",
		.length = wqe->length,
		.found = qp->attr.dest_qpn,
		.wanted = cause == SHCA_RETRY_EXCEEDED ? qp->attr.retry_count : qp->attr.rnr_retry,
	};

	if (qp->service != SHCA_UD && (shca_opcode_traits(shca_request_kind(wqe)->only) &
				       (SHCA_HAS_RETH | SHCA_HAS_ATOMIC_ETH)))
		report.addr = wqe->remote.va;
	submit(qp, &report);
}
