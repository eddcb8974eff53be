/* Pulling from a TopHub mirror and from a signed repository, and making one. */
#include <signal.h>

#include "base/clock.h"
#include "tests/support/gated.h"
#include "tests/support/tvm_log.h"
#include "tests/support/web_server.h"

#define GPU "cuda -model=a"
#define PACK "autotune pack www --name team --key key --store maker"

static struct web_server *start_mirror(void)
{
	struct web_server *server = start_web_server();

	write_file("www/cuda_v0.10.log",
		   format("%s%s", tvm_line(GPU, 1, 1, "1"), tvm_line(GPU, 2, 2, "1")));
	configure("[download]\ntimeout = 1s\nattempts = 2");
	return server;
}

static void assert_no_packages(void)
{
	assert_json(run_ok("autotune packages --json").json, "{'packages': []}");
	assert_int_equal(tvm_id(GPU, 1), 0);
}

static void a_target_selects_its_package_and_the_answer_names_it(STATE)
{
	struct web_server *server = start_mirror();
	json_t *package;

	write_file("www/arm_cpu_v0.08.log",
		   tvm_line("llvm -device=arm_cpu -model=pi -mtriple=armv7l-linux-gnueabihf", 1, 7,
			    "9"));
	write_file("www/llvm_v0.04.log", tvm_line("llvm -mcpu=skylake-avx512", 1, 8, "1"));
	setenv("TOPHUB_LOCATION", format("%s/elsewhere", server->url), 1);
	assert_string_equal(
		run_ok("autotune pull --target 'llvm -mtriple=aarch64-linux-gnu' --from %s/",
		       server->url)
			.out,
		"arm_cpu 0.08: installed, 1 records\n");
	run_ok("autotune pull llvm");
	assert_string_equal(
		string_at(tvm_answer("llvm -mtriple=aarch64-linux-gnu", 1), "origin.package"),
		"arm_cpu");
	assert_contains(run_ok("autotune get --workload '[\"op\", 1]' --target 'llvm "
			       "-mtriple=aarch64-linux-gnu'")
				.err,
			"-model=pi");
	assert_int_equal(tvm_id("llvm", 1), 8);
	package = at(run_ok("autotune packages --json").json, "packages.0");
	assert_contains(run_ok("sha256sum www/arm_cpu_v0.08.log").out,
			string_at(package, "sha256"));
	assert_contains(run_expecting(2, "autotune pull --target metal").err, "no package");
}

static void a_missing_package_is_not_replaced_by_the_next_keys(STATE)
{
	struct web_server *server = start_mirror();

	write_file("www/llvm_v0.04.log", tvm_line("llvm", 1, 8, "1"));
	assert_contains(
		run_expecting(1, "autotune pull --target 'llvm -mtriple=aarch64-linux-gnu'").err,
		"arm_cpu_v0.08.log: the server answers with HTTP status 404");
	assert_int_equal(server->requests, 1);
}

static void the_password_of_a_mirror_is_never_shown(STATE)
{
	const char *address = after_prefix(start_mirror()->url, "http://");
	const char *shown =
		run("from='--from http://me:hush@%s'; exec 2>&1; autotune pull cuda $from --json; "
		    "autotune packages upgrade --json; autotune pull llvm $from; "
		    "autotune packages --json; autotune jobs --json",
		    address)
			.out;

	assert_contains(shown, format("http://%s", address));
	assert_lacks(shown, "hush");
	assert_int_equal(tvm_id(GPU, 1), 1);
}

static void an_unchanged_package_is_not_downloaded_again(STATE)
{
	struct web_server *server = start_mirror();

	run_ok("autotune pull cuda");
	assert_contains(run_ok("autotune pull cuda").out, "up to date");
	assert_contains(run_ok("TOPHUB_LOCATION= autotune packages upgrade").out, "up to date");
	assert_int_equal(server->requests, 3);
	assert_int_equal(server->bodies, 1);
	assert_contains(
		run_expecting(3, "autotune explain --workload '[\"zz\"]' --target cuda").out,
		"autotune import LOG");
}

static void the_date_of_a_file_that_just_changed_is_not_relied_on(STATE)
{
	struct web_server *server = start_mirror();

	server->misbehaviour = KNOWS_ONLY_DATES;
	run_ok("autotune pull cuda && autotune pull cuda");
	assert_int_equal(server->bodies, 2);
}

