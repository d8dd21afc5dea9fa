// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion queues, and both ways to poll them. */
#include "provider/cq.h"

#include "provider/doorbell.h"
#include "provider/pd.h"
#include "provider/ring.h"

DECLARE_DRV_CMD(shca_create_cq, IB_USER_VERBS_EX_CMD_CREATE_CQ, empty, rxe_create_cq_resp);
DECLARE_DRV_CMD(shca_resize_cq, IB_USER_VERBS_CMD_RESIZE_CQ, empty, rxe_resize_cq_resp);

#define WC_WORDS (sizeof(struct ibv_wc) / sizeof(shca_word))
#define TIMESTAMPS \
	(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

struct entry {
	struct ibv_wc wc;
	struct shca_timestamps times;
};

/* An entry is copied as it stands. */
static_assert(sizeof(struct ibv_wc) == sizeof(struct ib_uverbs_wc) &&
		      offsetof(struct ibv_wc, dlid_path_bits) ==
			      offsetof(struct ib_uverbs_wc, dlid_path_bits),
	      "completions differ");

struct shca_cq {
	struct verbs_cq vcq;
	struct shca_ring ring;
	/* A copy, so that work posted in answer to a completion finds its slot free. */
	struct ibv_wc current;
	struct shca_timestamps times;
};

static struct shca_cq *to_shca_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct shca_cq, vcq.cq);
}

static struct shca_cq *from_extended(struct ibv_cq_ex *extended)
{
	return container_of(extended, struct shca_cq, vcq.cq_ex);
}

/* Returns the number of completions, or a negative error. */
static inline int take(struct shca_ring *ring, uint32_t wanted, struct ibv_wc *wc)
{
	uint32_t count = shca_ring_filled(ring, wanted);

	if (!count)
		return -ring->error;
	for (uint32_t i = 0; i < count; i++) {
		shca_copy_words(&wc[i], shca_ring_slot(ring), WC_WORDS);
		shca_ring_advance(ring);
	}
	shca_ring_give_back(ring);
	return (int)count;
}

static int shca_poll_cq(struct ibv_cq *ibcq, int entries, struct ibv_wc *wc)
{
	struct shca_ring *ring = &to_shca_cq(ibcq)->ring;
	int count;

	shca_lock(&ring->lock);
	count = take(ring, entries > 0 ? entries : 0, wc);
	shca_unlock(&ring->lock);
	return count;
}

/* The device may be adding entries, so those that stay move towards its end. */
void shca_cq_forget(struct ibv_cq *ibcq, uint32_t qpn)
{
	struct shca_ring *ring = &to_shca_cq(ibcq)->ring;
	uint32_t from, to;

	shca_lock(&ring->lock);
	from = ring->index + shca_ring_filled(ring, UINT32_MAX);
	to = from;
	while (from != ring->index) {
		const struct ibv_wc *wc = shca_ring_slot_at(ring, --from);

		if (wc->qp_num != qpn && --to != from)
			shca_copy_words(shca_ring_slot_at(ring, to), wc,
					sizeof(struct entry) / sizeof(shca_word));
	}
	ring->available -= to - ring->index;
	ring->index = to;
	shca_ring_give_back(ring);
	shca_unlock(&ring->lock);
}

static inline int shca_next_poll(struct ibv_cq_ex *extended)
{
	struct shca_cq *cq = from_extended(extended);
	int count;

	if (shca_ring_filled(&cq->ring, 1))
		cq->times = ((const struct entry *)shca_ring_slot(&cq->ring))->times;
	/* An entry that has come only since then is left for the next poll, with its times. */
	count = take(&cq->ring, !!cq->ring.available, &cq->current);
	if (count <= 0)
		return count ? -count : ENOENT;
	extended->wr_id = cq->current.wr_id;
	extended->status = cq->current.status;
	return 0;
}

static void shca_end_poll(struct ibv_cq_ex *extended)
{
	shca_unlock(&from_extended(extended)->ring.lock);
}

static int shca_start_poll(struct ibv_cq_ex *extended, struct ibv_poll_cq_attr *attr)
{
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;
	shca_lock(&from_extended(extended)->ring.lock);
	err = shca_next_poll(extended);
	if (err)
		shca_end_poll(extended);
	return err;
}

#define DEFINE_READER(type, field)                             \
	static type read_##field(struct ibv_cq_ex *extended)   \
	{                                                      \
		return from_extended(extended)->current.field; \
	}

