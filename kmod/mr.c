// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory regions. */
#include "kmod/mr.h"

#include <rdma/ib_umem.h>

#include "kmod/fault.h"
#include "kmod/odp.h"

#define ACCESS_RIGHTS                                                                   \
	(SHCA_ACCESS_LOCAL_WRITE | SHCA_ACCESS_REMOTE_WRITE | SHCA_ACCESS_REMOTE_READ | \
	 SHCA_ACCESS_REMOTE_ATOMIC | SHCA_ACCESS_BIND | SHCA_ACCESS_FLUSH_GLOBAL)
#define ACCESS_HINTS (IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

static struct shca_mr *to_shca_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct shca_mr, ibmr);
}

enum shca_mapping shca_host_key_map(struct shca_qp *qp, struct shca_key *region, u64 offset,
				    bool write, u32 *size, u8 **bytes)
{
	const struct shca_mr *mr = shca_key_mr(region);
	u64 position = offset + mr->first_offset;
	u64 page = position >> mr->page_shift;
	u32 within = position & (BIT(mr->page_shift) - 1);

	if (mr->odp)
		return shca_odp_map(qp, mr->odp, offset, write, size, bytes);
	if (mr->bytes) {
		*bytes = mr->bytes + offset;
		return SHCA_MAPPED;
	}
	*size = min_t(u32, *size, BIT(mr->page_shift) - within);
	if (!mr->pages) {
		*bytes = (u8 *)(uintptr_t)position;
		return virt_addr_valid(*bytes) ? SHCA_MAPPED : SHCA_UNMAPPABLE;
	}
	if (page >= mr->page_count)
		return SHCA_UNMAPPABLE;
	*bytes = mr->pages[page] + within;
	return SHCA_MAPPED;
}

static struct shca_mr *mr_alloc(struct ib_pd *pd, enum shca_key_type type, u32 access)
{
	struct shca_mr *mr;

	if (shca_fault_fails(pd->device, SHCA_FAULT_REG_MR))
		return NULL;
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		return NULL;
	mr->page_shift = PAGE_SHIFT;
	shca_key_setup(&mr->entry, type, pd);
	mr->entry.key.state = type == SHCA_KEY_REGION ? SHCA_KEY_VALID : SHCA_KEY_FREE;
	mr->entry.key.access = access & ACCESS_RIGHTS;
	return mr;
}

