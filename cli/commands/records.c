/* The commands that bring records in: import, pull and packages. */
#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/commands/transfer.h"
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"
#include "protocol/package.h"
#include "task/target/target.h"
#include "task/task.h"

#define MAX_PROBLEMS_SHOWN 20

static int upload(struct invocation *invocation, const struct text *path, const char *file,
		  json_t **report, struct error *err)
{
	autoclose int fd = -1;

	if (transfer_open(file, &fd, err) < 0 ||
	    transfer_upload(invocation, path, file, fd, report, err) < 0)
		return failure(err);
	return json_put(*report, "file", json_text(file), err);
}

static int import_one(struct invocation *invocation, const char *file, json_t **report,
		      struct error *err)
{
	const char *const *options = invocation->options;
	autotext path = { 0 };

	text_printf(&path, "/v1/import?strict=%s", options[OPTION_STRICT] ? "true" : "false");
	text_add_parameter(&path, "file", basename(file));
	text_add_parameter(&path, "name", options[OPTION_NAME]);
	text_add_parameter(&path, "target", options[OPTION_TARGET]);
	if (text_add_goal(&path, invocation, err) < 0)
		return failure(err);
	return upload(invocation, &path, file, report, err);
}

/* Leaves out the keys if they are the kind's own. */
static void add_target_option(struct text *command, const char *target)
{
	const char *keys = strstr(target, " -keys=");
	autofree char *shorter = keys ? strndup(target, (size_t)(keys - target)) : NULL;
	autotarget *parsed = NULL;
	struct error ignored;
	bool is_same = shorter && target_parse(shorter, &parsed, &ignored) == 0 &&
		       streq(parsed->text, target);

	text_add_option(command, OPTION_TARGET, is_same ? shorter : target);
}

/* A task's name and its shape are plain words, and need no quotes. */
static void report_recording(struct invocation *invocation, json_t *report)
{
	const char *task = json_get_string(report, "task");
	json_t *shape = json_object_get(report, "shape");
	autotext command = { 0 };

	if (json_get_integer(report, "unusable") > 0)
		log_warning("%s: the stored task %s does not allow %" PRId64
			    " of its successes, so those are not served",
			    json_get_string(report, "file"), task,
			    json_get_integer(report, "unusable"));
	if (json_get_integer(report, "usable") == 0 || invocation->options[OPTION_JSON])
		return;
	if (!streq(json_get_string(report, "objective"), "time"))
		invocation_print(invocation, "  ranked by %s; %s is better",
				 json_get_string(report, "objective"),
				 streq(json_get_string(report, "goal"), goal_name(GOAL_MAXIMISE))
					 ? "more"
					 : "less");
	text_printf(&command, "autotune get %s%s", task, json_object_size(shape) > 0 ? " " : "");
	text_add_pairs(&command, shape);
	add_target_option(&command, json_get_string(report, "target"));
	text_add_option(&command, OPTION_STORE, invocation->options[OPTION_STORE]);
	text_add_option(&command, OPTION_SOCKET, invocation->options[OPTION_SOCKET]);
	invocation_print(invocation, "  %s", text_string(&command));
}

static void report_import(struct invocation *invocation, json_t *report)
{
	const char *file = json_get_string(report, "file");
	bool is_recording = json_object_get(report, "task");
	const char *unit = is_recording ? "record" : "line";
	int64_t bad = json_get_integer(report, "bad");
	json_t *problem;
	size_t i;

	json_array_foreach(json_object_get(report, "problems"), i, problem)
		if (i < MAX_PROBLEMS_SHOWN)
			log_warning("%s: %s %" PRId64 ": %s", file, unit,
				    json_get_integer(problem, unit),
				    json_get_string(problem, "message"));
	if (bad > MAX_PROBLEMS_SHOWN)
		log_warning("%s: and %" PRId64 " more bad %ss; --json lists the first thousand",
			    file, bad - MAX_PROBLEMS_SHOWN, unit);
	if (!invocation->options[OPTION_JSON])
		invocation_print(invocation,
				 "%s: %" PRId64 " imported, %" PRId64 " already there, %" PRId64
				 " bad",
				 file, json_get_integer(report, "imported"),
				 json_get_integer(report, "duplicates"), bad);
	if (is_recording)
		report_recording(invocation, report);
}

/* Each file stands alone: one that is refused does not stop the others. */
static int run_import(struct invocation *invocation, struct error *err)
{
	static const char *const counts[] = { "imported", "duplicates", "bad" };
	autojson *summary = json_pack("{s:i, s:i, s:i, s:[]}", counts[0], 0, counts[1], 0,
				      counts[2], 0, "files");
	int status = summary ? 0 : fail_memory(err);

	for (size_t i = 0; summary && i < invocation->word_count; i++) {
		autojson *report = NULL;
		struct error own;

		if (import_one(invocation, invocation->words[i], &report, &own) < 0) {
			if (status < 0)
				log_error("%s", err->message);
			*err = own;
			status = failure(err);
			continue;
		}
		report_import(invocation, report);
		for (size_t j = 0; j < ARRAY_SIZE(counts); j++)
			json_integer_set(json_object_get(summary, counts[j]),
					 json_get_integer(summary, counts[j]) +
						 json_get_integer(report, counts[j]));
		if (json_array_append(json_object_get(summary, "files"), report) < 0)
			return fail_memory(err);
	}
	invocation_print_json(invocation, summary);
	return status;
}

