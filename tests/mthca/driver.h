/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The least driver that brings a card up, with no guest. Each of its QPs talks to itself. */
#ifndef TEST_DRIVER_H
#define TEST_DRIVER_H

#include "mthca/card/card.h"
#include "mthca/card/formats.h"

#define VARIANTS 3
#define MS	 1000000ULL

/* Bus addresses. Each has a page, but for the last three. */
enum place {
	MEMORY = 0x100000,
	INBOX = MEMORY,
	OUTBOX = 0x101000,
	EQ_RING = 0x102000,
	CQ_RING = 0x103000,
	RECORDS = 0x104000,
	HEADERS = 0x105000,
	QUEUES = 0x108000, /* a page for each QP */
	DATA = 0x110000,
	ICM = 0x180000,
	MEMORY_END = 0x200000,
};

#define DATA_PAGES 4
/* Addresses in DATA_REGION, which begins with the WQEs of the SRQ */
#define SOURCE 0x0f80
#define TARGET 0x2f80
/* Addresses in the card's table memory */
#define ICM_START    0x40000 /* where ICM is mapped */
#define TRANSLATIONS 0x87000

enum number {
	UAR = 1,
	PD = 5,
	LID = 1,
	EQN = 1,
	CQN = 128,
	SRQN = 16,
	FIRST_QPN = 1024,
	BUS_REGION = 16,  /* all memory, by its bus addresses */
	DATA_REGION = 17, /* DATA, from address zero, and open to remote access */
};

enum qp {
	QP0,
	QP1,
	RC,
	UC,
	UD,
	RC_WITH_SRQ,
	QPS,
};

#define CQ_RECORD      QPS /* each QP has the record of its number */
#define RING_ENTRIES   16
#define QUEUE_DEPTH    4
#define RECEIVE_STRIDE 64

struct command {
	u16 opcode;
	u8 variant;
	u32 modifier;
	u64 in;
	u64 out;
	u8 inbox[MT_LAYOUT_BYTES];
};

/* A WQE that has yet to be posted */
struct request {
	u8 opcode;
	u8 units;
	u8 bytes[MT_MAX_WQE_BYTES];
};

extern struct driver {
	struct mt_card *card;
	bool memfree;
	u8 *memory;
	u64 now;
	u32 interrupts;
	u32 sends[QPS], receives[QPS], polled;
	/* The commands that brought the card up */
	struct command log[64];
	u32 logged;
} driver;

static inline u8 *at(u64 address)
{
	return driver.memory + (address - MEMORY);
}

static inline u32 key_of(u32 region)
{
	return driver.memfree ? region << 8 : region;
}

/* driver.c */
void driver_start(u32 variant);
void driver_stop(void);
/* Lets the card work until it has nothing to do but wait, and @ns pass. */
void driver_run(u64 ns);
void driver_write(u32 offset, u32 value);
u32 driver_read(u32 offset);
void driver_ring(u32 uar, enum mt_doorbell doorbell, u32 high, u32 low);
enum mt_status driver_execute(const struct command *command);
/* The first command with this opcode that brought the card up */
struct command driver_recall(u16 opcode);

/* setup.c */
void driver_open(void);

/* requests.c */
struct request send_request(enum qp qp, enum mt_send_opcode opcode, u32 length);
struct request receive_request(u32 length);
void post_send(enum qp qp, const struct request *request);
void post_receive(enum qp qp, const struct request *request);
bool poll_completion(u8 *cqe);

#endif
