/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work requests and completions, as the engine sees them. Values are those of the verbs ABI. */
#ifndef SHCA_WORK_H
#define SHCA_WORK_H

#include "hca/counters.h"
#include "hca/wire/address.h"

#define SHCA_MAX_SGE	32
#define SHCA_MAX_INLINE 512

enum shca_wr_opcode {
	SHCA_WR_WRITE = 0,
	SHCA_WR_WRITE_IMM = 1,
	SHCA_WR_SEND = 2,
	SHCA_WR_SEND_IMM = 3,
	SHCA_WR_READ = 4,
	SHCA_WR_COMPARE_SWAP = 5,
	SHCA_WR_FETCH_ADD = 6,
	SHCA_WR_LOCAL_INV = 7,
	SHCA_WR_BIND = 8,
	SHCA_WR_SEND_INV = 9,
	SHCA_WR_READ_INV = 11,
	SHCA_WR_FLUSH = 14,
	SHCA_WR_ATOMIC_WRITE = 15,
	SHCA_WR_FAST_REG = 32,
	SHCA_WR_OPCODES,
};

enum shca_send_flag {
	SHCA_SEND_FENCE = BIT(0),
	SHCA_SEND_SIGNALED = BIT(1),
	SHCA_SEND_SOLICITED = BIT(2),
	SHCA_SEND_INLINE = BIT(3),
};

struct shca_sge {
	u64 addr;
	u32 length;
	u32 lkey;
};

struct shca_bind {
	u64 addr;
	u64 length;
	u32 region; /* its L_Key */
	u32 window; /* its R_Key; only the index counts */
	u32 access;
	u8 variant; /* the low byte of the window's next R_Key */
};

/*
 * A private copy of a posted request. Only the sizes of its arrays have been checked. Here and in
 * a receive, the host may allocate no more of the last array than the QP's requests can fill.
 */
struct shca_send_wqe {
	u64 id;
	u32 opcode;
	u32 flags;
	enum shca_counter fault; /* set if the host could not decode it */
	u32 immediate;		 /* or the key to invalidate */
	u32 num_sge;
	u64 length; /* of the inline data, the FLUSH range, or all the entries together */
	union {
		struct {
			u64 va;
			u32 rkey;
			u32 feth;
			u64 swap_add;
			u64 compare;
			u32 srqn; /* on XRC, for a SEND too */
		} remote;
		struct {
			struct shca_path path;
			u32 qpn;
			u32 qkey;
			u16 pkey_index; /* on QP1 only */
		} ud;
		struct shca_bind bind;
		struct {
			u32 key;
			u32 access;
		} reg;
	};
	union {
		struct shca_sge sge[SHCA_MAX_SGE];
		u8 data[SHCA_MAX_INLINE]; /* also the eight bytes of an ATOMIC WRITE */
	};
};

struct shca_recv_wqe {
	u64 id;
	const void *pd; /* the SRQ's, if it came from one */
	enum shca_counter fault;
	u32 num_sge;
	u64 length;
	struct shca_sge sge[SHCA_MAX_SGE];
};

enum shca_status {
	SHCA_WC_SUCCESS = 0,
	SHCA_WC_LOCAL_LENGTH = 1,
	SHCA_WC_LOCAL_QP_OPERATION = 2,
	SHCA_WC_LOCAL_PROTECTION = 4,
	SHCA_WC_FLUSHED = 5,
	SHCA_WC_MEMORY_OPERATION = 6,
	SHCA_WC_BAD_RESPONSE = 7,
	SHCA_WC_LOCAL_ACCESS = 8,
	SHCA_WC_REMOTE_INVALID_REQUEST = 9,
	SHCA_WC_REMOTE_ACCESS = 10,
	SHCA_WC_REMOTE_OPERATION = 11,
	SHCA_WC_RETRY_EXCEEDED = 12,
	SHCA_WC_RNR_RETRY_EXCEEDED = 13,
};

struct shca_completion {
	u64 id;
	enum shca_status status;
	enum shca_counter cause;
	u32 opcode; /* of the sender's work request, on either side */
	u32 length;
	u32 immediate; /* or the key that was invalidated */
	bool receive;
	bool solicited;
	/* Datagrams only */
	u16 pkey_index;
	u32 src_qpn;
	const struct shca_origin *origin;
};

enum shca_event {
	SHCA_EVENT_FATAL = 1,
	SHCA_EVENT_INVALID_REQUEST = 2,
	SHCA_EVENT_ACCESS_ERROR = 3,
	SHCA_EVENT_ESTABLISHED = 4,
	SHCA_EVENT_SQ_DRAINED = 5,
	SHCA_EVENT_LAST_WQE = 16,
};

#endif
