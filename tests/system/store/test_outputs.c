/* No output replaces a file of a store, or an input of its own command. */
#include "tests/support/harness.h"

static const char *const writers[] = {
	"export --format csv -o",
	"get gemm --format header -o",
	"report -o",
	"lock gemm -o",
	"backup",
};

static void fill(const char *store)
{
	run_ok("autotune tune --store %s --name t --param P=1,2 --repeat 1 -- true {P}", store);
}

static const char *contents(const char *store)
{
	return run_ok("autotune check --store %s >/dev/null && stat -c %%i %s/data.mdb %s/*lock* "
		      "&& "
		      "autotune export --format csv --store %s",
		      store, store, store, store)
		.out;
}

static void no_path_leads_an_output_into_a_store(STATE)
{
	static const char *const paths[] = {
		"store/data.mdb",     "store/lock.mdb",
		"store/jobs.lock",    "store/seal",
		"other/data.mdb",     "other/../store/./data.mdb",
		"symbolic",	      "hard",
		"hard-lock",	      "alias/data.mdb",
		"alias/batches.lock", "/proc/self/fd/7 7<store/data.mdb",
	};
	const char *own, *other;

	fill("store");
	fill("other");
	run_ok("ln -s store/data.mdb symbolic && ln -s store alias && ln store/data.mdb hard && "
	       "ln store/lock.mdb hard-lock && autotune export --format csv && "
	       "autotune export --format csv --store other");
	own = contents("store");
	other = contents("other");
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		for (size_t j = 0; j < ARRAY_SIZE(paths); j++)
			run_expecting(2, "autotune %s %s", writers[i], paths[j]);
	assert_contains(run_expecting(2, "autotune jobs >>store/data.mdb").err, "store's own file");
	assert_string_equal(contents("store"), own);
	assert_string_equal(contents("other"), other);
	assert_string_equal(run_ok("find . -name '*.tmp'").out, "");
	run_ok("autotune export --format csv -o store/trials.csv && autotune report -o seal");
}

static void a_running_daemon_keeps_its_store(STATE)
{
	fill("store");
	start_daemon("--devices none");
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		run_expecting(2, "autotune %s store/data.mdb", writers[i]);
	assert_contains(run_ok("autotune check && autotune get t").out, "P=");
}

static void a_store_that_the_command_itself_makes_is_kept(STATE)
{
	run_expecting(2, "mkdir new && autotune export --format csv --store new -o new/data.mdb");
	run_ok("autotune check new");
}

static void only_a_backup_replaces_a_backup(STATE)
{
	fill("store");
	run_ok("mkdir kept && autotune backup kept/data.mdb && ln kept/data.mdb yesterday && "
	       "autotune backup kept/data.mdb");
	assert_contains(run_expecting(2, "autotune report -o kept/data.mdb").err, "or a backup");
	run_ok("autotune check kept/data.mdb");
}

static void keys_and_packages_stay_out_of_a_store(STATE)
{
	const char *before;

	fill("store");
	run_ok("ln -s store/data.mdb key.pub");
	run_expecting(2, "autotune pack site --name p --new-key --key key");
	run_expecting(2, "autotune pack site --name p --new-key --key store/batches.lock");
	run_expecting(2, "autotune pack store/batches.lock --name p --new-key --key good");
	run_ok("autotune pack site --name p --new-key --key good");
	before = contents("store");
	run_ok("ln -s ../store/data.mdb site/q-1.jsonl.gz && ln -s ../good site/r-1.jsonl.gz");
	run_expecting(2, "autotune pack site --name q --key good");
	assert_contains(run_expecting(2, "autotune pack site --name r --key good").err, "an input");
	assert_string_equal(contents("store"), before);
}

static void a_task_and_what_it_is_made_of_are_not_replaced(STATE)
{
	static const char *const inputs[] = { "t.json", "t.c",	 "./t.h",
					      "x.bin",	"alias", "autotune.lock" };
	const char *before;

	write_task("t",
		   "'params': {'P': [1]}, 'default': {'P': 1}, 'args': [{'name': 'x', 'type': "
		   "'uint8', "
		   "'size': 1, 'access': 'readwrite', 'file': 'x.bin'}]",
		   "#include \"t.h\"\n#include \"tuned.h\"\nvoid kernel(unsigned char *x) { *x += "
		   "P; }\n");
	run_ok("echo '#define Q 1' >t.h && printf x >x.bin && touch tuned.h && ln -s t.c alias && "
	       "autotune lock t.json");
	before = run_ok("cat t.* x.bin autotune.lock").out;
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		assert_contains(
			run_expecting(2, "autotune get t.json --format source -o %s", inputs[i])
				.err,
			"is an input of this command");
	assert_string_equal(run_ok("cat t.* x.bin autotune.lock").out, before);
	run_ok("autotune get t.json --format header -o tuned.h && echo >>tuned.h && "
	       "autotune get t.json --format header -o tuned.h && autotune lock");
}

static void a_model_is_not_replaced_by_what_its_run_writes(STATE)
{
#ifdef HAVE_ONNX
	static const char *const options[] = { "--graph-before", "--io-dump", "--profile",
					       "--fast-run --fast-run-algo-policy" };

	if (run("cp /usr/share/libonnx-testdata/data/node/test_relu/model.onnx m.onnx").status != 0)
		skip();
	run_ok("cp m.onnx kept.onnx && autotune jobs && autotune run m.onnx --bin-io-dump in");
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		run_expecting(2, "autotune run m.onnx %s m.onnx", options[i]);
		run_expecting(2, "autotune run m.onnx %s store/data.mdb", options[i]);
	}
	run_ok("cp in/x.npy in/y.npy");
	assert_contains(
		run_expecting(2, "autotune run m.onnx --input x=in/y.npy --bin-out-dump in").err,
		"is an input");
	run_ok("cmp m.onnx kept.onnx && cmp in/x.npy in/y.npy && autotune check");
#else
	skip();
#endif
}

static void a_link_at_the_temporary_name_is_not_followed(STATE)
{
	write_file("precious", "kept");
	run_ok("sh -c 'ln -s precious out.$$.tmp && exec autotune get gemm -o out'");
	assert_string_equal(read_file("precious"), "kept");
	assert_contains(read_file("out"), "config");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(no_path_leads_an_output_into_a_store),
		TEST(a_running_daemon_keeps_its_store),
		TEST(a_store_that_the_command_itself_makes_is_kept),
		TEST(only_a_backup_replaces_a_backup),
		TEST(keys_and_packages_stay_out_of_a_store),
		TEST(a_task_and_what_it_is_made_of_are_not_replaced),
		TEST(a_model_is_not_replaced_by_what_its_run_writes),
		TEST(a_link_at_the_temporary_name_is_not_followed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
