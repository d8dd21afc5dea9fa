// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tests of kernel verbs, for any pair of RDMA devices:
 *
 *   echo CASE DEVICE GID_INDEX DEVICE GID_INDEX >/sys/kernel/debug/softhca_test
 *   cat /sys/kernel/debug/softhca_test
 *
 * The second command prints "pass", "fail: WHY" or "skip: WHY".
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "rig.h"

struct known_device {
	struct list_head link;
	struct ib_device *device;
};

static const struct rig_case *const subjects[] = {
	posting_cases, queue_cases, registration_cases, connection_cases, rmpp_cases,
};

/* Held for a whole case, so that its devices cannot be removed under it. */
static DEFINE_MUTEX(run_lock);
/* Adding cannot wait for run_lock: the core then holds a lock that a case may need. */
static DEFINE_SPINLOCK(devices_lock);
static LIST_HEAD(known_devices);
static char last_verdict[RIG_VERDICT_SIZE + 1];

static struct ib_client client;
static struct dentry *control_file;

static int add_device(struct ib_device *device)
{
	struct known_device *known = kzalloc(sizeof(*known), GFP_KERNEL);

	if (!known)
		return -ENOMEM;
	known->device = device;
	ib_set_client_data(device, &client, known);
	spin_lock(&devices_lock);
	list_add(&known->link, &known_devices);
	spin_unlock(&devices_lock);
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	struct known_device *known = data;

	mutex_lock(&run_lock);
	spin_lock(&devices_lock);
	list_del(&known->link);
	spin_unlock(&devices_lock);
	mutex_unlock(&run_lock);
	kfree(known);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static const char *next_word(char **command)
{
	return strsep(command, "\n ") ?: "";
}

static int parse_end(struct rig_end *end, char **command)
{
	const char *name = next_word(command);
	struct known_device *known;

	lockdep_assert_held(&run_lock);
	spin_lock(&devices_lock);
	list_for_each_entry(known, &known_devices, link)
		if (!strcmp(dev_name(&known->device->dev), name))
			end->device = known->device;
	spin_unlock(&devices_lock);
	if (!end->device)
		return -ENODEV;
	return kstrtou8(next_word(command), 10, &end->gid_index);
}

static const struct rig_case *find_case(const char *name)
{
	const struct rig_case *c;
	int i;

	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		for (c = subjects[i]; c->name; c++)
			if (!strcmp(c->name, name))
				return c;
	return NULL;
}

static int run_command(struct rig *rig, char *command)
{
	const struct rig_case *c = find_case(next_word(&command));
	int error;

	last_verdict[0] = '\0';
	if (!c)
		return -ENOENT;
	error = parse_end(&rig->a, &command) ?: parse_end(&rig->b, &command);
	if (error)
		return error;
	c->run(rig);
	rig_destroy(rig);
	snprintf(last_verdict, sizeof(last_verdict), "%s\n",
		 rig_passing(rig) ? "pass" : rig->verdict);
	return 0;
}

static ssize_t control_write(struct file *file, const char __user *text, size_t length,
			     loff_t *position)
{
	char *command = memdup_user_nul(text, min_t(size_t, length, PAGE_SIZE));
	int error = -ENOMEM;
	struct rig *rig;

	if (IS_ERR(command))
		return PTR_ERR(command);
	rig = kzalloc(sizeof(*rig), GFP_KERNEL);
	if (rig) {
		mutex_lock(&run_lock);
		error = run_command(rig, command);
		mutex_unlock(&run_lock);
	}
	kfree(rig);
	kfree(command);
	return error ?: (ssize_t)length;
}

static ssize_t control_read(struct file *file, char __user *text, size_t length, loff_t *position)
{
	char verdict[sizeof(last_verdict)];

	mutex_lock(&run_lock);
	memcpy(verdict, last_verdict, sizeof(verdict));
	mutex_unlock(&run_lock);
	return simple_read_from_buffer(text, length, position, verdict, strlen(verdict));
}

static const struct file_operations control_operations = {
	.owner = THIS_MODULE,
	.read = control_read,
	.write = control_write,
};

static int __init softhca_test_init(void)
{
	int error = ib_register_client(&client);

	if (!error)
		control_file = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL,
						   &control_operations);
	return error;
}

static void __exit softhca_test_exit(void)
{
	debugfs_remove(control_file);
	ib_unregister_client(&client);
}

module_init(softhca_test_init);
module_exit(softhca_test_exit);
MODULE_DESCRIPTION("Tests of kernel RDMA verbs");
MODULE_LICENSE("Dual BSD/GPL");
