#include <inttypes.h>

#include "cli/call.h"
#include "cli/command.h"
#include "cli/commands/pull.h"

static int list_packages(struct invocation *invocation, struct error *err)
{
	autojson *reply = NULL;
	json_t *package;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/packages", NULL, &reply, err) < 0)
		return failure(err);
	if (invocation_print_json(invocation, reply))
		return 0;
	invocation_print(invocation, "%-16s %-8s %8s  %-10s %s", "PACKAGE", "VERSION", "RECORDS",
			 "FROM", "SHA-256");
	json_array_foreach(json_object_get(reply, "packages"), i, package)
		invocation_print(
			invocation, "%-16s %-8s %8" PRId64 "  %-10s %s",
			json_get_string(package, "name"), json_get_string(package, "version"),
			json_get_integer(package, "records"),
			json_get_string(package, "repository"), json_get_string(package, "sha256"));
	return 0;
}

static int install_package(struct invocation *invocation, const char *file, struct error *err)
{
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/packages");
	text_add_parameter(&path, "file", basename(file));
	if (upload_file(invocation, path.data, file, &reply, err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, reply))
		print_package_change(invocation, reply);
	return 0;
}

static int remove_package(struct invocation *invocation, const char *name, struct error *err)
{
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, "/v1/packages/");
	text_add_url_part(&path, name);
	if (long_call(invocation, "DELETE", path.data, &reply, err) < 0)
		return failure(err);
	invocation_print_json(invocation, reply);
	return 0;
}

static int run_packages(struct invocation *invocation, struct error *err)
{
	const char *verb = invocation->word_count > 0 ? invocation->words[0] : "list";
	bool installs = streq(verb, "install");

	if (streq(verb, "list") && invocation->word_count <= 1)
		return list_packages(invocation, err);
	if (streq(verb, "upgrade"))
		return pull_packages(invocation, invocation->words + 1, invocation->word_count - 1,
				     true, err);
	if ((!installs && !streq(verb, "remove")) || invocation->word_count < 2)
		return fail_usage(invocation, err);
	for (size_t i = 1; i < invocation->word_count; i++)
		if ((installs ? install_package : remove_package)(invocation, invocation->words[i],
								  err) < 0)
			return failure(err);
	return 0;
}

const struct command packages_command = {
	.name = "packages",
	.synopsis = "[list | upgrade | install FILE... | remove NAME...]",
	.summary = "List or change the installed packages",
	.options = OPTIONS(&from_option, &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_packages,
};
