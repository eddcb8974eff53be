/* Changes to whole tokens. Most leave the syntax sound, so they reach the checks behind it. */
#include <ctype.h>

#include "tests/fuzz/fuzz.h"

#define MAX_RUN_TOKENS 12
#define MAX_REPEATS 80

static const char *const edges[] = {
	"0",
	"-1",
	"1",
	"63",
	"64",
	"65535",
	"65536",
	"2147483648",
	"4294967296",
	"9007199254740993",
	"4611686018427387904",
	"9223372036854775807",
	"-9223372036854775808",
	"18446744073709551616",
	"-0.0",
	"0.5",
	"1e308",
	"-1e308",
	"1e999",
	"5e-324",
	"NaN",
	"-Infinity",
	"true",
	"null",
	"[]",
	"{}",
	"[[1]]",
	"\"\"",
	"\"\\u0000\"",
	"\"\\ud800\"",
	"\"\\n\"",
	"\"é\"",
	"\"\xff\"",
};

struct span {
	const char *start, *end;
};

static bool is_word_part(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

/* The word at @at, or else its one byte. */
static struct span token_at(const struct text *text, const char *at)
{
	struct span token = { at, at < text_string(text) + text->length ? at + 1 : at };

	while (is_word_part(*at) && token.start > text_string(text) &&
	       is_word_part(token.start[-1]))
		token.start--;
	while (is_word_part(*at) && is_word_part(*token.end))
		token.end++;
	return token;
}

static const char *pick_place(const struct text *text, struct random *random)
{
	return text_string(text) + random_below(random, text->length);
}

static struct span pick_word(const struct text *text, struct random *random)
{
	const char *at = pick_place(text, random);

	while (*at && !is_word_part(*at))
		at++;
	return token_at(text, at);
}

static struct span pick_run(const struct text *text, struct random *random)
{
	struct span run = token_at(text, pick_place(text, random));

	for (uint64_t more = random_below(random, MAX_RUN_TOKENS); more > 0; more--)
		run.end = token_at(text, run.end).end;
	return run;
}

/* What stands between two of JSON's commas, or after a colon: often a whole member or value. */
static struct span pick_item(const struct text *text, const char *opener, struct random *random)
{
	const char *at = pick_place(text, random);
	struct span item;

	at += strcspn(at, opener);
	item.start = at += *at != '\0';
	for (int depth = 0; *at && (depth > 0 || !strchr(",]}", *at)); at++)
		depth += !!strchr("[{", *at) - !!strchr("]}", *at);
	item.end = at;
	return item;
}

static struct span pick_edge(struct random *random)
{
	const char *edge = edges[random_below(random, ARRAY_SIZE(edges))];

	return (struct span){ edge, edge + strlen(edge) };
}

static void add_span(struct text *out, const char *start, const char *end)
{
	text_add_bytes(out, start, (size_t)(end - start));
}

void text_add_mutant(struct text *out, const struct text *input, const struct text *seeds,
		     struct random *random)
{
	const char *end = text_string(input) + input->length;
	const char byte = (char)random_next(random);
	struct span cut = pick_run(input, random), put = cut;
	uint64_t times = 1;

	switch (random_below(random, 10)) {
	case 0:
		times = random_below(random, 2) * random_below(random, MAX_REPEATS);
		break;
	case 1:
		put = pick_run(seeds, random);
		break;
	case 2:
		cut.end = random_below(random, 4) ? MIN(cut.start + 1, end) : end;
		put = (struct span){ &byte, &byte + 1 };
		break;
	case 3:
	case 4:
		cut = pick_word(input, random);
		put = pick_word(seeds, random);
		break;
	case 5:
		cut = pick_word(input, random);
		put = pick_edge(random);
		break;
	case 6:
	case 7:
		cut = pick_item(input, ":[", random);
		put = pick_edge(random);
		break;
	case 8:
		cut = pick_item(input, ":[", random);
		put = pick_item(seeds, ":[", random);
		break;
	default:
		cut = pick_item(input, ",", random);
		put = pick_item(seeds, ",", random);
	}
	add_span(out, text_string(input), cut.start);
	for (; times > 0; times--)
		add_span(out, put.start, put.end);
	add_span(out, cut.end, end);
}
