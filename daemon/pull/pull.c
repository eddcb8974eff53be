/* Decides which packages a pull means, and where each comes from. */
#include "daemon/pull/pull.h"

#include "daemon/pull/puller.h"
#include "store/records/batches.h"
#include "task/autotvm.h"
#include "task/target/parse.h"

struct pull {
	struct puller puller;
	json_t *names;
	const struct tophub_package *selected;	  /* by the target */
	const char *from;			  /* the TopHub mirror; NULL if none is named */
	bool is_narrowed;			  /* to one location, by the request */
	const struct repository *from_repository; /* if "from" is one's URL */
	bool only_installed;
	struct text failures;
};

static size_t without_slashes(const char *url)
{
	size_t length = strlen(url);

	while (length > 0 && url[length - 1] == '/')
		length--;
	return length;
}

static const struct repository *find_repository(const struct settings *settings, const char *word)
{
	for (const struct repository *r = settings->download.repositories; r; r = r->next)
		if (streq(r->name, word) || (without_slashes(word) == without_slashes(r->url) &&
					     strncmp(word, r->url, without_slashes(word)) == 0))
			return r;
	return NULL;
}

static int select_by_target(struct pull *pull, json_t *json, struct error *err)
{
	autotarget *target = NULL;

	if (target_from_json(json, &target, err) < 0)
		return failure(err);
	pull->selected = tophub_select(target);
	return pull->selected
		       ? 0
		       : fail_input(err,
				    "TopHub has no package for the device, keys or kind of '%s'",
				    target->text);
}

static int read_request(struct pull *pull, json_t *request, struct error *err)
{
	const struct settings *settings = pull->puller.engine->settings;
	const char *kind, *location = NULL;
	json_t *target = NULL, *name;
	bool detach;
	size_t i;
	const struct field fields[] = {
		{ "kind", FIELD_STRING, &kind, REQUIRED },
		{ "names", FIELD_ARRAY, &pull->names, OPTIONAL },
		{ "target", FIELD_ANY, &target, OPTIONAL },
		{ "from", FIELD_STRING, &pull->from, OPTIONAL },
		{ "tophub_location", FIELD_STRING, &location, OPTIONAL },
		{ "only_installed", FIELD_BOOL, &pull->only_installed, OPTIONAL },
		{ "detach", FIELD_BOOL, &detach, OPTIONAL },
	};

	if (json_read_fields(request, fields, ARRAY_SIZE(fields), err) < 0 ||
	    (target && select_by_target(pull, target, err) < 0))
		return failure(err);
	if ((location && streq(location, NO_DOWNLOADS)) ||
	    (settings->download.tophub && streq(settings->download.tophub, NO_DOWNLOADS)))
		return fail(err, ERR_FORBIDDEN,
			    "downloads are forbidden, since TOPHUB_LOCATION is " NO_DOWNLOADS);
	json_array_foreach(pull->names, i, name)
		if (!json_is_string(name) || !is_plain_word(json_string_value(name)))
			return fail_input(err, "names[%zu] is no name of a package or a repository",
					  i);
	pull->from_repository = pull->from ? find_repository(settings, pull->from) : NULL;
	if (pull->from_repository && target)
		return fail_input(
			err, "a target selects a package of TopHub's, and %s is another repository",
			pull->from);
	pull->is_narrowed = pull->from;
	if (!pull->from || pull->from_repository)
		pull->from = location ? location : settings->download.tophub;
	return pull->from ? settings_check_url(pull->from, err) : 0;
}

int pull_check(struct engine *engine, json_t *request, struct error *err)
{
	return read_request(&(struct pull){ .puller.engine = engine }, request, err);
}

/* Notes a package's failure, and passes on only what must end the job. */
static int carry_on(struct pull *pull, int status, struct error *err)
{
	if (status == ERR_STOPPED || status == ERR_NO_SPACE)
		return status;
	if (status < 0)
		text_printf(&pull->failures, "%s%s", pull->failures.length > 0 ? "\n" : "",
			    err->message);
	return 0;
}

/* Returns how many of its packages were wanted: those called @name, or with NULL any. */
static int pull_repository(struct pull *pull, const struct repository *repository, const char *name,
			   struct error *err)
{
	autojson *index = NULL;
	json_t *entry;
	int count = 0;
	size_t i;

