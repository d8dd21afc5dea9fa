// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device memory. */
#include <sys/mman.h>
#include <unistd.h>

#include "provider/provider.h"

/* Adapters copy whole words of this size, and programs are tested against that. */
#define WORD_BYTES 4

struct shca_dm {
	struct verbs_dm vdm;
	struct shca_dm_header *header;
	uint64_t length;
};

static struct shca_dm *to_shca_dm(struct ibv_dm *ibdm)
{
	return container_of(ibdm, struct shca_dm, vdm.dm);
}

static int check_range(const struct shca_dm *dm, uint64_t offset, size_t length)
{
	if (offset > dm->length || length > dm->length - offset)
		return EFAULT;
	return offset % WORD_BYTES || length % WORD_BYTES ? EINVAL : 0;
}

static int copy_to_dm(struct ibv_dm *ibdm, uint64_t offset, const void *from, size_t length)
{
	int err = check_range(to_shca_dm(ibdm), offset, length);

	if (!err)
		memcpy(to_shca_dm(ibdm)->header->bytes + offset, from, length);
	return err;
}

static int copy_from_dm(void *to, struct ibv_dm *ibdm, uint64_t offset, size_t length)
{
	int err = check_range(to_shca_dm(ibdm), offset, length);

	if (!err)
		memcpy(to, to_shca_dm(ibdm)->header->bytes + offset, length);
	return err;
}

static void unmap(struct shca_dm *dm)
{
	munmap(dm->header, sizeof(*dm->header) + dm->length);
}

static int map(struct shca_dm *dm, uint64_t length)
{
	off_t place = (off_t)(SHCA_DM_PAGE_OFFSET + dm->vdm.handle) * getpagesize();

	dm->length = length;
	dm->vdm.dm.memcpy_to_dm = copy_to_dm;
	dm->vdm.dm.memcpy_from_dm = copy_from_dm;
	dm->header = mmap(NULL, sizeof(*dm->header) + length, PROT_READ | PROT_WRITE, MAP_SHARED,
			  dm->vdm.dm.context->cmd_fd, place);
	return dm->header == MAP_FAILED ? errno : 0;
}

static struct ibv_dm *shca_alloc_dm(struct ibv_context *context, struct ibv_alloc_dm_attr *attr)
{
	struct shca_dm *dm = calloc(1, sizeof(*dm));
	int err;

	if (!dm)
		return NULL;
	err = attr->comp_mask ? EINVAL : ibv_cmd_alloc_dm(context, attr, &dm->vdm, NULL);
	if (err)
		return shca_fail(dm, err);
	err = map(dm, attr->length);
	if (!err)
		return &dm->vdm.dm;
	ibv_cmd_free_dm(&dm->vdm);
	return shca_fail(dm, err);
}

static struct ibv_dm *shca_import_dm(struct ibv_context *context, uint32_t handle)
{
	struct shca_dm *dm = calloc(1, sizeof(*dm));
	int err;

	if (!dm)
		return NULL;
	dm->vdm.dm.context = context;
	dm->vdm.handle = handle;
	err = map(dm, 0);
	if (!err) {
		uint64_t length = dm->header->length;

		unmap(dm);
		err = map(dm, length);
	}
	return err ? shca_fail(dm, err) : &dm->vdm.dm;
}

static void shca_unimport_dm(struct ibv_dm *ibdm)
{
	unmap(to_shca_dm(ibdm));
	free(to_shca_dm(ibdm));
}

static int shca_free_dm(struct ibv_dm *ibdm)
{
	int err = ibv_cmd_free_dm(&to_shca_dm(ibdm)->vdm);

	if (!err)
		shca_unimport_dm(ibdm);
	return err;
}

static struct ibv_mr *shca_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *ibdm, uint64_t offset,
				     size_t length, unsigned int access)
{
	struct verbs_mr *mr = calloc(1, sizeof(*mr));
	int err;

	if (!mr)
		return NULL;
	err = ibv_cmd_reg_dm_mr(pd, &to_shca_dm(ibdm)->vdm, offset, length, access, mr, NULL);
	return err ? shca_fail(mr, err) : &mr->ibv_mr;
}

const struct verbs_context_ops shca_dm_ops = {
	.alloc_dm = shca_alloc_dm,
	.import_dm = shca_import_dm,
	.unimport_dm = shca_unimport_dm,
	.free_dm = shca_free_dm,
	.reg_dm_mr = shca_reg_dm_mr,
};
