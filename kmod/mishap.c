// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/mishap.h"

#include "kmod/qp.h"

/* No reset follows, and only that would bring the datagram QPs of MADs and IPoIB back. */
static void strike_qps(struct shca_dev *dev, enum shca_qp_flag event)
{
	struct shca_kqp *qp;
	unsigned long qpn;

	down_write(&dev->qps_rwsem);
	xa_for_each(&dev->qps, qpn, qp)
		if (qp->hca.service != SHCA_UD || qp->sq->context)
			shca_qp_kick(qp, event);
	up_write(&dev->qps_rwsem);
}

static void set_port(struct shca_dev *dev, bool down)
{
	if (dev->mishaps.port_down == down)
		return;
	WRITE_ONCE(dev->mishaps.port_down, down);
	dev->link->set_live(dev, !down);
}

static void bring_about(struct work_struct *work)
{
	struct shca_dev *dev = container_of(work, struct shca_dev, mishaps.work.work);
	struct shca_mishaps *mishaps = &dev->mishaps;
	bool fatal, down;

	spin_lock_bh(&mishaps->lock);
	fatal = mishaps->fatal;
	down = mishaps->flap || (mishaps->port_down && time_is_after_jiffies(mishaps->up_at));
	mishaps->fatal = false;
	mishaps->flap = false;
	if (down && mishaps->enabled)
		queue_delayed_work(system_dfl_wq, &mishaps->work,
				   max_t(long, mishaps->up_at - jiffies, 0));
	spin_unlock_bh(&mishaps->lock);

	if (fatal) {
		shca_port_event(dev, IB_EVENT_DEVICE_FATAL);
		strike_qps(dev, SHCA_QP_FORCED_ERROR);
	}
	set_port(dev, down);
}

/* Needs the lock. */
static void wake(struct shca_mishaps *mishaps)
{
	if (mishaps->enabled)
		mod_delayed_work(system_dfl_wq, &mishaps->work, 0);
}

static void strike_qp(struct shca_dev *dev, u32 qpn, enum shca_qp_flag event)
{
	struct shca_kqp *qp;

	if (qpn == SHCA_EVERY_QP) {
		strike_qps(dev, event);
		return;
	}
	rcu_read_lock();
	qp = xa_load(&dev->qps, qpn);
	if (qp)
		shca_qp_kick(qp, event);
	rcu_read_unlock();
}

void shca_mishaps_strike(struct shca_dev *dev, const struct shca_fate *fate, u32 qpn)
{
	struct shca_mishaps *mishaps = &dev->mishaps;

	if (fate->actions & BIT(SHCA_FAULT_FAIL_QP))
		strike_qp(dev, qpn, SHCA_QP_FORCED_ERROR);
	if (fate->actions & BIT(SHCA_FAULT_OVERFLOW_CQ))
		strike_qp(dev, qpn, SHCA_QP_FORCED_OVERFLOW);
	if (!(fate->actions & (BIT(SHCA_FAULT_FLAP_PORT) | BIT(SHCA_FAULT_FAIL_DEVICE))))
		return;

	spin_lock_bh(&mishaps->lock);
	if (fate->actions & BIT(SHCA_FAULT_FAIL_DEVICE))
		mishaps->fatal = true;
	if (fate->actions & BIT(SHCA_FAULT_FLAP_PORT)) {
		mishaps->flap = true;
		mishaps->up_at = jiffies + msecs_to_jiffies(fate->flap_ms);
	}
	wake(mishaps);
	spin_unlock_bh(&mishaps->lock);
}

void shca_mishaps_end(struct shca_dev *dev)
{
	spin_lock_bh(&dev->mishaps.lock);
	dev->mishaps.up_at = jiffies;
	wake(&dev->mishaps);
	spin_unlock_bh(&dev->mishaps.lock);
}

void shca_mishaps_enable(struct shca_dev *dev, bool enabled)
{
	struct shca_mishaps *mishaps = &dev->mishaps;

	spin_lock_bh(&mishaps->lock);
	mishaps->enabled = enabled;
	mishaps->fatal = false;
	mishaps->flap = false;
	spin_unlock_bh(&mishaps->lock);
	if (enabled)
		return;
	cancel_delayed_work_sync(&mishaps->work);
	WRITE_ONCE(mishaps->port_down, false);
}

void shca_mishaps_setup(struct shca_dev *dev)
{
	spin_lock_init(&dev->mishaps.lock);
	INIT_DELAYED_WORK(&dev->mishaps.work, bring_about);
}
