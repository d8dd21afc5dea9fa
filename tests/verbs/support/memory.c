// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "memory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

struct ibv_device_attr_ex end_query_device(const struct end *end)
{
	struct ibv_device_attr_ex device;

	assert_ok(ibv_query_device_ex(end->context, NULL, &device));
	return device;
}

void end_page_on_demand(struct end *end, bool implicit)
{
	const unsigned int access = FULL_ACCESS | IBV_ACCESS_ON_DEMAND;
	size_t length = end->mr->length;

	if (!(end_query_device(end).odp_caps.general_caps &
	      (implicit ? IBV_ODP_SUPPORT_IMPLICIT : IBV_ODP_SUPPORT)))
		skip_case("the device lacks this kind of on-demand paging");
	assert_ok(destroy(end->mr));
	end->mr = implicit ? own(OBJECT_MR, ibv_reg_mr(end->pd, NULL, SIZE_MAX, access)) :
			     end_register(end, 0, length, access);
}

struct ibv_dm *end_alloc_dm(const struct end *end, size_t length)
{
	struct ibv_alloc_dm_attr attr = { .length = length };

	if (end_query_device(end).max_dm_size < length)
		skip_case("the device has too little memory of its own");
	return own(OBJECT_DM, ibv_alloc_dm(end->context, &attr));
}

int end_move_to_dmabuf(struct end *end)
{
	int dmabuf, exporter = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create create = { .size = BUFFER_SIZE };
	struct ibv_mr *mr;

	if (exporter < 0)
		skip_case("the kernel has no udmabuf");
	assert_ok(destroy(end->mr));
	create.memfd = memfd_create("dma-buf", MFD_ALLOW_SEALING);
	assert_int_equal(write((int)create.memfd, end->buffer, BUFFER_SIZE), BUFFER_SIZE);
	assert_ok(fcntl((int)create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	assert_ptr_equal(mmap(end->buffer, BUFFER_SIZE, PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_FIXED, (int)create.memfd, 0),
			 end->buffer);
	dmabuf = ioctl(exporter, UDMABUF_CREATE, &create);
	close((int)create.memfd);
	close(exporter);

	mr = ibv_reg_dmabuf_mr(end->pd, 0, BUFFER_SIZE, (uintptr_t)end->buffer, dmabuf,
			       IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS);
	if (!mr && (errno == EOPNOTSUPP || errno == EPROTONOSUPPORT))
		skip_case("the device has no dma-buf regions");
	end->mr = own(OBJECT_MR, mr);
	return dmabuf;
}
