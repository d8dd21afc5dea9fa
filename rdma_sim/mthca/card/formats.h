/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a driver sees of an InfiniHost: registers, commands, and the byte offsets in contexts and
 * queue entries. All numbers are big-endian.
 */
#ifndef MT_FORMATS_H
#define MT_FORMATS_H

#include "hca/types.h"

#define MT_VENDOR_PCI 0x15b3
#define MT_VENDOR_OUI 0x0002c9

#define MT_PAGE_SHIFT	 12
#define MT_PAGE_BYTES	 (1U << MT_PAGE_SHIFT)
#define MT_MAILBOX_BYTES 4096

/* BAR 0. The driver knows the first five places, and is told the others. */
#define MT_REGISTER_BYTES (1U << 20)
enum mt_register {
	MT_REG_HCR = 0x80680,
	MT_REG_CAUSE = 0x80700, /* this and the next two are 64 bits wide */
	MT_REG_CLEAR_CAUSE = 0x80708,
	MT_REG_CLEAR_LINE = 0xf00d8,
	MT_REG_RESET = 0xf0010,
	MT_REG_EQ_ARM = 0x80800,
	MT_REG_EQ_CONSUMERS = 0x80900, /* 8 bytes for each EQ */
	MT_REG_ERROR_BUFFER = 0x81000,
	MT_REG_MSIX_TABLE = 0x82000,
	MT_REG_MSIX_PENDING = 0x82200,
};

#define MT_ERROR_BUFFER_WORDS 16
#define MT_MSIX_VECTORS	      32
#define MT_LINE_BIT	      16 /* in MT_REG_CLEAR_LINE */

/* The host command register */
enum mt_hcr_field {
	MT_HCR_IN = 0,
	MT_HCR_MODIFIER = 8,
	MT_HCR_OUT = 12,
	MT_HCR_TOKEN = 20,
	MT_HCR_CONTROL = 24,
	MT_HCR_BYTES = 28,
};

#define MT_HCR_GO	      BIT(23)
#define MT_HCR_EVENT	      BIT(22)
#define MT_HCR_MODIFIER_SHIFT 12

/* BAR 2 has a page of doorbells, a UAR, for each process. */
#define MT_LOG_UAR_BYTES 23
enum mt_doorbell {
	MT_DOORBELL_SEND = 0x10,
	MT_DOORBELL_RECEIVE = 0x18,
	MT_DOORBELL_CQ = 0x20,
	MT_DOORBELL_EQ = 0x28,
};

enum mt_opcode {
	MT_SYS_EN = 0x01,
	MT_SYS_DIS = 0x02,
	MT_QUERY_DEV_LIM = 0x03,
	MT_QUERY_FW = 0x04,
	MT_QUERY_DDR = 0x05,
	MT_QUERY_ADAPTER = 0x06,
	MT_INIT_HCA = 0x07,
	MT_CLOSE_HCA = 0x08,
	MT_INIT_IB = 0x09,
	MT_CLOSE_IB = 0x0a,
	MT_SET_IB = 0x0c,
	MT_SW2HW_MPT = 0x0d,
	MT_HW2SW_MPT = 0x0f,
	MT_WRITE_MTT = 0x11,
	MT_MAP_EQ = 0x12,
	MT_SW2HW_EQ = 0x13,
	MT_HW2SW_EQ = 0x14,
	MT_SW2HW_CQ = 0x16,
	MT_HW2SW_CQ = 0x17,
	MT_RST2INIT = 0x19,
	MT_INIT2RTR = 0x1a,
	MT_RTR2RTS = 0x1b,
	MT_RTS2RTS = 0x1c,
	MT_SQERR2RTS = 0x1d,
	MT_2ERR = 0x1e,
	MT_RTS2SQD = 0x1f,
	MT_SQD2RTS = 0x20,
	MT_2RST = 0x21,
	MT_QUERY_QP = 0x22,
	MT_CONF_SPECIAL_QP = 0x23,
	MT_MAD_IFC = 0x24,
	MT_READ_MGM = 0x25,
	MT_WRITE_MGM = 0x26,
	MT_MGID_HASH = 0x27,
	MT_RESIZE_CQ = 0x2c,
	MT_INIT2INIT = 0x2d,
	MT_SYNC_TPT = 0x2f,
	MT_NOP = 0x31,
	MT_SW2HW_SRQ = 0x35,
	MT_HW2SW_SRQ = 0x36,
	MT_QUERY_SRQ = 0x37,
	MT_SQD2SQD = 0x38,
	MT_ARM_SRQ = 0x40,
	MT_RUN_FW = 0xff6,
	MT_ENABLE_LAM = 0xff8,
	MT_UNMAP_ICM = 0xff9,
	MT_MAP_ICM = 0xffa,
	MT_UNMAP_ICM_AUX = 0xffb,
	MT_MAP_ICM_AUX = 0xffc,
	MT_SET_ICM_SIZE = 0xffd,
	MT_UNMAP_FA = 0xffe,
	MT_MAP_FA = 0xfff,
};

