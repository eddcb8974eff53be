#include "cli/commands/pull.h"

#include <inttypes.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/jobs/following.h"
#include "cli/jobs/job_view.h"
#include "protocol/package.h"

void print_package_change(struct invocation *invocation, const json_t *package)
{
	invocation_print(invocation, "%s %s: %s, %" PRId64 " records",
			 json_get_string(package, "name"), json_get_string(package, "version"),
			 json_get_bool(package, "changed") ? "installed" : "up to date",
			 json_get_integer(package, "records"));
}

bool lists_package(const json_t *packages, const char *name)
{
	for (size_t i = 0; i < json_array_size(packages); i++)
		if (streq(json_get_string(json_array_get(packages, i), "name"), name))
			return true;
	return false;
}

/* A package from a file has no source to fetch it from, unless a repository lists it too. */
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
		else if (!option_value(invocation, &from_option))
			log_warning("%s is not upgraded, since %s is no longer known to offer it",
				    name, from);
	}
	if (i == 0)
		log_warning("no package is installed; `autotune pull` downloads one");
	return 0;
}

int pull_packages(struct invocation *invocation, char *const *names, size_t count,
		  bool only_installed, struct error *err)
{
	autojson *request = json_pack(
		"{s:s, s:[], s:o, s:o, s:o, s:b}", "kind", "pull", "names", "target",
		json_text_or_null(option_value(invocation, &target_option)), "from",
		json_text_or_null(option_value(invocation, &from_option)), "tophub_location",
		json_text_or_null(env_value("TOPHUB_LOCATION")), "only_installed", only_installed);
	bool is_quiet = option_given(invocation, &quiet_option);
	autojob job = { 0 };
	json_t *package;
	size_t i;

	for (i = 0; i < count; i++)
		json_array_append_new(json_object_get(request, "names"), json_text(names[i]));
	if (job_call(invocation, "POST", "/v1/jobs", request, &job, err) < 0 ||
	    job_wait(invocation, &job, true, !is_quiet, err) < 0)
		return failure(err);
	if (!job_print_json(invocation, &job))
		json_array_foreach(job.packages, i, package)
			print_package_change(invocation, package);
	if (job.state == JOB_CANCELLED)
		return fail(err, ERR_STOPPED, "the pull was cancelled");
	if (job.state != JOB_DONE || is_quiet)
		return job_get_error(&job, err);
	if (only_installed && count == 0)
		return warn_of_not_upgraded(invocation, job.packages, err);
	if (json_array_size(job.packages) == 0)
		log_warning("there is nothing to pull; name a package or a --target, or add a "
			    "repository to the config file");
	return 0;
}

static int run_pull(struct invocation *invocation, struct error *err)
{
	return pull_packages(invocation, invocation->words, invocation->word_count, false, err);
}

const struct command pull_command = {
	.name = "pull",
	.synopsis = "[NAME...]",
	.summary = "Download packages from TopHub or a signed repository",
	.options = OPTIONS(&target_option, &from_option, &quiet_option),
	.max_words = SIZE_MAX,
	.run = run_pull,
};
