// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/report.h"

#include "kmod/qp.h"

#define CREATE_TRACE_POINTS
#include "kmod/trace.h"

static void record(struct shca_dev *dev, const struct shca_report *report, u32 packets)
{
	u64 now = ktime_get_real_ns();
	unsigned long flags;

	this_cpu_add(dev->net.counters[report->cause], packets);
	trace_softhca_error(dev, report);
	spin_lock_irqsave(&dev->journal_lock, flags);
	shca_journal_add(&dev->journal, report, now);
	spin_unlock_irqrestore(&dev->journal_lock, flags);
}

void shca_drop(struct shca_netport *port, enum shca_counter cause, u32 packets, u64 found,
	       u64 wanted)
{
	const struct shca_report report = { .cause = cause, .found = found, .wanted = wanted };

	record(shca_netport_dev(port), &report, packets);
}

void shca_host_count(struct shca_port *port, enum shca_counter counter)
{
	shca_count(&shca_port_dev(port)->net, counter, 1);
}

void shca_host_report(struct shca_qp *hca, const struct shca_report *report)
{
	struct shca_kqp *qp = shca_hca_kqp(hca);

	if (report->cause != SHCA_FLUSHED)
		qp->last_cause = report->cause;
	record(qp->dev, report, 1);
}

/* Newest first, and as many as fit. */
static ssize_t errors_show(struct device *device, struct device_attribute *attr, char *page)
{
	struct shca_dev *dev = to_shca_dev(rdma_device_to_ibdev(device));
	struct shca_journal *journal = kmalloc(sizeof(*journal), GFP_KERNEL);
	char sentence[SHCA_SENTENCE_BYTES];
	int length = 0;
	u32 age;

	if (!journal)
		return -ENOMEM;
	spin_lock_irq(&dev->journal_lock);
	*journal = dev->journal;
	spin_unlock_irq(&dev->journal_lock);

	for (age = 0; age < journal->count; age++) {
		const struct shca_journal_entry *entry = shca_journal_at(journal, age);
		struct timespec64 time = ns_to_timespec64(entry->time);
		int line;

		shca_report_explain(&entry->report, sentence);
		line = sysfs_emit_at(page, length, "%lld.%06ld %llu %s %s\n", time.tv_sec,
				     time.tv_nsec / NSEC_PER_USEC, entry->count,
				     shca_counter_name(entry->report.cause), sentence);
		if (page[length + line - 1] != '\n' || length + line == PAGE_SIZE - 1)
			break;
		length += line;
	}
	kfree(journal);
	return length;
}

static ssize_t errors_store(struct device *device, struct device_attribute *attr, const char *text,
			    size_t size)
{
	struct shca_dev *dev = to_shca_dev(rdma_device_to_ibdev(device));

	if (!sysfs_streq(text, "clear"))
		return -EINVAL;
	spin_lock_irq(&dev->journal_lock);
	dev->journal.count = 0;
	spin_unlock_irq(&dev->journal_lock);
	return size;
}

/* The sentences have every process's keys and addresses in them. */
struct device_attribute shca_errors_attr = __ATTR_RW_MODE(errors, 0600);
