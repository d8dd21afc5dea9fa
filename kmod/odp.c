// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The engine cannot wait for a page. It is told that the page is absent, a worker faults it in,
 * and the QP gets another turn. Order of death: the key dies, so no fault begins; those under way
 * end; the mirror goes.
 */
#include "kmod/odp.h"

#include <linux/wait_bit.h>

#include "kmod/mirror.h"
#include "kmod/qp.h"

struct workqueue_struct *shca_paging_queue;

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

/* A fault that carries on from the last one brings in this many times as much. */
#define AHEAD_GROWTH 8

struct shca_odp {
	struct shca_mirror mirror;
	struct shca_dev *dev;
	unsigned long start;
	atomic_t jobs;
	bool dying;
};

/* A QP's fault, or a prefetch */
struct job {
	struct work_struct work;
	struct shca_odp *odp;
	u32 qpn;
	unsigned long page;
	unsigned long count;
	bool write;
	bool present_only;
};

void shca_odp_advertise(struct ib_device_attr *attr)
{
	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT;
	attr->odp_caps.per_transport_caps.rc_odp_caps = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV |
							IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ |
							IB_ODP_SUPPORT_ATOMIC |
							IB_ODP_SUPPORT_SRQ_RECV;
	/* An unreliable message that arrives for an absent page is lost. */
	attr->odp_caps.per_transport_caps.uc_odp_caps = IB_ODP_SUPPORT_SEND;
	attr->odp_caps.per_transport_caps.ud_odp_caps = IB_ODP_SUPPORT_SEND;
}

int shca_odp_create(struct shca_dev *dev, struct shca_mr *mr, u64 start)
{
	struct shca_odp *odp = kzalloc(sizeof(*odp), GFP_KERNEL_ACCOUNT);
	int err;

	if (!odp)
		return -ENOMEM;
	odp->dev = dev;
	odp->start = start;
	err = shca_mirror_init(&odp->mirror, start, mr->entry.key.length, &mr->entry.lock);
	if (err)
		kfree(odp);
	else
		mr->odp = odp;
	return err;
}

void shca_odp_destroy(struct shca_odp *odp)
{
	if (!odp)
		return;
	WRITE_ONCE(odp->dying, true);
	wait_var_event(&odp->jobs, !atomic_read_acquire(&odp->jobs));
	shca_mirror_destroy(&odp->mirror);
	kfree(odp);
}

static void end_job(struct job *job)
{
	atomic_t *jobs = &job->odp->jobs;

	kfree(job);
	if (atomic_dec_and_test(jobs))
		wake_up_var(jobs);
}

/* The region's key is held, and valid. */
static void begin_job(struct job *job, work_func_t function)
{
	INIT_WORK(&job->work, function);
	atomic_inc(&job->odp->jobs);
}

static void fault(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);
	struct shca_mirror *mirror = &job->odp->mirror;
	long err = shca_mirror_fill(mirror, job->page, job->count, job->write);
	struct shca_kqp *qp;

	/* The pages ahead were only a guess. */
	if (err < 0 && job->count > 1)
		err = shca_mirror_fill(mirror, job->page, 1, job->write);

	rcu_read_lock();
	qp = xa_load(&job->odp->dev->qps, job->qpn);
	if (qp) {
		WRITE_ONCE(qp->paging.failed, err < 0 && err != -EBUSY);
		/* Pairs with shca_odp_map(). */
		smp_store_release(&qp->paging.busy, false);
		shca_qp_kick(qp, SHCA_QP_WORK);
	}
	rcu_read_unlock();
	end_job(job);
}

static void start_fault(struct shca_kqp *qp, struct shca_odp *odp, unsigned long page, bool write)
{
	struct job *job = kmalloc(sizeof(*job), GFP_ATOMIC | __GFP_NOWARN);
	struct shca_paging *paging = &qp->paging;

	if (!job) {
		shca_qp_remind(qp, SHCA_BUSY_RETRY_NS);
		return;
	}
	paging->ahead = page == paging->first + paging->ahead ?
				clamp(paging->ahead * AHEAD_GROWTH, 1, SHCA_MIRROR_BATCH) :
				1;
	paging->first = page;
	paging->busy = true;
	*job = (struct job){
		.odp = odp, .qpn = qp->hca.qpn, .page = page, .count = paging->ahead, .write = write
	};
	begin_job(job, fault);
	queue_work(shca_paging_queue, &job->work);
}

