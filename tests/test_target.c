#include "tests/harness.h"

static json_t *described(const char *text)
{
	autotarget *target = NULL;
	autotarget *from_text = NULL;
	autotarget *from_json = NULL;
	autojson *json = NULL;

	if (target_parse(text, &target, &test_error) < 0)
		return NULL;
	json = target_to_json(target);
	assert_ok(target_parse(target->text, &from_text, &test_error));
	assert_ok(target_parse(dump(json), &from_json, &test_error));
	assert_string_equal(from_text->text, target->text);
	assert_string_equal(from_json->text, target->text);
	return keep_json(STEAL(json));
}

static void spellings_mean_the_same(STATE)
{
	json_t *plain = described("cuda -model='RTX 3090' -arch=sm_86 -max_threads_per_block=1024");

	assert_true(json_equal(
		plain,
		described(
			"  CUDA --arch sm_86 --model \"RTX 3090\" --max_threads_per_block=1024")));
	assert_true(
		json_equal(plain, described(quotes("{'kind': 'cuda', 'model': 'RTX 3090', 'arch': "
						   "'sm_86', 'max_threads_per_block': 1024}"))));
	assert_true(json_equal(plain, described("nvidia/geforce -arch=sm_86 -model='RTX 3090'")));
	assert_json(at(plain, "keys"), "['cuda', 'gpu']");
	assert_string_equal(string_at(described("llvm -note=\"it's a \\\\ and a \\\"\""), "note"),
			    "it's a \\ and a \"");
}

static void what_would_not_read_back_is_dropped_or_refused(STATE)
{
	assert_true(json_equal(described("cuda"), described("cuda -tag=a -package=b")));
	assert_null(described("cuda -kind=llvm"));
	assert_contains(test_error.message, "'kind' cannot be the name of an option");
	assert_null(described("cuda --arch ''"));
	assert_contains(test_error.message, "'arch' has no value");
	assert_null(described(format("cuda -device=%05000d", 0)));
	assert_contains(test_error.message, "over 8192 bytes");
}

static void keys_are_derived(STATE)
{
	assert_json(at(described("opencl -device=mali"), "keys"), "['mali', 'opencl', 'gpu']");
	assert_json(at(described("llvm -target=armv7l-linux-gnueabihf -device=board"), "keys"),
		    "['arm_cpu', 'cpu', 'board']");
	assert_json(at(described("llvm -keys=x,y,x -device=z"), "keys"), "['x', 'y', 'z']");
	assert_json(at(described("llvm -mattr=+neon"), "keys"), "['cpu']");
	assert_json(at(described("ext_dev"), "keys"), "[]");
}

static void faults_name_their_cause(STATE)
{
	static const char *const cases[][2] = {
		{ "", "empty" },
		{ "tpu", "unknown kind 'tpu'" },
		{ "llvm mcpu=x", "'mcpu=x' is no option" },
		{ "llvm -mcpu=", "no value" },
		{ "llvm -a=1 -a=2", "twice" },
		{ "llvm -a='b", "not closed" },
		{ "cuda -max_num_threads=12abc", "'12abc'" },
		{ "{\"arch\": 1}", "no kind" },
		{ "{", "not valid JSON" },
		{ "acme/chip", "unknown tag" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(described(cases[i][0]));
		assert_contains(test_error.message, cases[i][1]);
	}
}

static void the_corpus_of_targets_is_understood(STATE)
{
	static const char *const fields[] = { "kind", "device", "model", "keys", "package" };
	char *rest = format("%s", read_file(corpus_path("tophub/targets.jsonl")));
	size_t count = 0;

	for (const char *line; (line = strsep(&rest, "\n")) && *line; count++) {
		json_t *expected = keep_json(json_loads(line, 0, NULL));
		json_t *got;

		write_file("target", string_at(expected, "target"));
		got = described(string_at(expected, "target"))
			      ? run_ok("autotune target --json \"$(cat target)\"").json
			      : NULL;

		expect(!!got == json_get_bool(expected, "valid"), "%s: %s", line,
		       got ? "accepted" : test_error.message);
		for (size_t i = 0; got && i < ARRAY_SIZE(fields); i++)
			expect(!json_object_get(expected, fields[i]) ||
				       json_equal(at(expected, fields[i]), at(got, fields[i])),
			       "%s: got %s", line, dump(got));
	}
	assert_int_equal(count, 77);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(spellings_mean_the_same),
		TEST(what_would_not_read_back_is_dropped_or_refused),
		TEST(keys_are_derived),
		TEST(faults_name_their_cause),
		TEST(the_corpus_of_targets_is_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