static int alloc_page_list(struct shca_mr *mr, size_t count)
{
	mr->pages = kvmalloc_array(count, sizeof(*mr->pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	mr->max_pages = count;
	return mr->pages ? 0 : -ENOMEM;
}

static void mr_free(struct shca_mr *mr)
{
	ib_umem_release(mr->umem);
	shca_odp_destroy(mr->odp);
	shca_dmabuf_release(mr);
	kvfree(mr->pages);
	kfree_rcu(mr, rcu);
}

struct ib_mr *shca_mr_publish(struct ib_pd *pd, struct shca_mr *mr, int err)
{
	err = err ?: shca_key_publish(to_shca_dev(pd->device), &mr->entry);
	if (err) {
		mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.lkey = mr->entry.key.value;
	mr->ibmr.rkey = mr->entry.key.value;
	return &mr->ibmr;
}

/* Only the kernel can ask for one, and only in its own PDs, so no user QP can name it. */
static struct ib_mr *shca_get_dma_mr(struct ib_pd *pd, int access)
{
	struct shca_mr *mr = mr_alloc(pd, SHCA_KEY_REGION, access & ~SHCA_ACCESS_BIND);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->entry.key.length = U64_MAX;
	return shca_mr_publish(pd, mr, 0);
}

static int pin(struct shca_mr *mr, struct ib_device *ibdev, u64 start, u64 length, int access)
{
	struct ib_umem *umem = ib_umem_get_va(ibdev, start, length, access);
	struct sg_page_iter iter;
	int err;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;
	mr->first_offset = ib_umem_offset(umem);
	err = alloc_page_list(mr, ib_umem_num_pages(umem));
	if (err)
		return err;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[mr->page_count++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

struct shca_mr *shca_mr_alloc_user(struct ib_pd *pd, u64 iova, u64 length, int access)
{
	struct shca_mr *mr;

	if (access & ~(ACCESS_RIGHTS | ACCESS_HINTS))
		return ERR_PTR(-EOPNOTSUPP);
	if (length && iova + length - 1 < iova)
		return ERR_PTR(-EINVAL);
	mr = mr_alloc(pd, SHCA_KEY_REGION, access);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->entry.key.iova = iova;
	mr->entry.key.length = length;
	mr->ibmr.iova = iova;
	mr->ibmr.length = length;
	return mr;
}

static struct ib_mr *shca_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				      SHCA_DMAH_PARAMETER struct ib_udata *udata)
{
	struct shca_mr *mr = shca_mr_alloc_user(pd, iova, length, access & ~IB_ACCESS_ON_DEMAND);

	if (IS_ERR(mr))
		return ERR_CAST(mr);
	return shca_mr_publish(pd, mr,
			       access & IB_ACCESS_ON_DEMAND ?
				       shca_odp_create(to_shca_dev(pd->device), mr, start) :
				       pin(mr, pd->device, start, length, access));
}

/* Gives @mr all that @other describes, and leaves @other with the old pages. */
static void take_over(struct shca_mr *mr, struct shca_mr *other)
{
	mr->entry.key.pd = other->entry.key.pd;
	mr->entry.key.access = other->entry.key.access;
	mr->entry.key.iova = other->entry.key.iova;
	mr->entry.key.length = other->entry.key.length;
	mr->page_count = other->page_count;
	mr->max_pages = other->max_pages;
	mr->first_offset = other->first_offset;
	swap(mr->pages, other->pages);
	swap(mr->umem, other->umem);
}

/* The region keeps its keys, as on ConnectX adapters. Programs count on that. */
static struct ib_mr *shca_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length,
					u64 iova, int access, struct ib_pd *pd,
					struct ib_udata *udata)
{
	struct shca_mr *new, *mr = to_shca_mr(ibmr);
	struct shca_key *key = &mr->entry.key;
	int err;

	if (!mr->umem)
		return ERR_PTR(-EOPNOTSUPP);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = key->access;
	if (!(flags & IB_MR_REREG_TRANS)) {
		start = mr->umem->address;
		length = key->length;
		iova = key->iova;
	}
	new = shca_mr_alloc_user(flags & IB_MR_REREG_PD ? pd : ibmr->pd, iova, length, access);
	if (IS_ERR(new))
		return ERR_CAST(new);

	err = pin(new, ibmr->device, start, length, access);
	write_lock_bh(&mr->entry.lock);
	if (!err && key->windows)
		err = -EBUSY;
	if (!err)
		take_over(mr, new);
	write_unlock_bh(&mr->entry.lock);
	mr_free(new);
	return ERR_PTR(err);
}

static struct ib_mr *shca_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct shca_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG || !max_pages || max_pages > SHCA_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);
	mr = mr_alloc(pd, SHCA_KEY_FAST_REGION, 0);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	return shca_mr_publish(pd, mr, alloc_page_list(mr, max_pages));
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct shca_mr *mr = to_shca_mr(ibmr);

	if (mr->page_count == mr->max_pages)
		return -ENOMEM;
	mr->pages[mr->page_count++] = (u8 *)(uintptr_t)address;
	return 0;
}

/* New pages end the old registration, whether or not its invalidation has been posted yet. */
static int shca_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int entries,
			  unsigned int *sg_offset)
{
	struct shca_mr *mr = to_shca_mr(ibmr);
	struct shca_key *key = &mr->entry.key;
	unsigned long flags;
	int mapped;

	if (key->type != SHCA_KEY_FAST_REGION || !is_power_of_2(ibmr->page_size))
		return -EINVAL;

	write_lock_irqsave(&mr->entry.lock, flags);
	mr->page_count = 0;
	mapped = ib_sg_to_pages(ibmr, sg, entries, sg_offset, add_page);
	mr->page_shift = ilog2(ibmr->page_size);
	mr->first_offset = ibmr->iova & (ibmr->page_size - 1);
	key->state = SHCA_KEY_FREE;
	write_unlock_irqrestore(&mr->entry.lock, flags);
	return mapped;
}

/* A consumer may give the mapped pages another address before it posts the registration. */
int shca_mr_prepare(struct ib_mr *ibmr)
{
	struct shca_key_entry *entry = &to_shca_mr(ibmr)->entry;
	unsigned long flags;

	if (entry->key.type != SHCA_KEY_FAST_REGION)
		return -EINVAL;
	write_lock_irqsave(&entry->lock, flags);
	entry->key.iova = ibmr->iova;
	entry->key.length = ibmr->length;
	write_unlock_irqrestore(&entry->lock, flags);
	return 0;
}

static int shca_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct shca_mr *mr = to_shca_mr(ibmr);
	struct shca_dev *dev = to_shca_dev(ibmr->device);
	int err;

	if (shca_fault_fails_destroy(ibmr->device, SHCA_FAULT_DEREG_MR, udata))
		return -EIO;
	err = shca_key_withdraw(dev, &mr->entry);
	if (!err)
		mr_free(mr);
	return err;
}

const struct ib_device_ops shca_mr_ops = {
	.get_dma_mr = shca_get_dma_mr,
	.reg_user_mr = shca_reg_user_mr,
	.rereg_user_mr = shca_rereg_user_mr,
	.alloc_mr = shca_alloc_mr,
	.map_mr_sg = shca_map_mr_sg,
	.dereg_mr = shca_dereg_mr,
};
