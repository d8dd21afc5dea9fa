// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "mthca/server/cable.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define SIZE_BYTES	 4U
#define MOST_FRAME_BYTES (68U << 10) /* as in QEMU */

static void unplug(struct mt_cable *cable)
{
	close(cable->fd);
	cable->fd = -1;
	cable->out_end = 0;
}

static bool has_failed(ssize_t result)
{
	return result < 0 && errno != EAGAIN && errno != EINTR;
}

void mt_cable_read(struct mt_cable *cable)
{
	ssize_t size;

	cable->in_end -= cable->in_start;
	memmove(cable->in, cable->in + cable->in_start, cable->in_end);
	cable->in_start = 0;

	size = recv(cable->fd, cable->in + cable->in_end, sizeof(cable->in) - cable->in_end,
		    MSG_DONTWAIT);
	if (!size || has_failed(size))
		unplug(cable);
	else if (size > 0)
		cable->in_end += size;
}

const u8 *mt_cable_take(struct mt_cable *cable, u32 *size)
{
	const u8 *start = cable->in + cable->in_start;
	u32 present = cable->in_end - cable->in_start;

	if (present < SIZE_BYTES)
		return NULL;
	*size = get_unaligned_be32(start);
	if (*size > MOST_FRAME_BYTES) {
		warnx("unplugging a cable that brought a frame of %u bytes", *size);
		cable->in_start = cable->in_end;
		unplug(cable);
		return NULL;
	}
	if (present - SIZE_BYTES < *size)
		return NULL;
	cable->in_start += SIZE_BYTES + *size;
	return start + SIZE_BYTES;
}

bool mt_cable_ready(struct mt_cable *cable)
{
	bool ready = cable->out_end < sizeof(cable->out) / 2;

	cable->awaited |= !ready;
	return ready;
}

void mt_cable_put(struct mt_cable *cable, const u8 *head, u32 head_size, const u8 *rest,
		  u32 rest_size)
{
	u8 *start = cable->out + cable->out_end;
	u32 size = head_size + rest_size;

	if (cable->fd < 0 || SIZE_BYTES + size > sizeof(cable->out) - cable->out_end)
		return;
	put_unaligned_be32(size, start);
	memcpy(mempcpy(start + SIZE_BYTES, head, head_size), rest, rest_size);
	cable->out_end += SIZE_BYTES + size;
}

void mt_cable_flush(struct mt_cable *cable)
{
	ssize_t size;

	if (!cable->out_end)
		return;
	size = send(cable->fd, cable->out, cable->out_end, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (has_failed(size)) {
		unplug(cable);
	} else if (size > 0) {
		cable->out_end -= size;
		memmove(cable->out, cable->out + size, cable->out_end);
	}
}

short mt_cable_events(const struct mt_cable *cable)
{
	return cable->out_end || cable->awaited ? POLLIN | POLLOUT : POLLIN;
}
