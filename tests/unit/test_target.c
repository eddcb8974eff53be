#include "task/target/match.h"
#include "task/target/parse.h"
#include "tests/support/harness.h"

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
	assert_true(json_equal(
		plain,
		described("cuda -arch sm_86 -model=RTX\\ 3090 -max_threads_per_block 1024")));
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

static void release_target(void *target)
{
	target_free(target);
}

static const struct target *target_of(const char *text)
{
	struct target *target = NULL;

	assert_ok(target_parse(text, &target, &test_error));
	return keep_until_end(target, release_target);
}

static void an_architecture_equals_only_itself(STATE)
{
	static const char *const cases[][2] = {
		{ "-mtriple=wasm32", "wasm32" },
		{ "-mtriple=riscv32-unknown-elf", "riscv32" },
		{ "-mtriple=loongarch64-linux-gnu -keys=x86,cpu", "loongarch64" },
		{ "-mtriple=riscv64-linux-gnu -device=arm_cpu", "riscv64" },
		{ "-mtriple=powerpc64le-linux-gnu", "ppc64le" },
		{ "-mtriple=powerpc64-linux-gnu", "ppc64" },
		{ "-mtriple=arm64-apple-darwin", "aarch64" },
		{ "-mtriple=aarch64_be-linux-gnu", "aarch64_be" },
		{ "-mtriple=thumbv7em-none-eabi", "arm" },
		{ "-mtriple=i686-linux-gnu -mcpu=haswell", "x86" },
		{ "-mcpu=sifive-u74", "riscv64" },
		{ "-mcpu=thunderx2t99", "aarch64" },
		{ "-mcpu=cortex-a9+nofp", "arm" },
		{ "-mcpu=nehalem", "x86_64" },
		{ "-mattr=-avx512f", "x86_64" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(target_of(format("llvm %s", cases[i][0]))->architecture,
				    cases[i][1]);
	assert_null(target_of("llvm -mcpu=generic")->architecture);
}

/* As a store has them from a release that knew fewer CPUs. */
static void a_spelled_target_keeps_its_keys(STATE)
{
	assert_string_equal(target_of("llvm -keys=cpu -mcpu=kryo")->text,
			    "llvm -keys=cpu -mcpu=kryo");
	assert_string_equal(target_of("llvm -mcpu=kryo")->text,
			    "llvm -keys=arm_cpu,cpu -mcpu=kryo");
}

static int64_t vector_bytes_by_clang(const char *options)
{
	const char *macros = run_ok("clang --target=x86_64 %s -dM -E -x c /dev/null", options).out;

	return strstr(macros, "__AVX512F__") ? 64 : strstr(macros, "__AVX__") ? 32 : 16;
}

static void assert_vector_bytes(const char *options, int64_t bytes)
{
	const struct target *target = target_of(format("llvm %s", options));

	expect(target->known_facts & 1U << FACT_VECTOR_BYTES &&
		       target->facts[FACT_VECTOR_BYTES] == bytes,
	       "%s: %d bytes, not %d", options, (int)target->facts[FACT_VECTOR_BYTES], (int)bytes);
}

static void features_are_turned_on_and_off_in_order(STATE)
{
	assert_vector_bytes("-mcpu=tigerlake", 64);
	assert_vector_bytes("-mcpu=tigerlake -mattr=-avx512f", 32);
	assert_vector_bytes("-mcpu=tigerlake -mattr=-avx512vl", 64);
	assert_vector_bytes("-mcpu=znver4 -mattr=+fma,-avx", 16);
	assert_vector_bytes("-keys=avx512,cpu -mattr=-avx2", 32);
	assert_vector_bytes("--mattr -avx512f --march tigerlake", 32);
	assert_vector_bytes("-mattr=+avx512bw", 64);
	assert_vector_bytes("-mattr=+avx512f,-avx512f", 32);
	assert_vector_bytes("-mattr=-avx512f,+avx512f", 64);
	assert_vector_bytes("-mattr=-avx512f", 16);
	assert_vector_bytes("-mtriple=riscv64 -mattr=+v,+zvl256b", 32);
}

static char *cpus_of_clang(const char *triple)
{
	return format("%s", run_ok("clang --target=%s --print-supported-cpus 2>&1 | "
				   "awk '/^\t/ && $1 != \"generic\" { print $1 }'",
				   triple)
				    .out);
}

static void the_cpus_that_clang_lists_are_known(STATE)
{
	static const char *const families[][2] = {
		{ "x86_64", "x86" },	{ "aarch64", "a" },   { "arm", "a" },
		{ "riscv64", "riscv" }, { "s390x", "s390x" },
	};
	size_t count = 0;

	if (run("clang --version").status != 0)
		skip();
	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		char *rest = cpus_of_clang(families[i][0]);

		for (const char *cpu; (cpu = strsep(&rest, "\n")) && *cpu; count++) {
			const char *option = format("-mcpu=%s", cpu);
			const char *found = target_of(format("llvm %s", option))->architecture;

			expect(found && after_prefix(found, families[i][1]), "%s is unknown", cpu);
			if (streq(found, "x86_64"))
				assert_vector_bytes(
					option, vector_bytes_by_clang(format("-march=%s", cpu)));
		}
	}
	assert_true(count > 200);
}

static void tags_have_their_limits(STATE)
{
	const struct target *a100 = target_of("nvidia/nvidia-a100");

	assert_int_equal(a100->facts[FACT_MAX_SHARED_BYTES], 48 << 10);
	assert_int_equal(a100->facts[FACT_COMPUTE_CAPABILITY], 80);
	assert_int_equal(target_of("nvidia/new -max_shared_memory_per_block=99")
				 ->facts[FACT_MAX_SHARED_BYTES],
			 99);
	assert_int_equal(target_of("apple/m1-gpu")->facts[FACT_MAX_THREADS], 1024);
	assert_int_equal(target_of("apple/m1-gpu-restricted")->facts[FACT_MAX_THREADS], 256);
	assert_int_equal(target_of("aws/cpu/c5.large")->facts[FACT_VECTOR_BYTES], 64);
	assert_string_equal(string_at(described("arm/pixel2"), "model"), "snapdragon835");
	assert_json(at(described("arm/rasp3b"), "keys"), "['arm_cpu', 'cpu']");
	assert_string_equal(target_of("arm/rasp4b")->architecture, "arm");
	assert_string_equal(target_of("arm/rasp4b64")->architecture, "aarch64");
	assert_string_equal(target_of("riscv/sifive-e31")->architecture, "riscv32");
	assert_string_equal(target_of("riscv/sifive-u74")->architecture, "riscv64");
}

static bool same_machine(const char *a, const char *b)
{
	return target_same_machine(target_of(a), target_of(b));
}

static void one_model_without_a_conflict_is_one_machine(STATE)
{
	assert_true(same_machine("cuda -model=t4", "cuda -model=t4 -mtriple=nvptx64"));
	assert_false(same_machine("cuda -model=t4 -arch=sm_75", "cuda -model=t4 -arch=sm_70"));
	assert_false(same_machine("cuda -model=t4", "opencl -model=t4"));
	assert_false(same_machine("cuda", "cuda -arch=sm_75"));
	assert_false(same_machine("cuda -model=t4", "cuda -model=t4 -recording=1"));
	assert_false(same_machine("llvm -model=m -mcpu=haswell", "llvm -model=m -mtriple=arm64"));
}

static int64_t thread_limit(const char *asked, const char *origin)
{
	return target_thread_limit(target_of(format("rocm %s", asked)),
				   target_of(format("rocm %s", origin)));
}

static void tvms_default_thread_limit_spares_what_is_known_to_run(STATE)
{
	const char *printed = "-model=a -max_num_threads=256";

	assert_int_equal(thread_limit(printed, "-model=a"), NO_LIMIT);
	assert_int_equal(thread_limit(printed, "-model=b -max_num_threads=256"), NO_LIMIT);
	assert_int_equal(thread_limit(printed, "-model=b"), 256);
	assert_int_equal(thread_limit("-max_num_threads=256", ""), 256);
	assert_int_equal(thread_limit("-model=a -max_num_threads=128", "-model=a"), 128);
	assert_int_equal(thread_limit("-model=a -max_threads_per_block=256", "-model=a"), 256);
	assert_int_equal(thread_limit(format("%s -max_threads_per_block=512", printed), printed),
			 512);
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
		TEST(an_architecture_equals_only_itself),
		TEST(a_spelled_target_keeps_its_keys),
		TEST(features_are_turned_on_and_off_in_order),
		TEST(the_cpus_that_clang_lists_are_known),
		TEST(tags_have_their_limits),
		TEST(one_model_without_a_conflict_is_one_machine),
		TEST(tvms_default_thread_limit_spares_what_is_known_to_run),
		TEST(faults_name_their_cause),
		TEST(the_corpus_of_targets_is_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