static void local_records_come_first_and_outlive_packages(STATE)
{
	start_mirror();
	write_file("own.log", format("%s%s", tvm_line(GPU, 1, 5, "9"), tvm_line(GPU, 3, 6, "1")));
	run_ok("autotune pull cuda && autotune import own.log");
	assert_int_equal(tvm_id(GPU, 1), 5);
	assert_int_equal(tvm_id(GPU, 2), 2);
	assert_contains(run_ok("autotune import www/cuda_v0.10.log --store other && autotune "
			       "packages remove cuda")
				.out,
			"2 imported");
	assert_int_equal(tvm_id(GPU, 2), 0);
	assert_string_equal(run_ok("autotune export --format autotvm").out, read_file("own.log"));
	assert_contains(run_expecting(2, "autotune packages remove cuda").err, "no package 'cuda'");
}

static void a_faulty_download_changes_nothing(STATE)
{
	static const struct {
		enum misbehaviour misbehaviour;
		int requests;
		const char *cause;
	} cases[] = {
		{ CUTS_SHORT, 2, "bytes remaining" },
		{ IS_BUSY, 2, "503" },
		{ REDIRECTS_TO_A_FILE, 1, "\"file\"" },
		{ NEVER_ENDS, 1, "larger than" },
	};
	struct web_server *server = start_mirror();

	configure("max_mebibytes = 1");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		server->misbehaviour = (int)cases[i].misbehaviour;
		server->requests = 0;
		assert_contains(run_expecting(1, "autotune pull cuda").err, cases[i].cause);
		assert_int_equal(server->requests, cases[i].requests);
		assert_no_packages();
	}
	server->misbehaviour = IS_BUSY_ONCE;
	run_ok("autotune pull cuda");
}

static void a_faulty_tophub_file_changes_nothing(STATE)
{
	start_mirror();
	run_ok("mv www/cuda_v0.10.log good.log && cp good.log www/cuda_v0.09.log && sed -i "
	       "'s/\"ot\", 1/\"ot\", 3/' www/cuda_v0.09.log");
	assert_contains(
		run_expecting(
			1, "echo '<html>Sign in</html>' > www/cuda_v0.10.log; autotune pull cuda")
			.err,
		"HTML");
	assert_contains(
		run_expecting(1, "head -c -30 good.log > www/cuda_v0.10.log; autotune pull cuda")
			.err,
		"line 2: it is cut short");
	assert_contains(run_expecting(1, ": > www/cuda_v0.10.log; autotune pull cuda").err,
			"no records");
	assert_no_packages();

	run_ok("autotune pull cuda_v0.09 && cp good.log www/cuda_v0.10.log && autotune packages "
	       "upgrade");
	assert_contains(run_expecting(1, "autotune pull cuda_v0.09").err,
			"older than the installed 0.10");
	assert_contains(
		run_expecting(1, "cp www/cuda_v0.09.log www/cuda_v0.10.log; autotune pull cuda")
			.err,
		"another hash");
	assert_int_equal(tvm_id(GPU, 1), 1);
	assert_string_equal(run_ok("autotune export --format autotvm").out, read_file("good.log"));
}

static void a_silent_server_holds_up_only_the_pull_and_not_for_long(STATE)
{
	struct web_server *server = start_mirror();
	pid_t client;

	start_daemon("");
	server->misbehaviour = SAYS_NOTHING;
	assert_int_equal(tvm_id(GPU, 1), 0);
	assert_int_equal(server->requests, 0);
	client = start("autotune pull cuda 2> err");
	for (double begun = clock_now(); server->requests == 0; clock_sleep(0.01))
		expect(clock_now() - begun < 60, "no request came");
	assert_int_equal(tvm_id(GPU, 1), 0);
	run_ok("autotune tune gemm m=2 n=2 k=2 --trials 1");
	assert_int_not_equal(finish(client, 0), 0);
	assert_contains(read_file("err"), "too slow");
	assert_int_equal(server->requests, 2);
}

static void none_forbids_every_download(STATE)
{
	struct web_server *server = start_mirror();

	setenv("TOPHUB_LOCATION", "NONE", 1);
	assert_contains(run_expecting(1, "autotune pull cuda --from %s", server->url).err, "NONE");
	start_daemon("");
	run_expecting(1, "TOPHUB_LOCATION=%s autotune pull cuda", server->url);
	run_expecting(1, "autotune packages upgrade");
	run_expecting(3, "autotune explain --workload '[\"op\", 1]' --target cuda");
	assert_int_equal(server->requests, 0);
}