enum mt_status {
	MT_OK = 0x00,
	MT_INTERNAL_ERROR = 0x01, /* such as a bus error */
	MT_BAD_OPCODE = 0x02,
	MT_BAD_PARAMETER = 0x03,
	MT_BAD_SYSTEM_STATE = 0x04,
	MT_BAD_RESOURCE = 0x05, /* reserved, or not backed by memory */
	MT_EXCEEDS_LIMIT = 0x08,
	MT_BAD_RESOURCE_STATE = 0x09,
	MT_BAD_INDEX = 0x0a,
	MT_BAD_QP_STATE = 0x10,
	MT_NO_ATTACHED_MEMORY = 0x22,
	MT_BAD_PACKET = 0x30,
	MT_BAD_SIZE = 0x40,
};

/* The mailbox of INIT_HCA. A base has the table's size in its last byte, unless that is named. */
enum mt_layout_field {
	MT_LAYOUT_QP_BASE = 0x30,
	MT_LAYOUT_SRQ_BASE = 0x48,
	MT_LAYOUT_CQ_BASE = 0x50,
	MT_LAYOUT_EQ_BASE = 0x80,
	MT_LAYOUT_GROUP_BASE = 0xc0,
	MT_LAYOUT_LOG_GROUP_BYTES = 0xd2,
	MT_LAYOUT_GROUP_BUCKETS = 0xd6,
	MT_LAYOUT_LOG_GROUPS = 0xdb,
	MT_LAYOUT_MPT_BASE = 0xf0,
	MT_LAYOUT_LOG_MPTS = 0xfb,
	MT_LAYOUT_LOG_RECORD_PAGES = 0x129,
	MT_LAYOUT_RECORD_BASE = 0x138,
	MT_LAYOUT_BYTES = 0x200,
};

/* A memory region, in the memory protection table */
enum mt_mpt_field {
	MT_MPT_FLAGS = 0,
	MT_MPT_LOG_PAGES = 4,
	MT_MPT_KEY = 8,
	MT_MPT_PD = 12,
	MT_MPT_START = 16,
	MT_MPT_LENGTH = 24,
	MT_MPT_MTT = 44,
	MT_MPT_BYTES = 64,
};

enum mt_mpt_flag {
	MT_MPT_REGION = BIT(8),
	MT_MPT_PHYSICAL = BIT(9),
	MT_MPT_LOCAL_WRITE = BIT(11),
	MT_MPT_REMOTE_READ = BIT(12),
	MT_MPT_REMOTE_WRITE = BIT(13),
	MT_MPT_ATOMIC = BIT(14),
};

#define MT_MTT_PRESENT 1

/* The contexts of EQs and of CQs begin alike. */
enum mt_ring_field {
	MT_RING_FLAGS = 0,
	MT_RING_START = 4,
	MT_RING_LOG_SIZE_UAR = 12,
	MT_RING_LKEY = 28,
	MT_RING_CONSUMER = 40,
	MT_RING_PRODUCER = 44,
	MT_RING_CONTEXT_BYTES = 64,
	MT_EQ_TAVOR_PD = 16,
	MT_EQ_INTERRUPT = 23,
	MT_EQ_MEMFREE_PD = 24,
	MT_CQ_EQ = 20,
	MT_CQ_PD = 24,
	MT_CQ_CONSUMER_RECORD = 52,
};