enum shca_mapping shca_odp_map(struct shca_qp *hca, struct shca_odp *odp, u64 offset, bool write,
			       u32 *size, u8 **bytes)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);
	unsigned long address = odp->start + offset;
	u8 *page = shca_mirror_find(&odp->mirror, PFN_DOWN(address), write);

	if (likely(page)) {
		*size = min_t(u32, *size, PAGE_SIZE - offset_in_page(address));
		*bytes = page + offset_in_page(address);
		return SHCA_MAPPED;
	}
	/* Pairs with fault(). */
	if (smp_load_acquire(&qp->paging.busy))
		return SHCA_ABSENT;
	if (READ_ONCE(qp->paging.failed) && qp->paging.first == PFN_DOWN(address)) {
		qp->paging.told = true;
		return SHCA_UNMAPPABLE;
	}
	start_fault(qp, odp, PFN_DOWN(address), write);
	return SHCA_ABSENT;
}

static int prefetch_now(struct job *job)
{
	long done = 0;

	while (job->count && done >= 0 && !READ_ONCE(job->odp->dying) &&
	       !fatal_signal_pending(current)) {
		done = shca_mirror_fill(&job->odp->mirror, job->page,
					job->present_only ? 0 : job->count, job->write);
		job->page += done;
		job->count -= min_t(unsigned long, done, job->count);
		cond_resched();
	}
	end_job(job);
	return min(done, 0L);
}

static void prefetch_later(struct work_struct *work)
{
	prefetch_now(container_of(work, struct job, work));
}

/* Checks the range as the engine would for the same access. */
static int aim(struct job *job, struct ib_pd *pd, const struct ib_sge *sge)
{
	struct shca_qp nobody = { .port = &to_shca_dev(pd->device)->port };
	const struct shca_claim claim = {
		.pd = pd,
		.addr = sge->addr,
		.length = sge->length,
		.key = sge->lkey,
		.access = job->write ? SHCA_ACCESS_LOCAL_WRITE : 0,
	};
	struct shca_grant grant;
	enum shca_counter cause = shca_key_open(&nobody, &claim, &grant);

	if (cause)
		return cause == SHCA_LKEY_INVALID ? -ENOENT :
		       cause == SHCA_LKEY_BOUNDS  ? -EFAULT :
						    -EPERM;
	job->odp = shca_key_mr(grant.region)->odp;
	if (job->odp) {
		unsigned long address = job->odp->start + grant.offset;

		job->page = PFN_DOWN(address);
		job->count = sge->length ? PFN_UP(offset_in_page(address) + sge->length) : 0;
		begin_job(job, prefetch_later);
	}
	shca_key_close(&grant);
	return job->odp ? 0 : -EINVAL;
}

static int shca_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
			  struct ib_sge *list, u32 count, struct uverbs_attr_bundle *attrs)
{
	int err = 0;

	if (advice > IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT)
		return -EOPNOTSUPP;
	for (; count && !err; count--, list++) {
		struct job *job = kzalloc(sizeof(*job), GFP_KERNEL_ACCOUNT);

		if (!job)
			return -ENOMEM;
		job->write = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE;
		job->present_only = advice == IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT;
		local_bh_disable();
		rcu_read_lock();
		err = aim(job, pd, list);
		rcu_read_unlock();
		local_bh_enable();

		if (err)
			kfree(job);
		else if (flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH)
			err = prefetch_now(job);
		else
			queue_work(shca_paging_queue, &job->work);
	}
	return err;
}

const struct ib_device_ops shca_odp_ops = { .advise_mr = shca_advise_mr };

#else

const struct ib_device_ops shca_odp_ops;

#endif
