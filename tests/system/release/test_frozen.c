/* What each release wrote still opens, and what it answered is still the answer. See
 * scripts/freeze. */
#include <glob.h>
#include <signal.h>

#include "tests/support/harness.h"

/* These return where @now falls short of @then, or NULL. */
static const char *json_shortfall(const json_t *then, const json_t *now, bool only_types,
				  const char *path)
{
	const char *key, *found = NULL;
	json_t *value;
	size_t i;

	if (!now)
		return format("%s is gone", path);
	if (json_is_object(then) && json_is_object(now)) {
		json_object_foreach((json_t *)then, key, value)
			found = found ? found
				      : json_shortfall(value, json_object_get(now, key), only_types,
						       format("%s.%s", path, key));
		return found;
	}
	if (json_is_array(then) && json_is_array(now)) {
		if (!only_types && json_array_size(then) != json_array_size(now))
			return format("%s has another length", path);
		json_array_foreach(then, i, value)
			if (!found && i < json_array_size(now))
				found = json_shortfall(value, json_array_get(now, i), only_types,
						       format("%s.%zu", path, i));
		return found;
	}
	if (json_equal(then, now) ||
	    (only_types &&
	     (json_is_null(then) || json_is_null(now) || json_typeof(then) == json_typeof(now) ||
	      (json_is_number(then) && json_is_number(now)) ||
	      (json_is_boolean(then) && json_is_boolean(now)))))
		return NULL;
	return format("%s has changed", path);
}

static const char *lost_line(const char *then, const char *now)
{
	const char *lines = format("\n%s", now);

	for (char *rest = format("%s", then), *line; (line = strsep(&rest, "\n")) && *line;)
		if (!strstr(lines, format("\n%s\n", line)))
			return format("'%s' is gone", line);
	return NULL;
}

static const char *shortfall(const char *kind, const char *then, const char *now)
{
	autojson *old = json_loads(then, 0, NULL);
	autojson *new = json_loads(now, 0, NULL);

	if (after_prefix(kind, "keeps"))
		return lost_line(then, now);
	if (old)
		return json_shortfall(old, new, after_prefix(kind, "alike"), "");
	return streq(then, now) ? NULL : "the text has changed";
}

/*
 * A line with a kind and a command, and then its output, with a tab before each line. Comments are
 * passed over, and so are the commands that @amendments has.
 */
static size_t replay(char *transcript, const char *amendments)
{
	size_t count = 0;

	for (char *line; (line = strsep(&transcript, "\n")) && *line; count++) {
		autotext then = { 0 };
		const char *fault;
		struct ran ran;

		while (transcript && *transcript == '\t')
			text_printf(&then, "%s\n", strsep(&transcript, "\n") + 1);
		if (*line == '#' || strstr(amendments, format("\n%s\n", line)))
			continue;
		ran = run_ok("%s", strchr(line, ' '));
		fault = shortfall(line, text_string(&then), ran.out);
		expect(then.length > 0 && !fault, "%s\n%s in: %s", line,
		       fault ? fault : "nothing was recorded", ran.out);
	}
	return count;
}

static void release_glob(void *found)
{
	globfree(found);
}

static void every_release_keeps_its_promises(STATE)
{
	static glob_t releases;

	setenv("SOURCE", source_path(""), 1);
	setenv("BUILD", build_path(""), 1);
	run_ok("ln -s \"$SOURCE/tests/frozen\" frozen");
	assert_int_equal(
		glob("frozen/*/transcript", 0, NULL, keep_until_end(&releases, release_glob)), 0);
	for (size_t i = 0; i < releases.gl_pathc; i++) {
		char *transcript = format("%s", read_file(releases.gl_pathv[i]));
		const char *amendments;
		pid_t daemon;

		run_ok("cp -r \"$(dirname %s)\" %zu && chmod -R u+w %zu", releases.gl_pathv[i], i,
		       i);
		assert_int_equal(chdir(format("%zu", i)), 0);
		run_ok("mkdir store && gunzip <data.mdb.gz >store/data.mdb");
		daemon = start_daemon("--devices cpu");
		amendments = access("amendments", F_OK) == 0 ? read_file("amendments") : "";
		replay(format("%s", amendments), "");
		assert_true(replay(transcript, amendments) > 0);
		finish(daemon, SIGTERM);
		assert_int_equal(chdir(".."), 0);
	}
}

static void only_additions_pass(STATE)
{
	assert_null(shortfall("same", "{\"a\": [1]}", "{\"a\": [1], \"b\": 2}"));
	assert_non_null(shortfall("same", "{\"a\": [1]}", "{\"a\": [2]}"));
	assert_non_null(shortfall("same", "{\"a\": [1]}", "{\"a\": []}"));
	assert_non_null(shortfall("same", "a\n", "a\nb\n"));
	assert_null(shortfall("alike", "{\"a\": [0]}", "{\"a\": [2.5, 3]}"));
	assert_non_null(shortfall("alike", "{\"a\": [0]}", "{\"a\": [\"2\"]}"));
	assert_non_null(shortfall("alike", "{\"a\": null}", "{}"));
	assert_null(shortfall("keeps", "b\n", "a\nb\n"));
	assert_non_null(shortfall("keeps", "b\n", "ab\n"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(every_release_keeps_its_promises),
		TEST(only_additions_pass),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
