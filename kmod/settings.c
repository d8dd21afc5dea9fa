// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kmod/settings.h"

#include <linux/inet.h>
#include <linux/module.h>

#include "kmod/fault.h"
#include "kmod/report.h"

#define SEPARATORS " ,\t\r\n"

struct setting {
	struct device_attribute attr;
	/* Returns why it refuses @text, or NULL. It may have changed @settings either way. */
	const char *(*parse)(struct shca_settings *settings, char *text);
	int (*show)(const struct shca_settings *settings, char *page);
};

/* For the defaults, and for changing one of a device's settings while keeping the others */
static DEFINE_MUTEX(settings_mutex);
static struct shca_settings defaults = { .name = "default" };

static const char *parse_fabric(struct shca_settings *settings, char *text)
{
	const char *at = text;

	while (isascii(*at) && isgraph(*at))
		at++;
	if (*at || strscpy_pad(settings->name, text, sizeof(settings->name)) <= 0)
		return "a name has 1 to 31 ASCII characters, and no space";
	return NULL;
}

static int show_fabric(const struct shca_settings *settings, char *page)
{
	return scnprintf(page, PAGE_SIZE, "%s\n", settings->name);
}

static const char *parse_topology(struct shca_settings *settings, char *text)
{
	settings->cabled = !strcmp(text, "direct");
	return settings->cabled || !strcmp(text, "switch") ? NULL : "it is 'switch' or 'direct'";
}

static int show_topology(const struct shca_settings *settings, char *page)
{
	return scnprintf(page, PAGE_SIZE, "%s\n", settings->cabled ? "direct" : "switch");
}

static const char *parse_peers(struct shca_settings *settings, char *text)
{
	char *word;

	settings->peer_count = 0;
	while ((word = strsep(&text, SEPARATORS))) {
		struct in6_addr peer;
		__be32 ipv4;

		if (!*word)
			continue;
		if (in4_pton(word, -1, (u8 *)&ipv4, -1, NULL))
			ipv6_addr_set_v4mapped(ipv4, &peer);
		else if (!in6_pton(word, -1, peer.s6_addr, -1, NULL))
			return "it is a list of IPv4 or IPv6 addresses";
		if (settings->peer_count == SHCA_MAX_PEERS)
			return "there are more than " __stringify(SHCA_MAX_PEERS) " addresses";
		settings->peers[settings->peer_count++] = peer;
	}
	return NULL;
}

static int show_peers(const struct shca_settings *settings, char *page)
{
	int length = 0;
	u32 i;

	for (i = 0; i < settings->peer_count; i++) {
		const struct in6_addr *peer = &settings->peers[i];

		if (ipv6_addr_v4mapped(peer))
			length += sprintf(page + length, "%pI4 ", &peer->s6_addr32[3]);
		else
			length += sprintf(page + length, "%pI6c ", peer);
	}
	length -= !!length;
	return length + sprintf(page + length, "\n");
}

struct shca_settings *shca_settings_defaults(void)
{
	struct shca_settings *copy;

	mutex_lock(&settings_mutex);
	copy = kmemdup(&defaults, sizeof(defaults), GFP_KERNEL);
	mutex_unlock(&settings_mutex);
	return copy;
}

/* Changes a setting of @own, or its default if that is NULL. */
static int change(const struct setting *setting, struct shca_fabric *own, const char *text)
{
	struct shca_settings *draft = kmalloc(sizeof(*draft), GFP_KERNEL);
	char *copy = kstrdup(text, GFP_KERNEL);
	const char *refusal;
	int err = -ENOMEM;

	if (draft && copy) {
		mutex_lock(&settings_mutex);
		*draft = own ? own->settings : defaults;
		refusal = setting->parse(draft, strim(copy));
		if (refusal)
			pr_err("bad value for %s, '%*pE': %s\n", setting->attr.attr.name,
			       min_t(int, strcspn(text, "\n"), 64), text, refusal);
		else if (own)
			shca_fabric_configure(own, draft);
		else
			defaults = *draft;
		mutex_unlock(&settings_mutex);
		err = refusal ? -EINVAL : 0;
	}
	kfree(copy);
	kfree(draft);
	return err;
}

