// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Putting a report into words. */
#include "hca/memory/key.h"
#include "hca/report/report.h"
#include "hca/wire/packet.h"

#define NAME(id, name) #name,

static const char *const names[SHCA_COUNTERS] = { "ok", SHCA_CAUSES(NAME) SHCA_STATISTICS(NAME) };

/* For the causes that have no values to show */
static const char *const reasons[SHCA_FIRST_STATISTIC] = {
	[SHCA_RX_TRUNCATED] = "it is shorter than its headers",
	[SHCA_RX_BAD_ICRC] = "its ICRC is wrong",
	[SHCA_RX_BAD_VERSION] = "its header has an unknown version",
	[SHCA_RX_BAD_OPCODE] = "its opcode is reserved or not supported",
	[SHCA_RX_BAD_LENGTH] = "its length does not fit its headers or the MTU",
	[SHCA_RX_WRONG_SERVICE] = "it is for another type of QP",
	[SHCA_RX_WRONG_SOURCE] = "its address is not that of the QP's peer",
	[SHCA_RX_OVERRUN] = "too many packets are waiting, or memory is short",
	[SHCA_TX_NO_ROUTE] = "there is no route to its destination",
	[SHCA_TX_DROPPED] = "the firewall or the netdev's queue did not take it",
	[SHCA_NO_RECEIVE] = "no receive is posted",
	[SHCA_BAD_OPCODE_ORDER] = "it does not continue the message in progress",
	[SHCA_BAD_DMA_LENGTH] = "its payload disagrees with the length in its RETH",
	[SHCA_QP_PERMISSION] = "the QP's qp_access_flags do not allow it",
	[SHCA_MISALIGNED_ATOMIC] = "the address is not a multiple of 8",
	[SHCA_BAD_BIND] = "the window cannot be bound to that range with those rights",
	[SHCA_BAD_INVALIDATE] = "that key is not one that this QP may invalidate",
	[SHCA_BAD_FAST_REG] = "the MR is still valid, or is not for fast registration",
	[SHCA_MEMORY_ABSENT] = "its pages are not present yet",
	[SHCA_WQE_MALFORMED] = "the work request is malformed, or was changed after it was posted",
	[SHCA_WQE_BAD_OPCODE] = "this type of QP has no such operation",
	[SHCA_WQE_BAD_LENGTH] = "that length is not allowed for it",
	[SHCA_WQE_BAD_AH] = "its address handle does not exist, or is in another PD",
	[SHCA_WQE_NO_READ_DEPTH] = "the QP's max_rd_atomic is 0",
	[SHCA_BAD_RESPONSE] = "the response does not fit it; the ends' path MTUs may differ",
	[SHCA_FLUSHED] = "the QP is in an error state",
	[SHCA_CQ_OVERFLOW] = "its CQ has overflowed",
	[SHCA_RX_BAD_FRAME] = "its tunnel header is malformed",
	[SHCA_RX_FOREIGN_FABRIC] = "it belongs to another fabric",
	[SHCA_RX_INCOMPLETE] = "some of its pieces did not arrive",
	[SHCA_RX_PORT_NOT_ACTIVE] = "the port is not Active",
	[SHCA_RX_WRONG_LID] = "its destination is not this port's LID or GID",
	[SHCA_RX_WRONG_VL] = "VL15 is for QP0, and QP0 is for VL15",
	[SHCA_RX_WRONG_MKEY] = "its M_Key is wrong",
	[SHCA_RX_BAD_MAD] = "the MAD is malformed",
	[SHCA_MAD_REFUSED] = "the agent has answered the MAD with an error",
	[SHCA_SWITCH_FULL] = "the switch has no port left for its sender",
	[SHCA_TX_NOT_FORWARDED] = "the port is not Active, or the switch has no way to that LID",
	[SHCA_FAULT_DROPPED] = "a fault rule has taken it",
	[SHCA_FAULT_NOT_READY] = "a fault rule has forced an RNR NAK",
	[SHCA_FAULT_ACCESS] = "a fault rule has forced an access error",
	[SHCA_FAULT_QP_ERROR] = "a fault rule has forced it into the Error state",
};

struct text {
	char *at;
	char *end;
};

static void advance(struct text *text, int wanted)
{
	text->at += min_t(size_t, wanted, text->end - text->at - 1);
}

#define SAY(text, ...) advance(text, snprintf((text)->at, (text)->end - (text)->at, __VA_ARGS__))

const char *shca_counter_name(enum shca_counter counter)
{
	return names[counter];
}

static void say_subject(struct text *text, const struct shca_report *report)
{
	switch (report->subject) {
	case SHCA_PORT_DROPPED:
		SAY(text, "The port dropped a packet");
		return;
	case SHCA_QP_DROPPED:
		SAY(text, "QP %u dropped a packet", report->qpn);
		return;
	case SHCA_QP_FAILED:
		SAY(text, "QP %u failed", report->qpn);
		return;
	default:
		SAY(text, "QP %u %s %s", report->qpn,
		    report->subject == SHCA_QP_REFUSED ? "refused" : "gave up on",
		    report->operation);
	}
	if (report->length)
		SAY(text, " of %llu bytes", report->length);
	if (report->addr)
		SAY(text, " at 0x%llx", report->addr);
}