	if (pull_index(&pull->puller, repository, &index, err) < 0)
		return failure(err);
	json_array_foreach(json_object_get(index, "packages"), i, entry) {
		autojson *installed = NULL;

		if (puller_installed(&pull->puller, json_get_string(entry, "name"), &installed,
				     err) < 0)
			return failure(err);
		if ((name && !streq(name, json_get_string(entry, "name"))) ||
		    (pull->only_installed && !installed))
			continue;
		if (carry_on(pull, pull_from_repository(&pull->puller, repository, entry, err),
			     err) < 0)
			return failure(err);
		count++;
	}
	return count;
}

static int pull_tophub(struct pull *pull, const char *name, const char *version, struct error *err)
{
	return pull_from_tophub(&pull->puller, pull->from ? pull->from : TOPHUB_LOCATION, name,
				version, err);
}

static bool may_use(const struct pull *pull, const struct repository *repository)
{
	return !pull->is_narrowed || pull->from_repository == repository;
}

static int pull_name(struct pull *pull, const char *name, struct error *err)
{
	const struct settings *settings = pull->puller.engine->settings;
	const struct repository *repository = find_repository(settings, name);
	const struct tophub_package *current = tophub_find(name);
	autofree char *base = NULL;
	autofree char *version = NULL;
	int found = 0;

	if (repository)
		return pull_repository(pull, repository, NULL, err);
	if (!pull->from_repository && current)
		return pull_tophub(pull, current->name, current->version, err);
	if (!pull->from_repository && tophub_split_name(name, &base, &version) &&
	    (tophub_find(base) || pull->is_narrowed))
		return pull_tophub(pull, base, version, err);
	for (repository = settings->download.repositories; repository && found == 0;
	     repository = repository->next)
		found = may_use(pull, repository) ? pull_repository(pull, repository, name, err)
						  : 0;
	if (found == 0)
		return fail_input(
			err,
			"'%s' is no package of TopHub's, nor of a repository in the config file",
			name);
	return found;
}

/* Each from where it came, unless another location is named. */
static int upgrade_tophub(struct pull *pull, struct error *err)
{
	autojson *packages = json_array();
	autotxn txn = { 0 };
	json_t *package;
	size_t i;

	if (store_read(pull->puller.engine->store, &txn, err) < 0 ||
	    packages_list(&txn, packages) < 0)
		return failure(err);
	txn_end(&txn);
	json_array_foreach(packages, i, package) {
		const struct tophub_package *current =
			tophub_find(json_get_string(package, "name"));
		const char *location =
			pull->from ? pull->from : json_get_string(package, "location");

		if (current && streq(json_get_string(package, "repository"), TOPHUB_REPOSITORY) &&
		    carry_on(pull,
			     pull_from_tophub(&pull->puller, location, current->name,
					      current->version, err),
			     err) < 0)
			return failure(err);
	}
	return 0;
}

static int pull_everything(struct pull *pull, struct error *err)
{
	for (const struct repository *r = pull->puller.engine->settings->download.repositories; r;
	     r = r->next)
		if (may_use(pull, r) &&
		    carry_on(pull, pull_repository(pull, r, NULL, err), err) < 0)
			return failure(err);
	if (!pull->from_repository && upgrade_tophub(pull, err) < 0)
		return failure(err);
	if (pull->is_narrowed && !pull->from_repository &&
	    json_array_size(pull->puller.results) == 0 && pull->failures.length == 0)
		return fail_input(err,
				  "name a package or a target to pull from %s; a signed repository "
				  "needs its key in the config file",
				  pull->from);
	return 0;
}

static int pull_all_wanted(struct pull *pull, struct error *err)
{
	json_t *name;
	size_t i;

	if (!pull->selected && json_array_size(pull->names) == 0)
		return pull_everything(pull, err);
	if (pull->selected &&
	    carry_on(pull, pull_tophub(pull, pull->selected->name, pull->selected->version, err),
		     err) < 0)
		return failure(err);
	json_array_foreach(pull->names, i, name)
		if (carry_on(pull, pull_name(pull, json_string_value(name), err), err) < 0)
			return failure(err);
	return 0;
}

int pull_run(struct engine *engine, uint64_t job, json_t *request,
	     const struct cancel_token *cancel, json_t *reports, struct error *err)
{
	struct pull pull = { .puller = { engine, job, cancel, .results = reports } };
	int status = read_request(&pull, request, err);

	if (status == 0)
		status = pull_all_wanted(&pull, err);
	if (status == 0 && pull.failures.length > 0)
		status = fail(err, ERR_FAILED, "%s", text_string(&pull.failures));
	text_free(&pull.failures);
	return status;
}
