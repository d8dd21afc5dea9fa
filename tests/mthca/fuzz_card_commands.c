// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Firmware commands, most of them a sound one with a few changes, and writes to any register. */
#include "../fuzz/input.h"
#include "driver.h"

static struct command draft_command(struct input *input)
{
	struct command command = driver.log[take(input, 1) % driver.logged];
	u8 changes = take(input, 1);

	if (changes & 1) {
		u8 opcode = take(input, 1);

		command.opcode = opcode < 0xe0 ? opcode % (MT_ARM_SRQ + 1) : 0xf00 | opcode;
	}
	if (changes & 2)
		command.modifier ^= take_number(input);
	if (changes & 4)
		command.variant = take(input, 1);
	if ((changes & 0x18) == 0x18)
		command.in ^= take_number(input);
	if ((changes & 0x60) == 0x60)
		command.out ^= take_number(input);
	take_edits(input, command.inbox, changes & 0x80 ? sizeof(command.inbox) : 64);
	return command;
}

static void access_register(struct input *input)
{
	static const u32 places[] = { MT_REG_HCR,	   MT_REG_CAUSE,
				      MT_REG_CLEAR_LINE,   MT_REG_EQ_ARM,
				      MT_REG_EQ_CONSUMERS, MT_REG_ERROR_BUFFER,
				      MT_REG_RESET,	   0 };
	u8 choice = take(input, 1), bytes[8];
	enum mt_space space = choice & 8 ? MT_SPACE_REGISTERS : choice % 3;
	u64 offset = places[choice % ARRAY_SIZE(places)] + take_number(input);
	u32 size = 1 << (choice >> 6);

	mt_card_read(driver.card, space, offset, bytes, size);
	take_bytes(input, bytes, size);
	mt_card_write(driver.card, space, offset, bytes, size);
}

/* What the commands have done to the tables shows when the card uses them. */
static void send_something(struct input *input)
{
	enum qp qp = take(input, 1) % QPS;
	const struct request send = send_request(qp, MT_SEND, SHCA_MAD_BYTES);
	const struct request receive = receive_request(MT_PAGE_BYTES);

	post_receive(qp, &receive);
	post_send(qp, &send);
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	struct input input = { bytes, size };
	u32 steps;

	driver_start(take(&input, 1) % VARIANTS);
	driver_open();
	for (steps = 0; input.left && steps < 32; steps++) {
		u8 step = take(&input, 1);

		if (step < 0xb0) {
			const struct command command = draft_command(&input);

			driver_execute(&command);
		} else if (step < 0xd0) {
			access_register(&input);
		} else if (step < 0xf0) {
			send_something(&input);
		} else {
			driver_run((step - 0xf0ULL) * 100 * MS);
		}
	}
	driver_run(0);
	driver_stop();
	return 0;
}
