/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The card's state, and what its parts call in each other. The program around it uses card.h. */
#ifndef MT_PARTS_H
#define MT_PARTS_H

#include <sys/queue.h>

#include "hca/memory/access.h"
#include "hca/subnet/node.h"
#include "hca/transport/qp.h"
#include "mthca/card/board.h"
#include "mthca/card/card.h"
#include "mthca/card/fifo.h"
#include "mthca/card/formats.h"

#define MT_MS		  1000000ULL
#define MT_PORT		  1
#define MT_MTU_2048	  4
#define MT_LOG_EQS	  5
#define MT_LOG_MAX_CQES	  16
#define MT_LOG_MAX_RING	  14 /* WQEs on a mem-free card, whose counters have 16 bits */
#define MT_LOG_MAX_CHAIN  16 /* WQEs on a Tavor */
#define MT_LOG_MAX_GROUPS 16
#define MT_DDR_BYTES	  (256U << 20)
#define MT_MAX_ICM_BYTES  (1ULL << 32)
#define MT_FIRMWARE_PAGES 64
#define MT_MEMORY_PIECES  64
#define MT_PARTIAL_FRAMES 64

enum mt_stage {
	MT_OFF = BIT(0),
	MT_RUNNING = BIT(1), /* after SYS_EN or RUN_FW */
	MT_OPEN = BIT(2),    /* after INIT_HCA */
};

/* The dispatcher has copied the mailbox in, and copies the other out if the command succeeds. */
struct mt_command {
	u16 opcode;
	u8 variant;
	u32 modifier;
	u64 in;
	u64 result;
	u8 inbox[MT_MAILBOX_BYTES];
	u8 outbox[MT_MAILBOX_BYTES];
};

typedef enum mt_status mt_handler(struct mt_card *card, struct mt_command *command);

enum mt_kind {
	MT_QPS,
	MT_SRQS,
	MT_CQS,
	MT_EQS,
	MT_MPTS,
	MT_KINDS,
};

/* Begins each object. They name each other by number, so any may go at any time. */
struct mt_object {
	u32 number;
};

struct mt_table {
	struct mt_object **slots;
	u32 size;
	u64 base;
};

struct mt_table_limits {
	u8 log_most;
	u8 log_reserved;
	u16 entry_bytes;
};

/* Memory that the card reaches through a region */
struct mt_buffer {
	u32 pd;
	u32 lkey;
};

/* An EQ's or a CQ's entries. The indices run freely. */
struct mt_ring {
	struct mt_buffer buffer;
	u64 start;
	u32 size;
	u32 uar;
	u32 producer;
	u32 consumer;
	u8 context[MT_RING_CONTEXT_BYTES];
};

/* What the WQE before it, or a doorbell, says of a WQE. That one may be reused before this is. */
struct mt_link {
	u32 address;
	u8 units;
	u8 opcode;
	bool fence;
	bool follows; /* it has no doorbell of its own */
};

struct mt_work_queue {
	struct mt_buffer buffer;
	u32 uar;
	struct mt_fifo posted; /* of links; unused by a mem-free card's receive queues */
	u32 done;	       /* requests that were retired or taken */
	u32 stride;
	/* Mem-free cards only */
	u32 start;
	u32 size;
	u32 record;
};

struct mt_qp {
	struct mt_object object;
	struct shca_qp hca;
	struct mt_work_queue sq, rq;
	u8 context[MT_QP_BYTES];
	bool send_failed;	/* the last send that completed */
	enum shca_counter doom; /* why it fails as soon as the engine has returned */

	TAILQ_ENTRY(mt_qp) ready_link, timer_link;
	bool ready;
	u64 due; /* zero without a timer */
	u32 flush_wait_ms;

	struct shca_send_wqe oldest, sending;
	struct shca_recv_wqe receiving;
};

TAILQ_HEAD(mt_qp_list, mt_qp);

struct mt_frame {
	struct shca_tunnel_header header;
	u32 missing;					 /* pieces, as a mask */
	u8 bytes[SHCA_MAX_LINK_BYTES + SHCA_MAX_PIECES]; /* with the last piece's padding */
};

struct mt_tunnel {
	struct shca_route route; /* of the draft */
	struct mt_frame draft;
	bool refused; /* the last packet found no room */
	u32 frame_id;
	struct mt_fifo loopback; /* of frames */
	struct mt_frame partial[MT_PARTIAL_FRAMES];
};

