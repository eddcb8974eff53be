/* Targets, in all three spellings. */
#include "task/target/target.h"
#include "task/target/parse.h"

#include "tests/fuzz/fuzz.h"

static void check_same(const struct target *a, const struct target *b)
{
	must(streq(a->text, b->text));
	must(a->architecture == b->architecture || streq(a->architecture, b->architecture));
	must(memcmp(a->facts, b->facts, sizeof(a->facts)) == 0);
}

bool fuzz_target(const struct text *input)
{
	autotarget *target = NULL;
	autotarget *from_text = NULL;
	autotarget *from_json = NULL;
	autojson *json = NULL;

	if (!accepted(target_parse(text_string(input), &target, &fuzz_error)))
		return false;
	must(is_utf8(target->text) && !has_control_character(target->text));
	must(accepted(target_parse(target->text, &from_text, &fuzz_error)));
	check_same(target, from_text);
	json = target_to_json(target);
	must(json && accepted(target_from_json(json, &from_json, &fuzz_error)));
	check_same(target, from_json);
	return true;
}
