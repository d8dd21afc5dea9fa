// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's fault rules, and their control file in sysfs. */
#include "kmod/fault.h"

/* For every device's table. Only a device that has rules takes it on the data path. */
static DEFINE_SPINLOCK(faults_lock);

struct shca_fate shca_fault_judge(struct shca_dev *dev, enum shca_fault_direction direction,
				  u32 qpn, const u8 *bytes, u32 size)
{
	struct shca_fate fate;
	unsigned long flags;

	spin_lock_irqsave(&faults_lock, flags);
	fate = shca_faults_judge(&dev->faults, direction, qpn, bytes, size);
	spin_unlock_irqrestore(&faults_lock, flags);
	return fate;
}

bool shca_fault_fails(struct ib_device *ibdev, enum shca_fault_verb verb)
{
	struct shca_dev *dev = to_shca_dev(ibdev);
	unsigned long flags;
	bool hit;

	if (!shca_faults_apply(dev))
		return false;
	spin_lock_irqsave(&faults_lock, flags);
	hit = shca_faults_fail(&dev->faults, verb);
	spin_unlock_irqrestore(&faults_lock, flags);
	return hit;
}

/*
 * The core cannot recover from a failure when it cleans up after a process or undoes another verb,
 * and it does not tell a driver why it destroys an object. But a call that asks for just that is
 * smaller than any that could be undone: a handle and, for a queue, a place for the answer.
 */
static bool is_explicit(struct ib_udata *udata, enum shca_fault_verb verb)
{
	bool queue = verb != SHCA_FAULT_DEREG_MR && verb != SHCA_FAULT_DEALLOC_PD;
	const struct uverbs_attr_bundle *call;

	if (!udata)
		return false;
	call = container_of(udata, struct uverbs_attr_bundle, driver_udata);
	return bitmap_weight(call->attr_present, UVERBS_API_ATTR_BKEY_LEN) == 1 + queue ||
	       call->ucore.inlen == (queue ? sizeof(struct ib_uverbs_destroy_qp) :
					     sizeof(struct ib_uverbs_dereg_mr));
}

bool shca_fault_fails_destroy(struct ib_device *ibdev, enum shca_fault_verb verb,
			      struct ib_udata *udata)
{
	return shca_faults_apply(to_shca_dev(ibdev)) && is_explicit(udata, verb) &&
	       shca_fault_fails(ibdev, verb);
}

static ssize_t faults_show(struct device *device, struct device_attribute *attr, char *page)
{
	const struct shca_faults *faults = &to_shca_dev(rdma_device_to_ibdev(device))->faults;
	const struct shca_fault_rule *rule;
	int length = 0;

	spin_lock_irq(&faults_lock);
	for (rule = faults->rules; rule < faults->rules + faults->count; rule++)
		length += sysfs_emit_at(page, length, "%s: matches=%llu hits=%llu\n", rule->text,
					rule->matches, rule->hits);
	spin_unlock_irq(&faults_lock);
	return length;
}

static void clear(struct shca_dev *dev)
{
	spin_lock_irq(&faults_lock);
	shca_faults_clear(&dev->faults);
	spin_unlock_irq(&faults_lock);
	shca_mishaps_end(dev);
}

static const char *add(struct shca_dev *dev, const char *text, size_t length)
{
	struct shca_fault_rule rule;
	const char *refusal = shca_fault_parse(&rule, text, length);
	bool one_qp = rule.given & BIT(SHCA_FAULT_QP);
	u32 qpn = rule.values[SHCA_FAULT_QP];

	if (refusal)
		return refusal;
	if (shca_fault_is_immediate(&rule) && one_qp && !xa_load(&dev->qps, qpn))
		return "there is no such QP";

	spin_lock_irq(&faults_lock);
	refusal = shca_faults_add(&dev->faults, &rule);
	spin_unlock_irq(&faults_lock);
	if (!refusal && shca_fault_is_immediate(&rule)) {
		const struct shca_fate fate = {
			.actions = BIT(rule.action),
			.flap_ms = rule.values[SHCA_FAULT_MS],
		};

		shca_mishaps_strike(dev, &fate, one_qp ? qpn : SHCA_EVERY_QP);
	}
	return refusal;
}

static ssize_t faults_store(struct device *device, struct device_attribute *attr, const char *text,
			    size_t size)
{
	struct ib_device *ibdev = rdma_device_to_ibdev(device);
	size_t length = size - (size && text[size - 1] == '\n');
	struct shca_dev *dev = to_shca_dev(ibdev);
	const char *refusal = NULL;

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;
	if (sysfs_streq(text, "clear"))
		clear(dev);
	else
		refusal = add(dev, text, length);
	WRITE_ONCE(dev->refusal, refusal);
	if (!refusal)
		return size;
	pr_err("%s refuses the fault rule '%*pE': %s\n", dev_name(&ibdev->dev),
	       min_t(int, length, SHCA_FAULT_TEXT_BYTES), text, refusal);
	return -EINVAL;
}

struct device_attribute shca_faults_attr = __ATTR_RW_MODE(faults, 0600);

/* A write can return only a number, and the log may be out of the writer's reach. */
static ssize_t refusal_show(struct device *device, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  READ_ONCE(to_shca_dev(rdma_device_to_ibdev(device))->refusal) ?: "");
}

struct device_attribute shca_refusal_attr = __ATTR_RO_MODE(refusal, 0400);
