// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libibverbs would wrap these commands in an ioctl, which the kernel takes longer to parse than a
 * write. But the kernel refuses writes with EACCES once a process has changed its credentials, as
 * a server does when it drops root, and then the ioctl has to do.
 */
#include "provider/doorbell.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Not write(), which is a cancellation point and pays for that in a process with threads. */
static int write_command(const struct ibv_context *context, const struct ib_uverbs_cmd_hdr *command)
{
	size_t size = command->in_words * sizeof(uint32_t);

	return syscall(SYS_write, context->cmd_fd, command, size) < 0 ? errno : 0;
}

int shca_doorbell_ring(struct ibv_qp *qp)
{
	struct ib_uverbs_post_send_resp answer;
	struct ibv_post_send command;
	struct ibv_send_wr *bad_wr;
	int err;

	command.hdr.command = IB_USER_VERBS_CMD_POST_SEND;
	command.hdr.in_words = sizeof(command) / sizeof(uint32_t);
	command.hdr.out_words = sizeof(answer) / sizeof(uint32_t);
	command.response = (uintptr_t)&answer;
	command.qp_handle = qp->handle;
	command.wr_count = 0;
	command.sge_count = 0;
	command.wqe_size = sizeof(struct ib_uverbs_send_wr);

	/* The core allocates a little before it calls the device, and a post cannot be undone. */
	do {
		err = write_command(qp->context, &command.hdr);
		if (err == EACCES)
			err = ibv_cmd_post_send(qp, NULL, &bad_wr);
	} while (err == ENOMEM);
	return err;
}

int shca_doorbell_arm(struct ibv_cq *cq, int solicited_only)
{
	const struct ibv_req_notify_cq command = {
		.hdr.command = IB_USER_VERBS_CMD_REQ_NOTIFY_CQ,
		.hdr.in_words = sizeof(command) / sizeof(uint32_t),
		.core_payload = { .cq_handle = cq->handle, .solicited_only = !!solicited_only },
	};
	int err = write_command(cq->context, &command.hdr);

	return err == EACCES ? ibv_cmd_req_notify_cq(cq, solicited_only) : err;
}
