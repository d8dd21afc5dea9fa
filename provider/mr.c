// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions and windows. */
#include "provider/provider.h"

static struct ibv_mr *shca_reg_mr(struct ibv_pd *pd, void *start, size_t length, uint64_t iova,
				  int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr_resp answer;
	struct ibv_reg_mr command;
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_mr(pd, start, length, iova, access, mr, &command, sizeof(command),
			     &answer, sizeof(answer));
	return err ? shca_fail(mr, err) : &mr->ibv_mr;
}

/* rdma-core 44 lacks the last parameter, and does not mind it. */
static struct ibv_mr *shca_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length,
					 uint64_t iova, int fd, int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_dmabuf_mr(pd, offset, length, iova, fd, access, mr, NULL);
	return err ? shca_fail(mr, err) : &mr->ibv_mr;
}

static struct ibv_mr *shca_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_query_mr(pd, mr, handle);
	return err ? shca_fail(mr, err) : &mr->ibv_mr;
}

static void shca_unimport_mr(struct ibv_mr *mr)
{
	free(verbs_get_mr(mr));
}

static int shca_rereg_mr(struct verbs_mr *mr, int flags, struct ibv_pd *pd, void *start,
			 size_t length, int access)
{
	struct ib_uverbs_rereg_mr_resp answer;
	struct ibv_rereg_mr command;

	return ibv_cmd_rereg_mr(mr, flags, start, length, (uintptr_t)start, access, pd, &command,
				sizeof(command), &answer, sizeof(answer));
}

static int shca_dereg_mr(struct verbs_mr *mr)
{
	return shca_free_unless(ibv_cmd_dereg_mr(mr), mr);
}

static struct ibv_mw *shca_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ibv_mw *mw = calloc(1, sizeof(*mw));
	struct ib_uverbs_alloc_mw_resp answer;
	struct ibv_alloc_mw command;
	int err;

	if (!mw)
		return NULL;
	err = ibv_cmd_alloc_mw(pd, type, mw, &command, sizeof(command), &answer, sizeof(answer));
	return err ? shca_fail(mw, err) : mw;
}

/* A window of type 1 is bound by a work request too, but its next key is ours to choose. */
static int shca_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct ibv_send_wr *bad_wr, wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	int err = ibv_post_send(qp, &wr, &bad_wr);

	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}

static int shca_dealloc_mw(struct ibv_mw *mw)
{
	return shca_free_unless(ibv_cmd_dealloc_mw(mw), mw);
}

const struct verbs_context_ops shca_mr_ops = {
	.reg_mr = shca_reg_mr,
	.reg_dmabuf_mr = shca_reg_dmabuf_mr,
	.import_mr = shca_import_mr,
	.unimport_mr = shca_unimport_mr,
	.advise_mr = ibv_cmd_advise_mr,
	.rereg_mr = shca_rereg_mr,
	.dereg_mr = shca_dereg_mr,
	.alloc_mw = shca_alloc_mw,
	.bind_mw = shca_bind_mw,
	.dealloc_mw = shca_dealloc_mw,
};