static const char *right_name(u64 access)
{
	if (access & SHCA_ACCESS_LOCAL_WRITE)
		return "LOCAL_WRITE";
	if (access & SHCA_ACCESS_REMOTE_WRITE)
		return "REMOTE_WRITE";
	if (access & SHCA_ACCESS_REMOTE_READ)
		return "REMOTE_READ";
	return access & SHCA_ACCESS_REMOTE_ATOMIC ? "REMOTE_ATOMIC" : "that FLUSH";
}

static void say_key(struct text *text, const struct shca_report *report)
{
	bool remote = report->cause >= SHCA_RKEY_INVALID;
	const char *kind = remote ? "rkey" : "lkey";

	switch (report->cause - (remote ? SHCA_RKEY_INVALID - SHCA_LKEY_INVALID : 0)) {
	case SHCA_LKEY_INVALID:
		SAY(text, "no MR has %s 0x%x", kind, report->key);
		break;
	case SHCA_LKEY_WRONG_PD:
		SAY(text, "the MR for %s 0x%x belongs to another PD or QP", kind, report->key);
		break;
	case SHCA_LKEY_PERMISSION:
		SAY(text, "the MR for %s 0x%x does not allow %s", kind, report->key,
		    right_name(report->wanted));
		break;
	default:
		if (report->found)
			SAY(text, "the MR for %s 0x%x starts %llu bytes later", kind, report->key,
			    report->found);
		else if (report->wanted)
			SAY(text, "the MR for %s 0x%x ends %llu bytes earlier", kind, report->key,
			    report->wanted);
		else
			SAY(text, "the range is not memory that %s 0x%x maps", kind, report->key);
	}
}

static void say_reason(struct text *text, const struct shca_report *report)
{
	static const char *const states[] = {
		"Reset", "Init", "RTR", "RTS", "SQD", "SQE", "Error"
	};
	u64 found = report->found, wanted = report->wanted;

	switch (report->cause) {
	case SHCA_LKEY_INVALID ... SHCA_RKEY_BOUNDS:
		say_key(text, report);
		break;
	case SHCA_RX_UNKNOWN_QP:
		if (found == SHCA_MULTICAST_QPN)
			SAY(text, "no QP is attached to its multicast group");
		else
			SAY(text, "there is no QP %llu", found);
		break;
	case SHCA_RX_QP_NOT_READY:
		SAY(text, "the QP is in the %s state", states[found]);
		break;
	case SHCA_RX_WRONG_PKEY:
		SAY(text, "its P_Key 0x%04llx does not match 0x%04llx", found, wanted);
		break;
	case SHCA_RX_WRONG_QKEY:
		SAY(text, "its Q_Key is 0x%llx, and the QP's is 0x%llx", found, wanted);
		break;
	case SHCA_RX_STALE_RESPONSE:
		SAY(text, "no request with PSN %llu is waiting for one", found);
		break;
	case SHCA_TX_TOO_BIG:
		SAY(text, "its %llu bytes exceed the IP path's MTU of %llu", found, wanted);
		break;
	case SHCA_OUT_OF_SEQUENCE:
		SAY(text, "its PSN %llu is ahead of the expected %llu", found, wanted);
		break;
	case SHCA_DUPLICATE_REQUEST:
		SAY(text, "its PSN %llu is behind the expected %llu", found, wanted);
		break;
	case SHCA_RECEIVE_TOO_SMALL:
		SAY(text, "it needs at least %llu bytes, and the receive has %llu", found, wanted);
		break;
	case SHCA_MTU_MISMATCH:
		SAY(text, "a packet has %llu bytes, and the QP's path MTU is %llu", found, wanted);
		break;
	case SHCA_TOO_MANY_READS:
		SAY(text, "the QP's max_dest_rd_atomic allows only %llu at once", wanted);
		break;
	case SHCA_XRC_BAD_SRQ:
		SAY(text, "the QP's XRC domain has no SRQ %llu", found);
		break;
	case SHCA_RETRY_EXCEEDED:
		SAY(text, "its peer, QP %llu, has not acknowledged it after %llu retries", found,
		    wanted);
		break;
	case SHCA_RNR_RETRY_EXCEEDED:
		SAY(text, "its peer, QP %llu, still has no receive after %llu retries", found,
		    wanted);
		break;
	case SHCA_NAK_INVALID_REQUEST:
		SAY(text, "its peer, QP %llu, has found the request invalid", found);
		break;
	case SHCA_NAK_ACCESS:
		SAY(text, "its peer, QP %llu, has denied the access", found);
		break;
	case SHCA_NAK_OPERATION:
		SAY(text, "its peer, QP %llu, has failed for a reason of its own", found);
		break;
	default:
		SAY(text, "%s", reasons[report->cause]);
	}
}

void shca_report_explain(const struct shca_report *report, char sentence[SHCA_SENTENCE_BYTES])
{
	struct text text;

	text.at = sentence;
	text.end = sentence + SHCA_SENTENCE_BYTES;
	say_subject(&text, report);
	SAY(&text, ": ");
	say_reason(&text, report);
}
