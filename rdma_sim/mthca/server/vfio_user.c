// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mthca/server/vfio_user.h"

#include <err.h>
#include <errno.h>
#include <linux/vfio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_FDS   8 /* the protocol's default */
#define BODY_BYTES 4096
/* More than the socket holds, but a busy guest cannot keep the card from its work. */
#define MOST_MESSAGES 1024

enum request {
	VERSION = 1,
	DMA_MAP = 2,
	DMA_UNMAP = 3,
	GET_INFO = 4,
	GET_REGION_INFO = 5,
	GET_IRQ_INFO = 7,
	SET_IRQS = 8,
	REGION_READ = 9,
	REGION_WRITE = 10,
	RESET = 13,
};

enum flag {
	REPLY = 0x01,
	NO_REPLY = 0x10,
	FAILED = 0x20,
};

struct header {
	u16 id;
	u16 request;
	u32 size; /* with the header */
	u32 flags;
	u32 error;
};

struct access {
	u64 offset;
	u32 region;
	u32 count;
};

/* A request becomes its reply in place. Most bodies are those of VFIO's ioctls. */
struct message {
	struct header header;
	union {
		u8 bytes[BODY_BYTES];
		u32 version;
		struct vfio_iommu_type1_dma_map map; /* with a file offset for its address */
		struct {
			u32 argsz, flags;
			u64 iova, size;
		} unmap;
		struct vfio_device_info device;
		struct vfio_region_info region;
		struct vfio_irq_info irq;
		struct {
			u32 argsz, flags, index, start, count;
		} irqs;
		struct access access;
	};
	u32 size; /* of the body */
	int fds[MOST_FDS];
	u32 fd_count;
};

static const struct region {
	enum mt_space space;
	u32 size;
} regions[VFIO_PCI_NUM_REGIONS] = {
	[VFIO_PCI_BAR0_REGION_INDEX] = { MT_SPACE_REGISTERS, MT_REGISTER_BYTES },
	[VFIO_PCI_BAR2_REGION_INDEX] = { MT_SPACE_DOORBELLS, BIT(MT_LOG_UAR_BYTES) },
	[VFIO_PCI_CONFIG_REGION_INDEX] = { MT_SPACE_CONFIG, MT_CONFIG_BYTES },
};

static const u32 irq_counts[VFIO_PCI_NUM_IRQS] = {
	[VFIO_PCI_INTX_IRQ_INDEX] = 1,
	[VFIO_PCI_MSIX_IRQ_INDEX] = MT_MSIX_VECTORS,
	/* It is never raised, but QEMU warns of a device without it. */
	[VFIO_PCI_ERR_IRQ_INDEX] = 1,
};

void mt_vfio_init(struct mt_vfio *vfio)
{
	*vfio = (struct mt_vfio){ .fd = -1, .line = -1 };
	memset(vfio->vectors, -1, sizeof(vfio->vectors));
}

void mt_vfio_signal_vector(const struct mt_vfio *vfio, u32 vector)
{
	if (vfio->vectors[vector] >= 0)
		eventfd_write(vfio->vectors[vector], 1);
}

/* The line masks itself as it signals, and the client unmasks it when the guest has answered. */
void mt_vfio_set_line(struct mt_vfio *vfio, bool asserted)
{
	vfio->line_asserted = asserted;
	if (asserted && !vfio->line_masked && vfio->line >= 0) {
		vfio->line_masked = true;
		eventfd_write(vfio->line, 1);
	}
}

/* Memory that comes with no descriptor, such as a ROM, stays out of the card's reach. */
static int map_memory(struct mt_vfio *vfio, const struct message *message)
{
	const struct vfio_iommu_type1_dma_map *map = &message->map;
	u8 *bytes;

	if (!message->fd_count || !(map->flags & VFIO_DMA_MAP_FLAG_WRITE))
		return 0;
	bytes = mmap(NULL, map->size, PROT_READ | PROT_WRITE, MAP_SHARED, message->fds[0],
		     (off_t)map->vaddr);
	if (bytes == MAP_FAILED)
		return errno;
	if (mt_card_add_memory(vfio->card, map->iova, map->size, bytes))
		return 0;
	munmap(bytes, map->size);
	return EEXIST;
}

static int unmap_memory(struct mt_vfio *vfio, const struct message *message)
{
	/* A request for all has an address and a size of zero, so its last address is the highest. */
	u64 size, first = message->unmap.iova, last = first + message->unmap.size - 1;
	u8 *bytes;

	while ((bytes = mt_card_remove_memory(vfio->card, first, last, &size)))
		munmap(bytes, size);
	return 0;
}

static int describe_region(struct vfio_region_info *info)
{
	u32 size, index = info->index;

	if (index >= ARRAY_SIZE(regions))
		return EINVAL;
	size = regions[index].size;
	*info = (struct vfio_region_info){
		.argsz = sizeof(*info),
		.flags = size ? VFIO_REGION_INFO_FLAG_READ | VFIO_REGION_INFO_FLAG_WRITE : 0,
		.index = index,
		.size = size,
	};
	return 0;
}

static int describe_irqs(struct vfio_irq_info *info)
{
	if (info->index >= ARRAY_SIZE(irq_counts))
		return EINVAL;
	info->count = irq_counts[info->index];
	info->flags = VFIO_IRQ_INFO_EVENTFD;
	if (info->index == VFIO_PCI_INTX_IRQ_INDEX)
		info->flags |= VFIO_IRQ_INFO_MASKABLE | VFIO_IRQ_INFO_AUTOMASKED;
	return 0;
}

