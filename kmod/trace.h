/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softhca

#if !defined(SHCA_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SHCA_TRACE_H

#include <linux/tracepoint.h>

#include "kmod/device.h"

/* clang-format off */
TRACE_EVENT(softhca_error,
	    TP_PROTO(const struct shca_dev *dev, const struct shca_report *report),
	    TP_ARGS(dev, report),
	    TP_STRUCT__entry(__array(char, device, IB_DEVICE_NAME_MAX)
			     __field(u32, qpn)
			     __field(u32, vendor_err)
			     __array(char, cause, 32)
			     __array(char, sentence, SHCA_SENTENCE_BYTES)),
	    TP_fast_assign(strscpy_pad(__entry->device, dev->ibdev.name, sizeof(__entry->device));
			   __entry->qpn = report->qpn;
			   __entry->vendor_err = report->cause;
			   strscpy_pad(__entry->cause, shca_counter_name(report->cause),
				       sizeof(__entry->cause));
			   shca_report_explain(report, __entry->sentence);),
	    TP_printk("%s %s: %s", __entry->device, __entry->cause, __entry->sentence));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kmod
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
