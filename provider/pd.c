// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Protection, parent and thread domains. The kernel knows only the first. It also makes all the
 * rings, so a parent domain's allocator has nothing to allocate.
 */
#include "provider/pd.h"

#include <stdatomic.h>

struct shca_td {
	struct ibv_td ibtd;
	atomic_uint parents;
};

struct shca_pd {
	struct ibv_pd ibpd;
	atomic_uint parents;
	/* In a parent domain */
	struct shca_pd *protection;
	struct shca_td *thread;
};

static struct shca_pd *to_shca_pd(struct ibv_pd *ibpd)
{
	return container_of(ibpd, struct shca_pd, ibpd);
}

static struct shca_td *to_shca_td(struct ibv_td *ibtd)
{
	return container_of(ibtd, struct shca_td, ibtd);
}

bool shca_pd_has_one_thread(struct ibv_pd *pd)
{
	return pd && to_shca_pd(pd)->thread;
}

static struct ibv_pd *shca_alloc_pd(struct ibv_context *context)
{
	struct shca_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd_resp answer;
	struct ibv_alloc_pd command;
	int err;

	if (!pd)
		return NULL;
	err = ibv_cmd_alloc_pd(context, &pd->ibpd, &command, sizeof(command), &answer,
			       sizeof(answer));
	return err ? shca_fail(pd, err) : &pd->ibpd;
}

static struct ibv_pd *shca_import_pd(struct ibv_context *context, uint32_t handle)
{
	struct shca_pd *pd = calloc(1, sizeof(*pd));

	if (!pd)
		return NULL;
	pd->ibpd = (struct ibv_pd){ .context = context, .handle = handle };
	return &pd->ibpd;
}

static void shca_unimport_pd(struct ibv_pd *ibpd)
{
	free(to_shca_pd(ibpd));
}

static struct ibv_pd *shca_alloc_parent_domain(struct ibv_context *context __attribute__((unused)),
					       struct ibv_parent_domain_init_attr *attr)
{
	struct shca_pd *parent;

	if (!attr->pd ||
	    !check_comp_mask(attr->comp_mask, IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS |
						      IBV_PARENT_DOMAIN_INIT_ATTR_PD_CONTEXT))
		return shca_fail(NULL, EINVAL);
	parent = calloc(1, sizeof(*parent));
	if (!parent)
		return NULL;
	ibv_initialize_parent_domain(&parent->ibpd, attr->pd);
	parent->protection = to_shca_pd(attr->pd);
	parent->protection->parents++;
	if (attr->td) {
		parent->thread = to_shca_td(attr->td);
		parent->thread->parents++;
	}
	return &parent->ibpd;
}

static int shca_dealloc_pd(struct ibv_pd *ibpd)
{
	struct shca_pd *pd = to_shca_pd(ibpd);

	if (pd->parents)
		return EBUSY;
	if (!pd->protection)
		return shca_free_unless(ibv_cmd_dealloc_pd(ibpd), pd);
	pd->protection->parents--;
	if (pd->thread)
		pd->thread->parents--;
	free(pd);
	return 0;
}

static struct ibv_td *shca_alloc_td(struct ibv_context *context, struct ibv_td_init_attr *init)
{
	struct shca_td *td;

	if (init->comp_mask)
		return shca_fail(NULL, EINVAL);
	td = calloc(1, sizeof(*td));
	if (!td)
		return NULL;
	td->ibtd.context = context;
	return &td->ibtd;
}

static int shca_dealloc_td(struct ibv_td *ibtd)
{
	struct shca_td *td = to_shca_td(ibtd);

	return shca_free_unless(td->parents ? EBUSY : 0, td);
}

const struct verbs_context_ops shca_pd_ops = {
	.alloc_pd = shca_alloc_pd,
	.import_pd = shca_import_pd,
	.unimport_pd = shca_unimport_pd,
	.alloc_parent_domain = shca_alloc_parent_domain,
	.dealloc_pd = shca_dealloc_pd,
	.alloc_td = shca_alloc_td,
	.dealloc_td = shca_dealloc_td,
};
