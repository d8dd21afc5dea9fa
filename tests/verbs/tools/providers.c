// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints each device's name, and that of the provider which libibverbs gives it to. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/port.h"

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	if (!devices)
		err(EXIT_FAILURE, "cannot list the devices");
	for (struct ibv_device **device = devices; *device; device++) {
		struct ibv_context *context = ibv_open_device(*device);

		if (!context)
			err(EXIT_FAILURE, "cannot open %s", ibv_get_device_name(*device));
		printf("%s %s\n", ibv_get_device_name(*device), provider_of(context));
		ibv_close_device(context);
	}
	ibv_free_device_list(devices);
	return EXIT_SUCCESS;
}