static void print_change(struct invocation *invocation, const json_t *package)
{
	invocation_print(invocation, "%s %s: %s, %" PRId64 " records",
			 json_get_string(package, "name"), json_get_string(package, "version"),
			 json_get_bool(package, "changed") ? "installed" : "up to date",
			 json_get_integer(package, "records"));
}

static bool lists_package(const json_t *packages, const char *name)
{
	for (size_t i = 0; i < json_array_size(packages); i++)
		if (streq(json_get_string(json_array_get(packages, i), "name"), name))
			return true;
	return false;
}

/* A package from a file has no place to be fetched from, unless a repository lists it too. */
static int warn_of_not_upgraded(struct invocation *invocation, const json_t *pulled,
				struct error *err)
{
	autojson *reply = NULL;
	json_t *package;
	size_t i;

	if (invocation_call(invocation, "GET", "/v1/packages", NULL, &reply, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(reply, "packages"), i, package) {
		const char *name = json_get_string(package, "name"),
			   *from = json_get_string(package, "repository");

		if (lists_package(pulled, name))
			continue;
		if (streq(from, FROM_A_FILE))
			log_warning("%s is not upgraded, since it was installed from a file; give "
				    "a newer one to `autotune packages install`",
				    name);
		else if (!invocation->options[OPTION_FROM])
			log_warning("%s is not upgraded, since %s is no longer known to offer it",
				    name, from);
	}
	if (i == 0)
		log_warning("no package is installed; `autotune pull` downloads one");
	return 0;
}

static int pull(struct invocation *invocation, char *const *names, size_t count,
		bool only_installed, struct error *err)
{
	const char *const *options = invocation->options;
	autojson *request = json_pack("{s:s, s:[], s:o, s:o, s:o, s:b}", "kind", "pull", "names",
				      "target", json_text_or_null(options[OPTION_TARGET]), "from",
				      json_text_or_null(options[OPTION_FROM]), "tophub_location",
				      json_text_or_null(env_value("TOPHUB_LOCATION")),
				      "only_installed", only_installed);
	autojson *job = NULL;
	json_t *package;
	size_t i;

	for (i = 0; i < count; i++)
		if (json_push(json_object_get(request, "names"), json_text(names[i]), err) < 0)
			return failure(err);
	if (invocation_call(invocation, "POST", "/v1/jobs", request, &job, err) < 0 ||
	    job_follow(invocation, &job, true, !options[OPTION_QUIET], err) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, job))
		json_array_foreach(json_object_get(job, "packages"), i, package)
			print_change(invocation, package);
	if (streq(json_get_string(job, "state"), "cancelled"))
		return fail(err, ERR_STOPPED, "the pull was cancelled");
	if (!streq(json_get_string(job, "state"), "done") || options[OPTION_QUIET])
		return error_from_json(job, err);
	if (only_installed && count == 0)
		return warn_of_not_upgraded(invocation, json_object_get(job, "packages"), err);
	if (json_array_size(json_object_get(job, "packages")) == 0)
		log_warning("there is nothing to pull; name a package or a --target, or add a "
			    "repository to the config file");
	return 0;
}

static int run_pull(struct invocation *invocation, struct error *err)
{
	return pull(invocation, invocation->words, invocation->word_count, false, err);
}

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

static int change_package(struct invocation *invocation, bool installs, const char *word,
			  struct error *err)
{
	autojson *reply = NULL;
	autotext path = { 0 };

	text_add(&path, installs ? "/v1/packages?file=" : "/v1/packages/");
	text_add_url_part(&path, installs ? basename(word) : word);
	if (text_check(&path, err) < 0 ||
	    (installs ? upload(invocation, &path, word, &reply, err)
		      : connection_call(&invocation->connection,
					&(struct http_call){ .method = "DELETE",
							     .path = path.data,
							     .timeout = TRANSFER_SECONDS },
					&reply, err)) < 0)
		return failure(err);
	if (!invocation_print_json(invocation, reply) && installs)
		print_change(invocation, reply);
	return 0;
}

static int run_packages(struct invocation *invocation, struct error *err)
{
	const char *verb = invocation->word_count > 0 ? invocation->words[0] : "list";

	if (streq(verb, "list") && invocation->word_count <= 1)
		return list_packages(invocation, err);
	if (streq(verb, "upgrade"))
		return pull(invocation, invocation->words + 1, invocation->word_count - 1, true,
			    err);
	if ((!streq(verb, "install") && !streq(verb, "remove")) || invocation->word_count < 2)
		return fail_input(err, "usage: autotune packages %s", packages_command.synopsis);
	for (size_t i = 1; i < invocation->word_count; i++)
		if (change_package(invocation, streq(verb, "install"), invocation->words[i], err) <
		    0)
			return failure(err);
	return 0;
}

const struct command import_command = {
	"import",
	"FILE...",
	"Add the results of AutoTVM, Kernel Tuner, CLBlast, T4 or a package",
	TAKES(STRICT) | TAKES(NAME) | TAKES(TARGET) | TAKES(MINIMISE) | TAKES(MAXIMISE),
	1,
	SIZE_MAX,
	run_import,
};

const struct command pull_command = {
	"pull",
	"[NAME...]",
	"Download packages from TopHub or a signed repository",
	TAKES(TARGET) | TAKES(FROM) | TAKES(QUIET),
	0,
	SIZE_MAX,
	run_pull,
};

const struct command packages_command = {
	"packages",
	"[list | upgrade | install FILE... | remove NAME...]",
	"List or change the installed packages",
	TAKES(FROM) | TAKES(QUIET),
	0,
	SIZE_MAX,
	run_packages,
};
