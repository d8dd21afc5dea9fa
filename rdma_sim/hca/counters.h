/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Everything that a port counts. A cause is a counter that says why a packet was dropped or a
 * request failed; an error completion carries it in vendor_err, so new ones go last.
 */
#ifndef SHCA_COUNTERS_H
#define SHCA_COUNTERS_H

/* clang-format off */
#define SHCA_CAUSES(X)								\
	/* Packets dropped on arrival */					\
	X(RX_TRUNCATED, rx_truncated)						\
	X(RX_BAD_ICRC, rx_bad_icrc)						\
	X(RX_BAD_VERSION, rx_bad_version)					\
	X(RX_BAD_OPCODE, rx_bad_opcode)						\
	X(RX_BAD_LENGTH, rx_bad_length)						\
	X(RX_UNKNOWN_QP, rx_unknown_qp)						\
	X(RX_WRONG_SERVICE, rx_wrong_service)					\
	X(RX_QP_NOT_READY, rx_qp_not_ready)					\
	X(RX_WRONG_SOURCE, rx_wrong_source)					\
	X(RX_WRONG_PKEY, rx_wrong_pkey)						\
	X(RX_WRONG_QKEY, rx_wrong_qkey)						\
	X(RX_OVERRUN, rx_overrun)						\
	X(RX_STALE_RESPONSE, rx_stale_response)					\
	/* Packets that could not leave */					\
	X(TX_NO_ROUTE, tx_no_route)						\
	X(TX_TOO_BIG, tx_too_big)						\
	X(TX_DROPPED, tx_dropped)						\
	/* Requests that the responder refused */				\
	X(OUT_OF_SEQUENCE, out_of_sequence)					\
	X(DUPLICATE_REQUEST, duplicate_request)					\
	X(NO_RECEIVE, out_of_buffer)						\
	X(RECEIVE_TOO_SMALL, receive_too_small)					\
	X(BAD_OPCODE_ORDER, bad_opcode_order)					\
	X(MTU_MISMATCH, mtu_mismatch)						\
	X(BAD_DMA_LENGTH, bad_dma_length)					\
	X(QP_PERMISSION, qp_permission)						\
	X(TOO_MANY_READS, too_many_reads)					\
	X(MISALIGNED_ATOMIC, misaligned_atomic)					\
	/* Keys */								\
	X(LKEY_INVALID, lkey_invalid)						\
	X(LKEY_WRONG_PD, lkey_wrong_pd)						\
	X(LKEY_PERMISSION, lkey_permission)					\
	X(LKEY_BOUNDS, lkey_out_of_bounds)					\
	X(RKEY_INVALID, rkey_invalid)						\
	X(RKEY_WRONG_PD, rkey_wrong_pd)						\
	X(RKEY_PERMISSION, rkey_permission)					\
	X(RKEY_BOUNDS, rkey_out_of_bounds)					\
	X(BAD_BIND, bad_bind)							\
	X(BAD_INVALIDATE, bad_invalidate)					\
	X(BAD_FAST_REG, bad_fast_registration)					\
	X(MEMORY_ABSENT, memory_absent)						\
	/* Work requests that failed */						\
	X(WQE_MALFORMED, wqe_malformed)						\
	X(WQE_BAD_OPCODE, wqe_bad_opcode)					\
	X(WQE_BAD_LENGTH, wqe_bad_length)					\
	X(WQE_BAD_AH, wqe_bad_address_handle)					\
	X(WQE_NO_READ_DEPTH, wqe_no_read_depth)					\
	X(BAD_RESPONSE, bad_response)						\
	X(RETRY_EXCEEDED, retry_exceeded)					\
	X(RNR_RETRY_EXCEEDED, rnr_retry_exceeded)				\
	X(NAK_INVALID_REQUEST, remote_invalid_request)				\
	X(NAK_ACCESS, remote_access_error)					\
	X(NAK_OPERATION, remote_operation_error)				\
	X(FLUSHED, wqe_flushed)							\
	X(CQ_OVERFLOW, cq_overflow)						\
	/* The InfiniBand link layer and its tunnel */				\
	X(RX_BAD_FRAME, rx_bad_frame)						\
	X(RX_FOREIGN_FABRIC, rx_foreign_fabric)					\
	X(RX_INCOMPLETE, rx_incomplete)						\
	X(RX_PORT_NOT_ACTIVE, rx_port_not_active)				\
	X(RX_WRONG_LID, rx_wrong_lid)						\
	X(RX_WRONG_VL, rx_wrong_vl)						\
	X(RX_WRONG_MKEY, rx_wrong_mkey)						\
	X(RX_BAD_MAD, rx_bad_mad)						\
	X(MAD_REFUSED, mad_refused)						\
	X(SWITCH_FULL, switch_full)						\
	X(TX_NOT_FORWARDED, tx_not_forwarded)					\
	/* The work of fault rules */						\
	X(FAULT_DROPPED, fault_dropped)						\
	X(FAULT_NOT_READY, fault_rnr_nak)					\
	X(FAULT_ACCESS, fault_access_nak)					\
	X(FAULT_QP_ERROR, fault_qp_error)					\
	/* XRC */								\
	X(XRC_BAD_SRQ, xrc_bad_srq)

#define SHCA_STATISTICS(X)							\
	X(TX_PACKETS, tx_packets)						\
	X(TX_BYTES, tx_bytes)							\
	X(RX_PACKETS, rx_packets)						\
	X(RX_BYTES, rx_bytes)							\
	X(RETRANSMITS, retransmitted_packets)					\
	X(ACK_TIMEOUTS, local_ack_timeout_err)					\
	X(SEQUENCE_NAKS, packet_seq_err)					\
	X(IMPLIED_NAKS, implied_nak_seq_err)					\
	X(RNR_NAKS, rnr_nak_received)						\
	X(LINK_DOWNED, link_downed)						\
	X(ECN_MARKED, np_ecn_marked_roce_packets)				\
	/* InfiniBand packets, in the order of enum shca_traffic */		\
	X(IB_TX_WORDS, ib_tx_words)						\
	X(IB_RX_WORDS, ib_rx_words)						\
	X(IB_TX_PACKETS, ib_tx_packets)						\
	X(IB_RX_PACKETS, ib_rx_packets)						\
	X(IB_TX_MULTICASTS, ib_tx_multicasts)					\
	X(IB_RX_MULTICASTS, ib_rx_multicasts)

#define SHCA_COUNTER_ID(id, name) SHCA_##id,

enum shca_counter {
	SHCA_OK,
	SHCA_CAUSES(SHCA_COUNTER_ID)
	SHCA_STATISTICS(SHCA_COUNTER_ID)
	SHCA_COUNTERS
};

/* clang-format on */

/* Causes come first, then statistics. */
#define SHCA_FIRST_STATISTIC SHCA_TX_PACKETS

#endif