static void only_web_addresses_are_fetched(STATE)
{
	start_mirror();
	assert_contains(run_expecting(2, "autotune pull cuda --from \"file://$PWD/www\"").err,
			"no http or https URL");
	assert_contains(run_expecting(2, "autotune pull ../cuda").err, "no name");
}

static void a_proxy_is_used_and_progress_is_shown(STATE)
{
	struct web_server *proxy = start_mirror();
	struct web_server *origin = start_web_server();
	struct ran ran;

	configure(format("proxy = %s\ntimeout = 30s", proxy->url));
	proxy->misbehaviour = IS_SLOW;
	ran = run_ok("autotune pull cuda");
	assert_contains(ran.err, "] cuda_v0.10.log");
	assert_int_equal(proxy->requests, 1);
	assert_int_equal(origin->requests, 0);
}

static void a_package_is_installed_from_a_file(STATE)
{
	write_file("usb/cuda_v0.10.log", tvm_line(GPU, 1, 1, "1"));
	assert_contains(
		run_expecting(2, "cp usb/*.log plain.log; autotune packages install plain.log").err,
		"no name");
	run_ok("autotune packages install usb/cuda_v0.10.log");
	assert_string_equal(string_at(tvm_answer(GPU, 1), "origin.version"), "0.10");
	assert_contains(run_ok("autotune packages install usb/cuda_v0.10.log").out, "up to date");

	write_gated_task("[1, 50]", 50);
	run_ok("autotune tune t.json --store maker && autotune export --format package --name ours "
	       "--version 2.1 --store maker > any.bin");
	assert_contains(
		run_expecting(2, "zcat any.bin | head -n -1 | autotune packages install -").err,
		"cut short");
	assert_contains(run_ok("autotune packages install any.bin").out, "ours 2.1: installed");
	assert_string_equal(string_at(run_ok("autotune get t.json --require exact --json").json,
				      "origin.package"),
			    "ours");
	assert_contains(run_expecting(2, "autotune get t").err, "no task");
}

static struct web_server *start_repository(void)
{
	struct web_server *server = start_web_server();

	write_gated_task("[1, 50]", 50);
	run_ok("autotune tune t.json --store maker --trials 1 && " PACK " --new-key");
	configure(format("[repository office]\nurl = %s\nkey = %s", server->url,
			 run_ok("tail -n 1 key.pub").out));
	return server;
}

static void half_of_a_key_pair_is_not_kept(STATE)
{
	write_gated_task("[1]", 1);
	run_ok("autotune tune t.json --store maker --trials 1 && mkdir key.pub");
	assert_contains(run_expecting(1, PACK " --new-key").err, "key.pub");
	run_ok("rmdir key.pub && " PACK " --new-key && test -s key.pub");
}

static int64_t best_p(void)
{
	return integer_at(run_ok("autotune get t.json --require exact --json").json, "config.P");
}

static void a_signed_package_goes_from_one_store_to_another(STATE)
{
	struct web_server *server = start_repository();

	run_ok("minisign -V -p key.pub -m www/index.json");
	assert_contains(run_ok("autotune pull team").out, "team 1: installed");
	assert_int_equal(best_p(), 50);
	server->bodies = 0;
	assert_contains(run_ok("autotune pull").out, "up to date");
	assert_int_equal(server->bodies, 0);

	assert_contains(run_ok("autotune tune t.json --store maker >&2 && " PACK).out,
			"team-2.jsonl.gz: published, serial 2");
	assert_contains(run_ok("autotune packages upgrade").out, "team 2: installed");
	assert_int_equal(best_p(), 1);
	assert_contains(run_expecting(1, "autotune pull nothing").err, "no package");
}

static void an_upgrade_names_what_it_passes_over(STATE)
{
	struct ran ran;

	start_repository();
	assert_contains(run_ok("autotune packages upgrade").err, "no package is installed");
	write_file("cuda_v0.09.log", tvm_line(GPU, 1, 1, "1"));
	ran = run_ok("autotune packages install cuda_v0.09.log www/team-1.jsonl.gz && autotune "
		     "packages upgrade");
	assert_contains(ran.out, "team 1: up to date");
	assert_contains(ran.err, "cuda is not upgraded, since it was installed from a file");
	assert_lacks(ran.err, "team is not");
	assert_string_equal(run_ok("autotune packages upgrade --quiet").err, "");
	run_ok("autotune packages remove team && autotune pull team");
	assert_contains(
		run_ok("sed -i '/^.repository/,$d' test.conf && autotune packages upgrade").err,
		"team is not upgraded, since office is no longer known to offer it");
}