#define MT_EQ_ARMED	 BIT(8)
#define MT_EQ_FIRST_MSIX 128
#define MT_ENTRY_BYTES	 32 /* of an EQE and of a CQE */
#define MT_ENTRY_OWNER	 31
#define MT_OWNED_BY_CARD 0x80

enum mt_event {
	MT_EVENT_COMPLETION = 0x00,
	MT_EVENT_ESTABLISHED = 0x02,
	MT_EVENT_SQ_DRAINED = 0x03,
	MT_EVENT_CQ_ERROR = 0x04,
	MT_EVENT_QP_FATAL = 0x05,
	MT_EVENT_PORT_CHANGE = 0x09,
	MT_EVENT_COMMAND = 0x0a,
	MT_EVENT_INVALID_REQUEST = 0x10,
	MT_EVENT_ACCESS_ERROR = 0x11,
	MT_EVENT_SRQ_FATAL = 0x12,
	MT_EVENT_LAST_WQE = 0x13,
	MT_EVENT_SRQ_LIMIT = 0x14,
};

enum mt_eqe_field {
	MT_EQE_TYPE = 1,
	MT_EQE_SUBTYPE = 3,
	MT_EQE_NUMBER = 4, /* of a queue, or a command's token */
	MT_EQE_PORT = 12,
	MT_EQE_STATUS = 15,
	MT_EQE_RESULT = 16,
};

enum mt_cqe_field {
	MT_CQE_QPN = 0,
	MT_CQE_REMOTE_QPN = 8,
	MT_CQE_SL = 12,
	MT_CQE_GRH_PATH_BITS = 13,
	MT_CQE_REMOTE_LID = 14,
	MT_CQE_IMMEDIATE = 16, /* or the P_Key's index */
	MT_CQE_SYNDROME = 16,
	MT_CQE_CAUSE = 17,
	MT_CQE_LENGTH = 20,
	MT_CQE_WQE = 24,
	MT_CQE_OPCODE = 28,
	MT_CQE_IS_SEND = 29,
};

#define MT_CQE_ERROR 0xfe /* an opcode; one more on a send queue */

enum mt_syndrome {
	MT_LOCAL_LENGTH = 0x01,
	MT_LOCAL_QP_OPERATION = 0x02,
	MT_LOCAL_PROTECTION = 0x04,
	MT_FLUSHED = 0x05,
	MT_BIND_ERROR = 0x06,
	MT_BAD_RESPONSE = 0x10,
	MT_LOCAL_ACCESS = 0x11,
	MT_REMOTE_INVALID_REQUEST = 0x12,
	MT_REMOTE_ACCESS = 0x13,
	MT_REMOTE_OPERATION = 0x14,
	MT_RETRY_EXCEEDED = 0x15,
	MT_RNR_RETRY_EXCEEDED = 0x16,
};

enum mt_srq_field {
	MT_SRQ_TAVOR_STRIDE = 4,
	MT_SRQ_TAVOR_PD = 8,
	MT_SRQ_TAVOR_LKEY = 12,
	MT_SRQ_TAVOR_UAR = 16,
	MT_SRQ_TAVOR_LIMIT = 20,
	MT_SRQ_MEMFREE_LOG_SIZE = 0,
	MT_SRQ_MEMFREE_LKEY = 4,
	MT_SRQ_MEMFREE_RECORD = 8,
	MT_SRQ_MEMFREE_STRIDE_UAR = 12,
	MT_SRQ_MEMFREE_PD = 24,
	MT_SRQ_MEMFREE_LIMIT = 28,
	MT_SRQ_CONTEXT_BYTES = 48,
};