/* Takes the message's descriptors. A count of zero takes all interrupts of the kind away. */
static void set_triggers(int *triggers, u32 total, struct message *message)
{
	u32 i, first = message->irqs.count ? message->irqs.start : 0;

	for (i = 0; i < (message->irqs.count ?: total); i++) {
		if (triggers[first + i] >= 0)
			close(triggers[first + i]);
		triggers[first + i] = i < message->fd_count ? message->fds[i] : -1;
	}
	message->fd_count = 0;
}

static int set_irqs(struct mt_vfio *vfio, struct message *message)
{
	u32 index = message->irqs.index, flags = message->irqs.flags;
	bool line = index == VFIO_PCI_INTX_IRQ_INDEX;

	if (index >= ARRAY_SIZE(irq_counts) || message->fd_count > message->irqs.count ||
	    (u64)message->irqs.start + message->irqs.count > irq_counts[index])
		return EINVAL;
	if ((flags & VFIO_IRQ_SET_ACTION_TRIGGER) && (line || index == VFIO_PCI_MSIX_IRQ_INDEX))
		set_triggers(line ? &vfio->line : vfio->vectors, irq_counts[index], message);
	if (line) {
		vfio->line_masked = flags & VFIO_IRQ_SET_ACTION_MASK;
		mt_vfio_set_line(vfio, vfio->line_asserted);
	}
	return 0;
}

static int access_region(struct mt_vfio *vfio, struct message *message, bool write)
{
	const struct access *access = &message->access;
	u8 *data = message->bytes + sizeof(*access);
	const struct region *region;

	if (access->region >= ARRAY_SIZE(regions) || access->count > BODY_BYTES - sizeof(*access))
		return EINVAL;
	region = &regions[access->region];
	if (access->offset >= region->size || access->count > region->size - access->offset ||
	    message->size != sizeof(*access) + (write ? access->count : 0))
		return EINVAL;

	if (write)
		mt_card_write(vfio->card, region->space, access->offset, data, access->count);
	else
		mt_card_read(vfio->card, region->space, access->offset, data, access->count);
	message->size = sizeof(*access) + (write ? 0 : access->count);
	return 0;
}

/* Returns an errno, and leaves the size of the reply's body. */
static int answer(struct mt_vfio *vfio, struct message *message)
{
	switch (message->header.request) {
	case REGION_READ:
	case REGION_WRITE:
		return access_region(vfio, message, message->header.request == REGION_WRITE);
	case VERSION:
		/* Version 0.0, with every default */
		message->version = 0;
		message->size = sizeof(message->version);
		return 0;
	case DMA_MAP:
		message->size = 0;
		return map_memory(vfio, message);
	case DMA_UNMAP:
		return unmap_memory(vfio, message);
	case GET_INFO:
		message->device.flags = VFIO_DEVICE_FLAGS_PCI | VFIO_DEVICE_FLAGS_RESET;
		message->device.num_regions = ARRAY_SIZE(regions);
		message->device.num_irqs = ARRAY_SIZE(irq_counts);
		return 0;
	case GET_REGION_INFO:
		message->size = sizeof(message->region);
		return describe_region(&message->region);
	case GET_IRQ_INFO:
		return describe_irqs(&message->irq);
	case SET_IRQS:
		message->size = 0;
		return set_irqs(vfio, message);
	case RESET:
		mt_card_reset(vfio->card);
		return 0;
	default:
		return ENOSYS;
	}
}

static bool receive_rest(int fd, void *to, size_t size)
{
	return !size || recv(fd, to, size, MSG_WAITALL) == (ssize_t)size;
}

/* 1 for a message, 0 if none is waiting, or -1 if the client has gone. */
static int receive(int fd, struct message *message)
{
	union {
		struct cmsghdr header;
		u8 bytes[CMSG_SPACE(sizeof(message->fds))];
	} control = {};
	struct header *header = &message->header;
	struct iovec start = { header, sizeof(*header) };
	struct msghdr envelope = {
		.msg_iov = &start,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};
	ssize_t size = recvmsg(fd, &envelope, MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return 0;
	if (size <= 0 || !receive_rest(fd, (u8 *)header + size, sizeof(*header) - size))
		return -1;
	message->fd_count = 0;
	if (envelope.msg_controllen && control.header.cmsg_type == SCM_RIGHTS)
		message->fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
	memcpy(message->fds, CMSG_DATA(&control.header), message->fd_count * sizeof(int));

	message->size = header->size - sizeof(*header);
	if (message->size > BODY_BYTES)
		errx(EXIT_FAILURE, "a vfio-user message claims to have %u bytes", header->size);
	/* What a short body leaves out reads as zero. */
	memset(&message->region, 0, sizeof(message->region));
	return receive_rest(fd, message->bytes, message->size) ? 1 : -1;
}

static bool reply(int fd, struct message *message, int error)
{
	struct header *header = &message->header;

	header->size = sizeof(*header) + (error ? 0 : message->size);
	header->flags = error ? REPLY | FAILED : REPLY;
	header->error = error;
	return send(fd, message, header->size, MSG_NOSIGNAL) == (ssize_t)header->size;
}

bool mt_vfio_serve(struct mt_vfio *vfio)
{
	struct message message;
	int served, error;

	for (served = 0; served < MOST_MESSAGES; served++) {
		int found = receive(vfio->fd, &message);

		if (found <= 0)
			return !found;
		error = answer(vfio, &message);
		while (message.fd_count)
			close(message.fds[--message.fd_count]);
		if (!(message.header.flags & NO_REPLY) && !reply(vfio->fd, &message, error))
			return false;
	}
	return true;
}
