// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A user's own test program. It prints what it was started with, and then each device that is
 * Active with the library that drives it. Every field ends with a NUL.
 */
#include <dlfcn.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print(const char *field)
{
	printf("%s%c", field, '\0');
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	char *directory = get_current_dir_name();

	if (!devices || !directory)
		err(EXIT_FAILURE, "cannot start");
	print(directory);
	free(directory);
	for (int i = 0; i < argc; i++)
		print(argv[i]);

	for (struct ibv_device **device = devices; *device; device++) {
		struct ibv_context *context = ibv_open_device(*device);
		struct ibv_port_attr port;
		Dl_info provider;

		if (!context || ibv_query_port(context, 1, &port) ||
		    port.state != IBV_PORT_ACTIVE || !dladdr(context->ops.post_send, &provider))
			errx(EXIT_FAILURE, "%s is not usable", ibv_get_device_name(*device));
		print(provider.dli_fname);
		ibv_close_device(context);
	}
	ibv_free_device_list(devices);
	return EXIT_SUCCESS;
}
