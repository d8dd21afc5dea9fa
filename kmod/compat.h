/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Differences between kernels, as probes.c finds them. Version numbers miss backports. */
#ifndef SHCA_COMPAT_H
#define SHCA_COMPAT_H

#include <linux/hrtimer.h>
#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "probes.h"

#if !defined(CONFIG_INFINIBAND_VIRT_DMA) || !defined(CONFIG_NETFILTER) || !IS_ENABLED(CONFIG_IPV6)
#error "softhca needs CONFIG_INFINIBAND_VIRT_DMA, CONFIG_NETFILTER and CONFIG_IPV6"
#endif

#ifdef SHCA_HAVE_FLUSH_AND_ATOMIC_WRITE
#define SHCA_DEVICE_NEWER_OPCODES (IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_ATOMIC_WRITE)
#else
#define SHCA_DEVICE_NEWER_OPCODES 0
/* Such a kernel cannot advertise ATOMIC WRITE, but a newer libibverbs posts it all the same. */
#define IB_WC_ATOMIC_WRITE	  9
#endif

#ifdef SHCA_HAVE_CREATE_CQ_BUNDLE
#define shca_create_cq_data	   uverbs_attr_bundle
#define shca_create_cq_udata(data) ((data) ? &(data)->driver_udata : NULL)
#else
#define shca_create_cq_data	   ib_udata
#define shca_create_cq_udata(data) (data)
#endif

#ifdef SHCA_HAVE_RESIZE_USER_CQ
#define shca_resize_cq_count unsigned int
#else
#define shca_resize_cq_count int
#define resize_user_cq	     resize_cq
#endif

/* It is always NULL: a process gets DMA handles only from a device that can allocate them. */
#ifdef SHCA_HAVE_DMAH
#define SHCA_DMAH_PARAMETER struct ib_dmah *dmah,
#else
#define SHCA_DMAH_PARAMETER
#endif

#ifndef SHCA_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef SHCA_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef SHCA_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *timer),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* MODULE_IMPORT_NS() takes a bare name in some kernels, and a string in others. */
#define SHCA_IMPORT_NS(name) MODULE_INFO(import_ns, #name)

#endif