/* A QP's path and a datagram's address vector have these in common. */
enum mt_path_field {
	MT_PATH_PORT = 0, /* and a P_Key's index, or in a vector its PD */
	MT_PATH_RNR_RETRY = 4,
	MT_PATH_GRH_PATH_BITS = 5,
	MT_PATH_DLID = 6,
	MT_PATH_TIMEOUT = 8,
	MT_PATH_GID_INDEX = 9,
	MT_PATH_HOP_LIMIT = 11,
	MT_PATH_SL_CLASS_FLOW = 12,
	MT_PATH_DGID = 16,
	MT_PATH_BYTES = 32,
};

#define MT_PATH_GLOBAL 0x80
#define MT_FLOW_LABEL  0xfffff

/* The mailbox of the QP commands */
enum mt_qp_field {
	MT_QP_OPTIONS = 0,
	MT_QP_STATE_SERVICE = 8,
	MT_QP_MTU = 16,
	MT_QP_RQ_SHAPE = 17,
	MT_QP_SQ_SHAPE = 18,
	MT_QP_UAR = 20,
	MT_QP_REMOTE_QPN = 28,
	MT_QP_PATH = 40,
	MT_QP_PD = 108,
	MT_QP_WQE_LKEY = 116,
	MT_QP_REQUESTER = 120,
	MT_QP_SEND_PSN = 128,
	MT_QP_SEND_CQ = 132,
	MT_QP_SQ_START = 136,
	MT_QP_RESPONDER = 152,
	MT_QP_RNR_TIMER_PSN = 156,
	MT_QP_RECEIVE_CQ = 164,
	MT_QP_RQ_START = 168,
	MT_QP_RQ_RECORD = 172,
	MT_QP_QKEY = 176,
	MT_QP_SRQ = 180,
	MT_QP_BYTES = 264,
};

enum mt_service {
	MT_SERVICE_RC = 0,
	MT_SERVICE_UC = 1,
	MT_SERVICE_UD = 3,
	MT_SERVICE_MLX = 7, /* QP0 and QP1, whose sends bring their own headers */
};

/* In MT_QP_REQUESTER and MT_QP_RESPONDER */
enum mt_qp_flag {
	MT_QP_SIGNAL_ALL = BIT(3),
	MT_QP_ATOMICS = BIT(13),
	MT_QP_WRITES = BIT(14),
	MT_QP_READS = BIT(15),
};

#define MT_QP_LOG_DEPTH_SHIFT 21
#define MT_QP_HAS_SRQ	      BIT(24)

/* A WQE is made of units of 16 bytes. Its first says where the next WQE is, and what. */
#define MT_UNIT_BYTES	 16
#define MT_MAX_WQE_BYTES 512
enum mt_wqe_field {
	MT_WQE_NEXT = 0,
	MT_WQE_NEXT_SIZE = 4,
	MT_WQE_FLAGS = 8,
	MT_WQE_IMMEDIATE = 12,
};

#define MT_NEXT_ADDRESS	     0xffffffc0U
#define MT_NEXT_OPCODE	     0x1f
#define MT_NEXT_UNITS	     0x3f
#define MT_NEXT_FENCE	     BIT(6)
#define MT_NEXT_HAS_DOORBELL BIT(7)
#define MT_DOORBELL_FENCE    BIT(5)
#define MT_DOORBELL_MOST     256 /* WQEs, written as zero */
#define MT_WQE_SOLICITED     BIT(1)
#define MT_WQE_SIGNALED	     BIT(3)
#define MT_DATA_INLINE	     BIT(31)
#define MT_LKEY_END	     0x100 /* ends a list of scatter entries */

enum mt_send_opcode {
	MT_WRITE = 0x08,
	MT_WRITE_IMMEDIATE = 0x09,
	MT_SEND = 0x0a,
	MT_SEND_IMMEDIATE = 0x0b,
	MT_READ = 0x10,
	MT_COMPARE_SWAP = 0x11,
	MT_FETCH_ADD = 0x12,
};

static inline u32 mt_get24(const u8 *word)
{
	return get_unaligned_be32(word) & 0xffffff;
}

#endif
