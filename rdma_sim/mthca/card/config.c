// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PCI configuration space. The hypervisor places the BARs, and keeps the MSI-X table. */
#include <linux/pci_regs.h>

#include "mthca/card/parts.h"

#define CLASS_INFINIBAND 0x0c0600
#define MSIX_CAPABILITY	 0x40
#define PIN_A		 1
#define ALL_FAULTS	 (2 * MT_FAULT_PACKETS - 1)

static const u8 signature[] = { 's', 'h', 'c', 'a' };

static const u8 writable[MT_CONFIG_BYTES] = {
	[PCI_COMMAND] = PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_PARITY,
	[PCI_COMMAND + 1] = (PCI_COMMAND_SERR | PCI_COMMAND_INTX_DISABLE) >> 8,
	[PCI_CACHE_LINE_SIZE] = 0xff,
	[PCI_LATENCY_TIMER] = 0xff,
	[PCI_INTERRUPT_LINE] = 0xff,
	[MT_CONFIG_FAULTS] = ALL_FAULTS,
};

/* There is no BAR 4: a Tavor's own memory is hidden, as firmware may choose. */
void mt_config_init(struct mt_card *card)
{
	const struct mt_variant *variant = card->identity.variant;
	u32 ids = (u32)variant->device_id << 16 | MT_VENDOR_PCI;
	u8 *config = card->config, *msix = config + MSIX_CAPABILITY;

	put_unaligned_le32(ids, config + PCI_VENDOR_ID);
	put_unaligned_le32(ids, config + PCI_SUBSYSTEM_VENDOR_ID);
	put_unaligned_le32(CLASS_INFINIBAND << 8 | variant->revision, config + PCI_CLASS_REVISION);
	config[PCI_STATUS] = PCI_STATUS_CAP_LIST;
	config[PCI_BASE_ADDRESS_0] = PCI_BASE_ADDRESS_MEM_TYPE_64;
	config[PCI_BASE_ADDRESS_2] = PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH;
	config[PCI_INTERRUPT_PIN] = PIN_A;
	config[PCI_CAPABILITY_LIST] = MSIX_CAPABILITY;
	memcpy(config + MT_CONFIG_SIGNATURE, signature, sizeof(signature));

	msix[PCI_CAP_LIST_ID] = PCI_CAP_ID_MSIX;
	msix[PCI_MSIX_FLAGS] = MT_MSIX_VECTORS - 1;
	put_unaligned_le32(MT_REG_MSIX_TABLE, msix + PCI_MSIX_TABLE);
	put_unaligned_le32(MT_REG_MSIX_PENDING, msix + PCI_MSIX_PBA);
}

void mt_config_write(struct mt_card *card, u64 offset, const u8 *bytes, u32 size)
{
	u8 faults = card->config[MT_CONFIG_FAULTS];
	u32 i;

	for (i = 0; i < size; i++)
		card->config[offset + i] ^= (card->config[offset + i] ^ bytes[i]) &
					    writable[offset + i];
	card->config[MT_CONFIG_FAULTS] |= faults & MT_FAULT_CATASTROPHE;
	if (faults != card->config[MT_CONFIG_FAULTS]) {
		mt_port_update(card);
		mt_eq_retry(card);
	}
}
