// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Regions in a dma-buf. The device is a CPU, so it maps the buffer into the kernel instead of
 * attaching to it, and cannot use one that moves or that lies in another device's memory.
 */
#include <linux/dma-buf.h>
#include <linux/module.h>

#include "kmod/mr.h"

#if defined(SHCA_HAVE_DMA_BUF) && defined(CONFIG_DMA_SHARED_BUFFER)

SHCA_IMPORT_NS(DMA_BUF);

void shca_dmabuf_release(struct shca_mr *mr)
{
	struct iosys_map map = IOSYS_MAP_INIT_VADDR(mr->dmabuf_start);

	if (mr->dmabuf_start)
		dma_buf_vunmap_unlocked(mr->dmabuf, &map);
	if (mr->dmabuf)
		dma_buf_put(mr->dmabuf);
}

static int import(struct shca_mr *mr, int fd, u64 offset)
{
	const struct shca_key *key = &mr->entry.key;
	struct dma_buf *dmabuf = dma_buf_get(fd);
	struct iosys_map map;

	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);
	mr->dmabuf = dmabuf;
	if (!key->length || offset > dmabuf->size || key->length > dmabuf->size - offset)
		return -EINVAL;
	if (ib_access_writable(key->access) && !(dmabuf->file->f_mode & FMODE_WRITE))
		return -EACCES;
	if (dmabuf->ops->pin || dma_buf_vmap_unlocked(dmabuf, &map))
		return -EOPNOTSUPP;
	if (map.is_iomem) {
		dma_buf_vunmap_unlocked(dmabuf, &map);
		return -EOPNOTSUPP;
	}
	mr->dmabuf_start = map.vaddr;
	mr->bytes = map.vaddr + offset;
	return 0;
}

static struct ib_mr *shca_reg_user_mr_dmabuf(struct ib_pd *pd, u64 offset, u64 length, u64 iova,
					     int fd, int access,
					     SHCA_DMAH_PARAMETER struct uverbs_attr_bundle *attrs)
{
	struct shca_mr *mr = shca_mr_alloc_user(pd, iova, length, access);

	return IS_ERR(mr) ? ERR_CAST(mr) : shca_mr_publish(pd, mr, import(mr, fd, offset));
}

const struct ib_device_ops shca_dmabuf_ops = { .reg_user_mr_dmabuf = shca_reg_user_mr_dmabuf };

#else

void shca_dmabuf_release(struct shca_mr *mr)
{
}

const struct ib_device_ops shca_dmabuf_ops;

#endif
