// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that take a card from reset to an active port and QPs in RTS. */
#include "driver.h"

#define LOG_ICM_PAGES	7
#define RECORD_PAGES	0x90000
#define MTU_256		(1 << 5)
#define ACK_TIMEOUT	(14 << 3)
#define EVERY_OPERATION (MT_QP_READS | MT_QP_WRITES | MT_QP_ATOMICS)

static struct command *draft(u16 opcode, u32 modifier)
{
	assert(driver.logged < ARRAY_SIZE(driver.log));
	driver.log[driver.logged] = (struct command){ opcode, 0, modifier, INBOX, OUTBOX };
	return &driver.log[driver.logged];
}

static void put(u32 offset, u32 value)
{
	put_unaligned_be32(value, driver.log[driver.logged].inbox + offset);
}

static void issue(void)
{
	enum mt_status status = driver_execute(&driver.log[driver.logged++]);

	assert(status == MT_OK);
}

static void map(u16 opcode, u32 icm, u32 address_and_size)
{
	draft(opcode, 1);
	put(4, icm);
	put(12, address_and_size);
	issue();
}

static void start_firmware(void)
{
	if (!driver.memfree) {
		draft(MT_SYS_EN, 0);
		issue();
		return;
	}
	map(MT_MAP_FA, 0, ICM | LOG_ICM_PAGES);
	draft(MT_RUN_FW, 0);
	issue();
	draft(MT_SET_ICM_SIZE, 0)->in = MEMORY_END;
	issue();
	map(MT_MAP_ICM, ICM_START, ICM | LOG_ICM_PAGES);
	map(MT_MAP_ICM, RECORD_PAGES + UAR * MT_PAGE_BYTES, RECORDS);
}

static void lay_out_tables(void)
{
	u8 *layout = draft(MT_INIT_HCA, 0)->inbox;

	put(MT_LAYOUT_QP_BASE + 4, 11);
	put(MT_LAYOUT_CQ_BASE + 4, 0x80000 | 8);
	put(MT_LAYOUT_SRQ_BASE + 4, 0x84000 | 5);
	put(MT_LAYOUT_EQ_BASE + 4, 0x85000 | 5);
	put(MT_LAYOUT_MPT_BASE + 4, 0x86000);
	put(MT_LAYOUT_GROUP_BASE + 4, 0x88000);
	put(MT_LAYOUT_RECORD_BASE + 4, RECORD_PAGES);
	layout[MT_LAYOUT_LOG_MPTS] = 6;
	layout[MT_LAYOUT_LOG_GROUPS] = 1;
	put_unaligned_be16(6, layout + MT_LAYOUT_LOG_GROUP_BYTES);
	put_unaligned_be16(1, layout + MT_LAYOUT_GROUP_BUCKETS);
	issue();
}

static void add_region(u32 index, u32 flags, u32 length)
{
	draft(MT_SW2HW_MPT, index);
	put(MT_MPT_FLAGS, MT_MPT_REGION | MT_MPT_LOCAL_WRITE | flags);
	put(MT_MPT_KEY, index);
	put(MT_MPT_PD, PD);
	put(MT_MPT_LENGTH + 4, length);
	put(MT_MPT_MTT + 4, TRANSLATIONS);
	issue();
}

static void add_regions(void)
{
	u32 page;

	draft(MT_WRITE_MTT, DATA_PAGES);
	put(4, TRANSLATIONS);
	for (page = 0; page < DATA_PAGES; page++)
		put(20 + 8 * page, (DATA + page * MT_PAGE_BYTES) | MT_MTT_PRESENT);
	issue();
	add_region(BUS_REGION, MT_MPT_PHYSICAL, ~0U);
	add_region(DATA_REGION, MT_MPT_REMOTE_READ | MT_MPT_REMOTE_WRITE | MT_MPT_ATOMIC,
		   DATA_PAGES * MT_PAGE_BYTES);
}

static void draft_ring(u16 opcode, u32 number, u32 start)
{
	memset(at(start), MT_OWNED_BY_CARD, MT_PAGE_BYTES);
	draft(opcode, number);
	put(MT_RING_START + 4, start);
	put(MT_RING_LOG_SIZE_UAR, __builtin_ctz(RING_ENTRIES) << 24 | UAR);
	put(MT_RING_LKEY, key_of(BUS_REGION));
}

static void add_rings(void)
{
	draft_ring(MT_SW2HW_EQ, EQN, EQ_RING);
	put(MT_RING_FLAGS, MT_EQ_ARMED);
	put(driver.memfree ? MT_EQ_MEMFREE_PD : MT_EQ_TAVOR_PD, PD);
	issue();
	draft(MT_MAP_EQ, EQN)->in = ~BIT(MT_EVENT_PORT_CHANGE);
	issue();

	draft_ring(MT_SW2HW_CQ, CQN, CQ_RING);
	put(MT_CQ_EQ, EQN);
	put(MT_CQ_PD, PD);
	put(MT_CQ_CONSUMER_RECORD, CQ_RECORD);
	issue();
}