static int show(const struct setting *setting, const struct shca_settings *settings, char *page)
{
	int length;

	mutex_lock(&settings_mutex);
	length = setting->show(settings, page);
	mutex_unlock(&settings_mutex);
	return length;
}

static struct shca_fabric *fabric_of(struct device *device)
{
	return to_shca_dev(rdma_device_to_ibdev(device))->net.fabric;
}

static ssize_t file_show(struct device *device, struct device_attribute *attr, char *page)
{
	return show(container_of(attr, struct setting, attr), &fabric_of(device)->settings, page);
}

static ssize_t file_store(struct device *device, struct device_attribute *attr, const char *text,
			  size_t size)
{
	return change(container_of(attr, struct setting, attr), fabric_of(device), text) ?: size;
}

static int parameter_get(char *page, const struct kernel_param *parameter)
{
	return show(parameter->arg, &defaults, page);
}

static int parameter_set(const char *text, const struct kernel_param *parameter)
{
	return change(parameter->arg, NULL, text);
}

static const struct kernel_param_ops parameter_ops = { .set = parameter_set, .get = parameter_get };

static struct setting fabric = { __ATTR(fabric, 0644, file_show, file_store), parse_fabric,
				 show_fabric };
module_param_cb(fabric, &parameter_ops, &fabric, 0644);
MODULE_PARM_DESC(fabric, "Name of the subnet that new InfiniBand ports join");

static struct setting peers = { __ATTR(peers, 0644, file_show, file_store), parse_peers,
				show_peers };
module_param_cb(peers, &parameter_ops, &peers, 0644);
MODULE_PARM_DESC(peers, "IP addresses of other ports, for networks without broadcast");

static struct setting topology = { __ATTR(topology, 0644, file_show, file_store), parse_topology,
				   show_topology };
module_param_cb(topology, &parameter_ops, &topology, 0644);
MODULE_PARM_DESC(topology, "'switch', or 'direct' to cable two ports back to back");

static ssize_t link_show(struct device *device, struct device_attribute *attr, char *page)
{
	static const char *const roles[] = { "off", "searching", "member", "host", "cabled" };
	struct shca_fabric *own = fabric_of(device);
	const struct shca_node *node;
	unsigned long flags;
	int length;

	node = shca_fabric_lock(own, &flags);
	length = sysfs_emit(page, "role: %s\n", roles[node->role]);
	if (node->role == SHCA_ROLE_MEMBER || node->role == SHCA_ROLE_HOST)
		length +=
			sysfs_emit_at(page, length,
				      "switch_guid: 0x%8phN\nswitch_port: %u\nhost_guid: 0x%8phN\n",
				      node->sw.jacks[0].guid, node->jack,
				      node->role == SHCA_ROLE_HOST ? node->self.guid :
								     node->partner.guid);
	shca_fabric_unlock_quietly(own, flags);
	return length;
}

static DEVICE_ATTR_RO(link);

/* Names mean nothing in another namespace. */
static ssize_t netdev_show(struct device *device, struct device_attribute *attr, char *page)
{
	const struct net_device *ndev = to_shca_dev(rdma_device_to_ibdev(device))->net.ndev;

	return sysfs_emit(page, "%s\n",
			  net_eq(dev_net(ndev), current->nsproxy->net_ns) ? ndev->name : "");
}

static DEVICE_ATTR_RO(netdev);

#define INFINIBAND_ATTRIBUTES 4

static struct attribute *attributes[] = {
	&fabric.attr.attr,	 &peers.attr.attr,	 &topology.attr.attr,
	&dev_attr_link.attr,	 &dev_attr_netdev.attr,	 &shca_faults_attr.attr,
	&shca_refusal_attr.attr, &shca_errors_attr.attr, NULL,
};

static umode_t visibility(struct kobject *kobj, struct attribute *attr, int index)
{
	return index >= INFINIBAND_ATTRIBUTES || fabric_of(kobj_to_dev(kobj)) ? attr->mode : 0;
}

static const struct attribute_group group = {
	.name = KBUILD_MODNAME,
	.attrs = attributes,
	.is_visible = visibility,
};

const struct ib_device_ops shca_settings_ops = { .device_group = &group };