DEFINE_READER(enum ibv_wc_opcode, opcode)
DEFINE_READER(uint32_t, vendor_err)
DEFINE_READER(uint32_t, byte_len)
DEFINE_READER(__be32, imm_data)
DEFINE_READER(uint32_t, qp_num)
DEFINE_READER(uint32_t, src_qp)
DEFINE_READER(unsigned int, wc_flags)
DEFINE_READER(uint32_t, slid)
DEFINE_READER(uint8_t, sl)
DEFINE_READER(uint8_t, dlid_path_bits)

static uint64_t read_completion_ts(struct ibv_cq_ex *extended)
{
	return from_extended(extended)->times.clock;
}

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *extended)
{
	return from_extended(extended)->times.wallclock;
}

static void set_poll_verbs(struct ibv_cq_ex *extended)
{
	extended->start_poll = shca_start_poll;
	extended->next_poll = shca_next_poll;
	extended->end_poll = shca_end_poll;
	extended->read_opcode = read_opcode;
	extended->read_vendor_err = read_vendor_err;
	extended->read_byte_len = read_byte_len;
	extended->read_imm_data = read_imm_data;
	extended->read_qp_num = read_qp_num;
	extended->read_src_qp = read_src_qp;
	extended->read_wc_flags = read_wc_flags;
	extended->read_completion_ts = read_completion_ts;
	extended->read_completion_wallclock_ns = read_completion_wallclock_ns;
	extended->read_slid = read_slid;
	extended->read_sl = read_sl;
	extended->read_dlid_path_bits = read_dlid_path_bits;
}

static struct ibv_cq_ex *shca_create_cq_ex(struct ibv_context *context,
					   struct ibv_cq_init_attr_ex *init)
{
	uint32_t flags = init->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? init->flags : 0;
	struct shca_create_cq_resp answer = {};
	struct shca_create_cq command = {};
	struct shca_cq *cq;
	int err;

	if (!check_comp_mask(init->comp_mask,
			     IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD) ||
	    !check_comp_mask(flags, IBV_CREATE_CQ_ATTR_SINGLE_THREADED) ||
	    !check_comp_mask(init->wc_flags, IBV_WC_STANDARD_FLAGS | TIMESTAMPS))
		return shca_fail(NULL, EOPNOTSUPP);
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;
	err = ibv_cmd_create_cq_ex(context, init, &cq->vcq, &command.ibv_cmd, sizeof(command),
				   &answer.ibv_resp, sizeof(answer), 0);
	if (err)
		return shca_fail(cq, err);
	err = shca_ring_map(&cq->ring, context, &answer.mi);
	if (err) {
		ibv_cmd_destroy_cq(&cq->vcq.cq);
		return shca_fail(cq, err);
	}
	cq->ring.lock.one_thread = (flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED) ||
				   ((init->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) &&
				    shca_pd_has_one_thread(init->parent_domain));
	set_poll_verbs(&cq->vcq.cq_ex);
	return &cq->vcq.cq_ex;
}

static struct ibv_cq *shca_create_cq(struct ibv_context *context, int entries,
				     struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex init = { .cqe = entries,
					    .channel = channel,
					    .comp_vector = vector };

	return ibv_cq_ex_to_cq(shca_create_cq_ex(context, &init));
}

/* The device moves what has not been polled to the start of a new ring. */
static int shca_resize_cq(struct ibv_cq *ibcq, int entries)
{
	struct shca_ring *ring = &to_shca_cq(ibcq)->ring;
	struct shca_resize_cq_resp answer = {};
	struct shca_resize_cq command = {};
	int err;

	shca_lock(&ring->lock);
	err = ibv_cmd_resize_cq(ibcq, entries, &command.ibv_cmd, sizeof(command), &answer.ibv_resp,
				sizeof(answer));
	if (!err)
		err = shca_ring_map(ring, ibcq->context, &answer.mi);
	shca_unlock(&ring->lock);
	return err;
}

static int shca_destroy_cq(struct ibv_cq *ibcq)
{
	struct shca_cq *cq = to_shca_cq(ibcq);
	int err = ibv_cmd_destroy_cq(ibcq);

	if (!err)
		shca_ring_unmap(&cq->ring);
	return shca_free_unless(err, cq);
}

const struct verbs_context_ops shca_cq_ops = {
	.create_cq = shca_create_cq,
	.create_cq_ex = shca_create_cq_ex,
	.resize_cq = shca_resize_cq,
	.destroy_cq = shca_destroy_cq,
	.poll_cq = shca_poll_cq,
	.req_notify_cq = shca_doorbell_arm,
};
