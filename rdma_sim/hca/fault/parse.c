// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A rule's text: an action, and then KEY=VALUE words. */
#include "hca/fault/rule.h"

#define MAX_NUMBER 0xffffffffU
#define MAX_MS	   60000
#define BLANKS	   " \t\r"

#define KEY(name) BIT(SHCA_FAULT_##name)
#define TRIGGERS  (KEY(NTH) | KEY(AFTER) | KEY(PERCENT) | KEY(SEED))
#define REQUEST	  (KEY(QP) | KEY(OPCODE) | KEY(PSN))
#define PACKET	  (REQUEST | KEY(DIRECTION) | KEY(MAD))

static const struct action {
	const char *name;
	u32 keys; /* besides the triggers */
	u32 default_ms;
} actions[SHCA_FAULT_ACTIONS] = {
	[SHCA_FAULT_DROP] = { "drop", PACKET },
	[SHCA_FAULT_DELAY] = { "delay", PACKET | KEY(MS), 10 },
	[SHCA_FAULT_DUPLICATE] = { "duplicate", PACKET },
	[SHCA_FAULT_REORDER] = { "reorder", PACKET | KEY(MS), 10 },
	[SHCA_FAULT_CORRUPT] = { "corrupt", PACKET },
	[SHCA_FAULT_ECN] = { "ecn", PACKET },
	[SHCA_FAULT_RNR] = { "rnr_nak", REQUEST },
	[SHCA_FAULT_NAK] = { "access_nak", REQUEST },
	[SHCA_FAULT_FAIL_QP] = { "qp_error", REQUEST | KEY(DIRECTION) },
	[SHCA_FAULT_OVERFLOW_CQ] = { "cq_overflow", REQUEST | KEY(DIRECTION) },
	[SHCA_FAULT_FLAP_PORT] = { "port_flap", PACKET | KEY(MS), 1000 },
	[SHCA_FAULT_FAIL_DEVICE] = { "fatal", PACKET },
	[SHCA_FAULT_FAIL] = { "fail", KEY(VERB) },
};

#define VERB_WORD(id, name) " " #name

/* A value is a number from @min to below @end, or one of @names, which count on from @end. */
static const struct key {
	const char *name;
	const char *bad_value;
	u64 min;
	u64 end;
	const char *names;
} keys[SHCA_FAULT_KEYS] = {
	[SHCA_FAULT_QP] = { "qp", "qp is a 24-bit number", 0, BIT(24) },
	[SHCA_FAULT_DIRECTION] = { "direction", "direction is rx or tx", 0, 0, "rx tx" },
	[SHCA_FAULT_OPCODE] = { "opcode",
				"opcode is up to 0xff, or send, write, read, atomic, response or ack",
				0, SHCA_FAULT_SENDS, "send write read atomic response ack" },
	[SHCA_FAULT_PSN] = { "psn", "psn is a 24-bit number", 0, BIT(24) },
	[SHCA_FAULT_MAD] = { "mad", "mad is a class up to 0xff, or any", 0, SHCA_FAULT_ANY_CLASS,
			     "any" },
	[SHCA_FAULT_VERB] = { "verb", "verb is one of:" SHCA_FAULT_VERBS(VERB_WORD), 0, 0,
			      SHCA_FAULT_VERBS(VERB_WORD) },
	[SHCA_FAULT_NTH] = { "nth", "nth is a 32-bit number above 0", 1, MAX_NUMBER + 1ULL },
	[SHCA_FAULT_AFTER] = { "after", "after is a 32-bit number", 0, MAX_NUMBER + 1ULL },
	[SHCA_FAULT_PERCENT] = { "percent", "percent is a number from 1 to 100", 1, 101 },
	[SHCA_FAULT_SEED] = { "seed", "seed is a 32-bit number", 0, MAX_NUMBER + 1ULL },
	[SHCA_FAULT_MS] = { "ms", "ms is a number from 1 to 60000", 1, MAX_MS + 1 },
};

struct word {
	const char *start;
	size_t length;
};

