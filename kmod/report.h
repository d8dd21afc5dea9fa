/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's recent errors: the journal behind `softhca why`, and the tracepoint. */
#ifndef SHCA_KMOD_REPORT_H
#define SHCA_KMOD_REPORT_H

#include <linux/device.h>

extern struct device_attribute shca_errors_attr;

#endif