static void packing_is_reproducible(STATE)
{
	start_repository();
	run_ok("cp -r www first && sleep 1");
	assert_contains(run_ok(PACK).out, "unchanged, serial 1");
	run_ok("diff -r www first && rm -r www && " PACK " && diff -r www first");
	assert_contains(
		run_expecting(2, "autotune tune t.json --store maker >&2 && " PACK " --version 1")
			.err,
		"give a higher one");
	assert_contains(run_expecting(2, "sed -i s/team/meat/ www/index.json && " PACK).err,
			"not signed by this key");
	assert_contains(run_expecting(2, "autotune pack new --name x --key key --store empty").err,
			"nothing to pack");
}

static void a_repository_that_was_tampered_with_changes_nothing(STATE)
{
	static const char *const attacks[][2] = {
		{ "sed -i 's/\"serial\": 2/\"serial\": 3/' www/index.json",
		  "signature does not match" },
		{ "sed -i 's/serial 2/serial 9/' www/index.json.minisig",
		  "signature does not match" },
		{ "echo '<html>' > www/index.json.minisig", "not in minisign's format" },
		{ "minisign -G -W -f -p other.pub -s other && minisign -S -s other -m "
		  "www/index.json",
		  "another key" },
		{ "truncate -s -1 www/team-2.jsonl.gz", "does not have the hash" },
		{ "echo >> www/team-2.jsonl.gz", "larger than" },
		{ "cp first/index.json* www", "older than the one with 2" },
	};

	start_repository();
	run_ok("autotune pull && cp -r www first && autotune tune t.json --store maker && " PACK
	       " && cp -r www second");
	for (size_t i = 0; i < ARRAY_SIZE(attacks); i++) {
		run_ok("cp second/* www && %s", attacks[i][0]);
		assert_contains(run_expecting(1, "autotune pull office").err, attacks[i][1]);
		assert_int_equal(best_p(), 50);
	}
	run_ok("cp second/* www && autotune pull");
	assert_int_equal(best_p(), 1);
}

static void minisigns_own_keys_sign(STATE)
{
	write_file("own.log", tvm_line(GPU, 1, 1, "1"));
	run_ok("autotune import own.log --store maker && printf 'secret\\nsecret\\n' | minisign -G "
	       "-p key.pub -s key");
	assert_contains(run_expecting(2, PACK).err, "AUTOTUNE_KEY_PASSWORD");
	run_ok("AUTOTUNE_KEY_PASSWORD=secret " PACK " && minisign -V -p key.pub -m www/index.json");
	run_ok("rm -r www && minisign -G -W -f -p key.pub -s key && " PACK
	       " && minisign -V -p key.pub -m www/index.json");
	run_ok("autotune packages install www/team-1.jsonl.gz");
	assert_int_equal(tvm_id(GPU, 1), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_target_selects_its_package_and_the_answer_names_it),
		TEST(a_missing_package_is_not_replaced_by_the_next_keys),
		TEST(the_password_of_a_mirror_is_never_shown),
		TEST(an_unchanged_package_is_not_downloaded_again),
		TEST(the_date_of_a_file_that_just_changed_is_not_relied_on),
		TEST(local_records_come_first_and_outlive_packages),
		TEST(a_faulty_download_changes_nothing),
		TEST(a_faulty_tophub_file_changes_nothing),
		TEST(a_silent_server_holds_up_only_the_pull_and_not_for_long),
		TEST(none_forbids_every_download),
		TEST(only_web_addresses_are_fetched),
		TEST(a_proxy_is_used_and_progress_is_shown),
		TEST(a_package_is_installed_from_a_file),
		TEST(a_signed_package_goes_from_one_store_to_another),
		TEST(an_upgrade_names_what_it_passes_over),
		TEST(packing_is_reproducible),
		TEST(a_repository_that_was_tampered_with_changes_nothing),
		TEST(minisigns_own_keys_sign),
		TEST(half_of_a_key_pair_is_not_kept),
	};

	signal(SIGPIPE, SIG_IGN);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