static struct word next_word(const char **text, const char *delimiters)
{
	struct word word = { .start = *text + strspn(*text, BLANKS) };

	word.length = strcspn(word.start, delimiters);
	*text = word.start + word.length;
	return word;
}

static bool word_is(struct word word, const char *name)
{
	return strlen(name) == word.length && !memcmp(word.start, name, word.length);
}

static bool parse_number(struct word word, u64 *number)
{
	static const char digits[] = "0123456789abcdef";
	bool hex = word.length > 2 && !memcmp(word.start, "0x", 2);
	u32 base = hex ? 16 : 10;
	size_t i;

	*number = 0;
	for (i = hex ? 2 : 0; i < word.length; i++) {
		char c = word.start[i];
		const char *digit = memchr(digits, c >= 'A' && c <= 'F' ? c - 'A' + 'a' : c, base);

		if (!digit || *number > MAX_NUMBER)
			return false;
		*number = *number * base + (digit - digits);
	}
	return word.length;
}

static bool parse_value(const struct key *key, struct word word, u32 *value)
{
	const char *names = key->names ?: "";
	u64 number;

	for (*value = key->end; *names; ++*value) {
		struct word name = next_word(&names, BLANKS);

		if (name.length == word.length && !memcmp(name.start, word.start, word.length))
			return true;
	}
	if (!parse_number(word, &number) || number < key->min || number >= key->end)
		return false;
	*value = number;
	return true;
}

static const char *parse_setting(struct shca_fault_rule *rule, struct word name, const char **text)
{
	const struct action *action = &actions[rule->action];
	int key = 0;

	while (key < SHCA_FAULT_KEYS && !word_is(name, keys[key].name))
		key++;
	if (key == SHCA_FAULT_KEYS)
		return "a key is unknown";
	if (!(BIT(key) & (action->keys | TRIGGERS)))
		return "a key does not apply to this action";
	if (rule->given & BIT(key))
		return "a key is given twice";
	if (**text != '=')
		return "a key has no value";
	++*text;
	rule->given |= BIT(key);
	return parse_value(&keys[key], next_word(text, BLANKS), &rule->values[key]) ?
		       NULL :
		       keys[key].bad_value;
}

static const char *check_whole(const struct shca_fault_rule *rule)
{
	if (rule->action == SHCA_FAULT_FAIL && !(rule->given & KEY(VERB)))
		return "fail needs verb=";
	if ((rule->given & KEY(NTH)) && (rule->given & TRIGGERS) != KEY(NTH))
		return "nth excludes after, percent and seed";
	if ((rule->given & KEY(SEED)) && !(rule->given & KEY(PERCENT)))
		return "seed needs percent";
	if ((rule->action == SHCA_FAULT_FAIL_QP || rule->action == SHCA_FAULT_OVERFLOW_CQ) &&
	    (rule->given & KEY(QP)) && rule->values[SHCA_FAULT_QP] <= 1)
		return "QP0 and QP1 cannot be made to fail";
	return NULL;
}

const char *shca_fault_parse(struct shca_fault_rule *rule, const char *text, size_t length)
{
	const char *rest = rule->text;
	struct word word;

	memset(rule, 0, sizeof(*rule));
	if (length >= sizeof(rule->text))
		return "it is too long";
	memcpy(rule->text, text, length);
	if (strcspn(rule->text, "\n") != length)
		return "it is not one line of text";

	word = next_word(&rest, BLANKS);
	while (rule->action < SHCA_FAULT_ACTIONS && !word_is(word, actions[rule->action].name))
		rule->action++;
	if (rule->action == SHCA_FAULT_ACTIONS)
		return "the action is unknown";
	rule->values[SHCA_FAULT_MS] = actions[rule->action].default_ms;

	for (word = next_word(&rest, BLANKS "="); *word.start;
	     word = next_word(&rest, BLANKS "=")) {
		const char *refusal = parse_setting(rule, word, &rest);

		if (refusal)
			return refusal;
	}
	return check_whole(rule);
}