/* Its WQEs lie from address zero, so they share the region of the data. */
static void add_srq(void)
{
	draft(MT_SW2HW_SRQ, SRQN);
	if (driver.memfree) {
		put(MT_SRQ_MEMFREE_LOG_SIZE, __builtin_ctz(QUEUE_DEPTH) << 24);
		put(MT_SRQ_MEMFREE_LKEY, key_of(DATA_REGION));
		put(MT_SRQ_MEMFREE_RECORD, RC_WITH_SRQ);
		put(MT_SRQ_MEMFREE_STRIDE_UAR, 2 << 29 | UAR);
		put(MT_SRQ_MEMFREE_PD, PD);
	} else {
		put(MT_SRQ_TAVOR_STRIDE, RECEIVE_STRIDE / MT_UNIT_BYTES);
		put(MT_SRQ_TAVOR_PD, PD);
		put(MT_SRQ_TAVOR_LKEY, key_of(DATA_REGION));
		put(MT_SRQ_TAVOR_UAR, UAR);
	}
	issue();
}

static void move_qp(enum qp qp, u16 opcode)
{
	static const u8 services[QPS] = { MT_SERVICE_MLX, MT_SERVICE_MLX, MT_SERVICE_RC,
					  MT_SERVICE_UC,  MT_SERVICE_UD,  MT_SERVICE_RC };
	u8 *context = draft(opcode, FIRST_QPN + qp)->inbox;

	put(MT_QP_STATE_SERVICE, services[qp] << 16);
	context[MT_QP_MTU] = MTU_256;
	context[MT_QP_RQ_SHAPE] = __builtin_ctz(QUEUE_DEPTH) << 3 | 2;
	context[MT_QP_SQ_SHAPE] = __builtin_ctz(QUEUE_DEPTH) << 3 | 5;
	put(MT_QP_UAR, UAR);
	put(MT_QP_REMOTE_QPN, FIRST_QPN + qp);
	context[MT_QP_PATH + MT_PATH_PORT] = 1;
	context[MT_QP_PATH + MT_PATH_TIMEOUT] = ACK_TIMEOUT;
	put_unaligned_be16(LID, context + MT_QP_PATH + MT_PATH_DLID);
	put(MT_QP_PD, PD);
	put(MT_QP_WQE_LKEY, key_of(BUS_REGION));
	put(MT_QP_REQUESTER, EVERY_OPERATION | MT_QP_SIGNAL_ALL);
	put(MT_QP_RESPONDER, EVERY_OPERATION);
	put(MT_QP_SEND_CQ, CQN);
	put(MT_QP_RECEIVE_CQ, CQN);
	put(MT_QP_RQ_START, QUEUES + qp * MT_PAGE_BYTES);
	put(MT_QP_SQ_START, QUEUES + qp * MT_PAGE_BYTES + MT_PAGE_BYTES / 2);
	put(MT_QP_RQ_RECORD, qp);
	put(MT_QP_SRQ, qp == RC_WITH_SRQ ? MT_QP_HAS_SRQ | SRQN : 0);
	issue();
}

static void add_qps(void)
{
	enum qp qp;

	for (qp = QP0; qp < QPS; qp++) {
		if (qp <= QP1) {
			draft(MT_CONF_SPECIAL_QP, FIRST_QPN + qp)->variant = qp;
			issue();
		}
		move_qp(qp, MT_RST2INIT);
		move_qp(qp, MT_INIT2RTR);
		move_qp(qp, MT_RTR2RTS);
	}
	/* The group whose GID is zero */
	draft(MT_WRITE_MGM, 0);
	put(32, BIT(31) | (FIRST_QPN + UD));
	issue();
}

static void set_port_state(enum shca_port_state state)
{
	u8 *mad = draft(MT_MAD_IFC, 1)->inbox;

	put(0, 1 << 24 | SHCA_CLASS_SUBNET << 16 | 1 << 8 | SHCA_METHOD_SET);
	put_unaligned_be16(SHCA_ATTR_PORT_INFO, mad + SHCA_MAD_ATTRIBUTE);
	put_unaligned_be16(LID, mad + SHCA_MAD_DATA + SHCA_PI_LID);
	mad[SHCA_MAD_DATA + SHCA_PI_SPEEDS_STATE] = state;
	issue();
	assert(shca_port_state(at(OUTBOX) + SHCA_MAD_DATA) == state);
}

void driver_open(void)
{
	start_firmware();
	lay_out_tables();
	add_regions();
	add_rings();
	add_srq();
	add_qps();
	draft(MT_INIT_IB, 1);
	issue();
	driver_run(2000 * MS);
	set_port_state(SHCA_PORT_ARMED);
	set_port_state(SHCA_PORT_ACTIVE);
}
