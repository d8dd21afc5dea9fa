/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory for outgoing packets, so that each is contiguous and many share a page. */
#ifndef SHCA_PAGES_H
#define SHCA_PAGES_H

#include <linux/skbuff.h>

/* shca_cpu_lock() is held from one call to the other. Room that is not attached is reused. */
u8 *shca_pages_reserve(u32 size);
/* Appends the first @size bytes of that room to @skb, which has a free fragment slot. */
void shca_pages_attach(struct sk_buff *skb, u32 size);
void shca_pages_free(void);

#endif