struct mt_groups {
	u64 base;
	u32 size;
	u32 entry_bytes;
	u32 buckets;
};

struct mt_card {
	struct mt_identity identity;
	u8 config[MT_CONFIG_BYTES];
	struct mt_memory {
		u64 address;
		u64 size; /* zero if unused */
		u8 *bytes;
	} memory[MT_MEMORY_PIECES];
	struct mt_tunnel tunnel;

	/* A reset zeroes all from here on. */
	enum mt_stage stage;
	u8 hcr[MT_HCR_BYTES];
	u32 cause; /* the EQs that have asserted the line */
	u32 firmware_pages;
	u8 *ddr;
	u64 *icm; /* for each page, its bus address and MT_MTT_PRESENT */
	u64 icm_pages;

	struct mt_table tables[MT_KINDS];
	struct mt_groups groups;
	u64 record_base;
	u32 records; /* for each UAR */
	u64 event_masks[1 << MT_LOG_EQS];
	u32 special_qps[2];
	struct shca_qp own_qp; /* in whose name the card itself uses regions */
	struct mt_qp_list ready, timed;
	u64 next_timer;

	bool port_open;
	u64 next_tick;
	struct shca_port port;
	struct shca_node node;
	u64 counters[SHCA_COUNTERS];
};

static inline bool mt_memfree(const struct mt_card *card)
{
	return card->identity.variant->memfree;
}

static inline bool mt_faulty(const struct mt_card *card, u8 faults)
{
	return card->config[MT_CONFIG_FAULTS] & faults;
}

static inline struct mt_card *mt_card_of(struct shca_port *port)
{
	return container_of(port, struct mt_card, port);
}

static inline struct mt_qp *mt_qp_of(struct shca_qp *hca)
{
	return container_of(hca, struct mt_qp, hca);
}

/* config.c */
void mt_config_init(struct mt_card *card);
void mt_config_write(struct mt_card *card, u64 offset, const u8 *bytes, u32 size);

/* command.c */
void mt_command_execute(struct mt_card *card);

/* firmware.c */
mt_handler mt_query_firmware, mt_query_ddr, mt_query_limits, mt_query_adapter, mt_init_hca;
void mt_close_hca(struct mt_card *card);

/* memory.c */
/* Cuts *@size to what is contiguous at a bus address. NULL if there is no memory. */
u8 *mt_bus_map(const struct mt_card *card, u64 address, u32 *size);
/* The same, if all of it is there. */
u8 *mt_bus_find(const struct mt_card *card, u64 address, u32 size);
/* Finds bytes of one page of the card's tables, in ICM or in a Tavor's own memory. */
u8 *mt_context_find(const struct mt_card *card, u64 address, u32 size);
/* Reads the counter in a doorbell record, which only mem-free cards have. */
bool mt_record_read(const struct mt_card *card, u32 uar, u32 index, u32 *counter);
void mt_memory_release(struct mt_card *card);
mt_handler mt_enable_system, mt_disable_system, mt_enable_attached_memory, mt_map_firmware,
	mt_run_firmware, mt_set_icm_size, mt_map_auxiliary, mt_unmap_auxiliary, mt_map_icm,
	mt_unmap_icm;

/* table.c */
extern const struct mt_table_limits mt_table_limits[MT_KINDS];
/* Files a copy of @object, which has its number and owns nothing yet. */
enum mt_status mt_table_add(struct mt_card *card, enum mt_kind kind, const struct mt_object *object,
			    size_t size);
void *mt_table_find(const struct mt_card *card, enum mt_kind kind, u32 number);
void mt_table_remove(struct mt_card *card, enum mt_kind kind, struct mt_object *object);
void mt_tables_release(struct mt_card *card);

/* region.c */
const void *mt_domain(u32 pd);
enum shca_counter mt_buffer_read(struct mt_card *card, const struct mt_buffer *buffer, u64 address,
				 u8 *to, u32 size);
/* The last byte arrives last. */
enum shca_counter mt_buffer_write(struct mt_card *card, const struct mt_buffer *buffer, u64 address,
				  const u8 *from, u32 size);
mt_handler mt_add_region, mt_remove_region, mt_write_translations;

