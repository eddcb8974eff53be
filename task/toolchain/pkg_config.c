#include "task/toolchain/pkg_config.h"

#include <wordexp.h>

#include "base/process.h"

#define MAX_PACKAGES 64

/* Adds the words that it prints for @question to @words. */
static int ask_pkg_config(const json_t *packages, const char *question, json_t *words,
			  struct error *err)
{
	const char *argv[MAX_PACKAGES + 5] = { env_value("PKG_CONFIG") ? env_value("PKG_CONFIG")
								       : "pkg-config",
					       "--print-errors", "--short-errors", question };
	autotext output = { 0 };
	int wait_status, status = 0;
	wordexp_t split;

	for (size_t i = 0; i < json_array_size(packages); i++)
		argv[4 + i] = json_string_value(json_array_get(packages, i));
	if (process_capture(argv, &output, &wait_status, err) < 0)
		return fail_input(err, "%s does not run; install it, or use \"libraries\"",
				  argv[0]);
	if (wait_status != 0)
		return fail_input(err, "%.*s; install it, or name its directory in PKG_CONFIG_PATH",
				  (int)strcspn(text_string(&output), "\n"), text_string(&output));
	make_one_line(output.data);
	if (wordexp(text_string(&output), &split, WRDE_NOCMD) != 0)
		return fail_input(err, "cannot read the flags '%s'", text_string(&output));
	for (size_t i = 0; i < split.we_wordc && status == 0; i++)
		status = json_push(words, json_text(split.we_wordv[i]), err);
	wordfree(&split);
	return status;
}

int pkg_config_resolve(json_t *definition, struct error *err)
{
	static const char *const questions[] = { "--cflags", "--libs", "--modversion" };
	const json_t *packages = json_object_get(definition, "pkg_config");
	autojson *flags = NULL;
	json_t *package;
	size_t i;

	if (json_array_size(packages) == 0 || json_object_get(definition, "pkg_config_flags"))
		return 0;
	if (json_array_size(packages) > MAX_PACKAGES)
		return fail_input(err, "more than %d packages", MAX_PACKAGES);
	json_array_foreach(packages, i, package)
		if (!pattern_matches("[!-]*", json_string_value(package)))
			return fail_input(err, "item %zu must be the name of a package", i);
	flags = json_object();
	for (i = 0; i < ARRAY_SIZE(questions); i++) {
		autojson *words = json_array();

		if (ask_pkg_config(packages, questions[i], words, err) < 0 ||
		    json_put(flags, questions[i] + strlen("--"), STEAL(words), err) < 0)
			return failure(err);
	}
	return json_put(definition, "pkg_config_flags", STEAL(flags), err);
}