/* ring.c */
bool mt_ring_init(struct mt_ring *ring, const u8 *context, u32 pd, u32 log_most);
bool mt_ring_full(const struct mt_ring *ring);
bool mt_ring_write(struct mt_card *card, struct mt_ring *ring, const u8 *entry);
void mt_ring_describe(const struct mt_ring *ring, u8 *context);

/* eq.c */
void mt_eq_post(struct mt_card *card, u32 eqn, const u8 *eqe);
/* Posts to the EQs that the event's type is mapped to. */
void mt_event_post(struct mt_card *card, const u8 *eqe);
void mt_event_raise(struct mt_card *card, enum mt_event type, u32 number);
void mt_eq_arm(struct mt_card *card, u32 mask);
void mt_eq_consumed(struct mt_card *card, u32 eqn, u32 consumer);
void mt_eq_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low);
/* Raises the interrupts that a fault has held back. */
void mt_eq_retry(struct mt_card *card);
void mt_eq_release(struct mt_card *card, struct mt_object *object);
mt_handler mt_add_eq, mt_remove_eq, mt_map_events;

/* cq.c */
/* False if the CQ is gone or has failed. */
bool mt_cq_post(struct mt_card *card, u32 cqn, const u8 *cqe, bool solicited);
void mt_cq_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low);
mt_handler mt_add_cq, mt_remove_cq, mt_resize_cq;

/* work_queue.c */
void mt_work_queue_init(struct mt_work_queue *queue, u32 pd, u32 lkey, u32 uar);
/* Queues @count WQEs from @first on, or with zero all up to the next doorbell's. */
bool mt_work_queue_post(struct mt_card *card, struct mt_work_queue *queue, struct mt_link first,
			u32 count);
/* Receives that were posted and not yet taken */
u32 mt_work_queue_waiting(const struct mt_card *card, const struct mt_work_queue *queue);
struct mt_link mt_work_queue_take(struct mt_work_queue *queue);
/* Copies a WQE into MT_MAX_WQE_BYTES at @bytes. */
enum shca_counter mt_work_queue_fetch(struct mt_card *card, const struct mt_work_queue *queue,
				      const struct mt_link *link, u8 *bytes);
struct shca_sge mt_data_entry(const u8 *unit);

/* send.c */
/* A request's id is its WQE's address, and this if its link says so. */
#define MT_ID_FOLLOWS (1ULL << 32)
u8 mt_send_opcode(u32 opcode);
void mt_send_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low);

/* receive.c */
void mt_receive_doorbell(struct mt_card *card, u32 uar, u32 high, u32 low);
void mt_srq_release(struct mt_object *object);
mt_handler mt_add_srq, mt_remove_srq, mt_query_srq, mt_arm_srq;

/* qp_context.c */
void mt_path_decode(const struct mt_card *card, const u8 *bytes, struct shca_path *path);
mt_handler mt_add_qp, mt_modify_qp, mt_query_qp, mt_remove_qp, mt_choose_special_qps;

/* schedule.c */
void mt_qp_wake(struct mt_qp *qp);
void mt_qp_doom(struct mt_qp *qp, enum shca_counter cause);
void mt_qp_release(struct mt_card *card, struct mt_object *object);
void mt_qp_deliver(struct mt_card *card, u32 qpn, const struct shca_origin *origin, const u8 *bytes,
		   u32 size);
/* Returns when to call it again. */
u64 mt_qps_run(struct mt_card *card);

/* multicast.c */
void mt_group_deliver(struct mt_card *card, const struct shca_origin *origin, const u8 *bytes,
		      u32 size);
mt_handler mt_read_group, mt_write_group, mt_hash_group;

/* port.c */
void mt_port_init(struct mt_card *card);
/* Makes the link follow the driver's wish and the faults. */
void mt_port_update(struct mt_card *card);
void mt_port_receive(struct mt_card *card, const struct shca_tunnel_header *header,
		     const u8 *bytes);
u64 mt_port_run(struct mt_card *card);
mt_handler mt_open_port, mt_close_port, mt_set_port, mt_answer_mad;

/* tunnel.c */
void mt_tunnel_init(struct mt_tunnel *tunnel, u32 seed);
/* Delivers the frames that the port has sent to itself. */
void mt_tunnel_run(struct mt_card *card);

#endif
