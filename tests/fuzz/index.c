/*
 * A repository's index. Each line of the input is one, which is signed and pulled in turn into one
 * store.
 */
#include <math.h>

#include "base/directory.h"
#include "base/file.h"
#include "daemon/pull/fetch.h"
#include "daemon/pull/pull.h"
#include "protocol/minisign.h"
#include "protocol/package.h"
#include "store/records/batches.h"
#include "tests/fuzz/fuzz.h"

#define STORE "index-store"
#define URL "fuzzed:/"
#define MAX_PULLS 4

/* The seeds have their hashes. */
static const struct package {
	const char *file, *name, *version;
} packages[] = { { "p-old", "p", "1.9" }, { "p-new", "p", "1.10" }, { "q", "q", "2" } };

static struct text public_file;
static struct secret_key secret_key;
static struct text served_index;

static void add_package(struct text *text, const struct package *package)
{
	text_printf(text, "{\"autotune_package\": 1, \"name\": \"%s\", \"version\": \"%s\"}\n",
		    package->name, package->version);
	text_add_record(text, 8, package->name);
	text_add_line(text, "{\"records\": 1}");
}

static void add_served(struct text *text, const char *file)
{
	must(is_plain_word(file) && *file != '.');
	if (streq(file, INDEX_FILE))
		text_add(text, text_string(&served_index));
	if (streq(file, INDEX_SIGNATURE_FILE))
		text_add_signature(text, &secret_key, &served_index, "fuzzed");
	for (size_t i = 0; i < ARRAY_SIZE(packages); i++)
		if (streq(file, packages[i].file))
			add_package(text, &packages[i]);
}

/* The linker calls this in place of fetch(), so no target can reach a network. */
__typeof__(fetch) __wrap_fetch;

int __wrap_fetch(const struct download *download, json_t **result, struct error *err)
{
	autotext content = { 0 };

	if (served_index.data) {
		must(after_prefix(download->url, URL));
		add_served(&content, after_prefix(download->url, URL));
	}
	if (content.length == 0 || content.length > download->max_bytes)
		return fail(err, ERR_FAILED, "%s is missing, or too large", download->url);
	must(write_all(download->fd, content.data, content.length) == 0);
	return json_give(result, json_pack("{s:s, s:b}", "url", download->url, "modified", true),
			 err);
}

static const char *public_key(void)
{
	autotext secret_file = { 0 };

	if (!public_file.data) {
		must(sodium_init() >= 0);
		must(key_pair_generate(&secret_file, &public_file, &fuzz_error) == 0);
		must(secret_key_parse(secret_file.data, NULL, &secret_key, &fuzz_error) == 0);
	}
	return public_file.data;
}

static json_t *list_installed(struct store *store)
{
	json_t *list = json_array();
	autotxn txn = { 0 };

	must(store_read(store, &txn, &fuzz_error) == 0 && packages_list(&txn, list) >= 0);
	return list;
}

static bool agree(const json_t *a, const json_t *b, const char *field)
{
	return json_equal(json_object_get(a, field), json_object_get(b, field));
}

static bool has_package(const json_t *list, const json_t *package)
{
	json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (agree(item, package, "name") && agree(item, package, "version") &&
		    agree(item, package, "sha256"))
			return true;
	return false;
}

static bool has_successor(const json_t *list, const json_t *package)
{
	json_t *item;
	size_t i;

	json_array_foreach(list, i, item)
		if (agree(item, package, "name"))
			return version_compare(json_get_string(item, "version"),
					       json_get_string(package, "version")) > 0;
	return false;
}

static void check_changes(const json_t *before, const json_t *after, const json_t *index)
{
	json_t *package;
	size_t i;

	json_array_foreach(before, i, package)
		must(has_package(after, package) || has_successor(after, package));
	json_array_foreach(after, i, package)
		must(has_package(before, package) ||
		     has_package(json_object_get(index, "packages"), package));
}

/* @serial is the highest that has been taken. */
static bool pull(struct engine *engine, const char *line, int64_t *serial)
{
	autojson *request = json_pack("{s:s, s:[s]}", "kind", "pull", "names", "farm");
	autojson *before = list_installed(engine->store);
	autojson *index = NULL;
	autojson *reports = json_array();
	autojson *after = NULL;
	bool is_taken;

	/* As the daemon reads it, which allows a byte-order mark. */
	json_parse(line, strlen(line), &index, &fuzz_error);
	text_add_line(&served_index, line);
	is_taken = accepted(pull_run(engine, 1, request,
				     &(struct cancel_token){ .deadline = INFINITY }, reports,
				     &fuzz_error));
	text_free(&served_index);
	after = list_installed(engine->store);
	check_changes(before, after, index);
	if (is_taken || !json_equal(before, after)) {
		must(json_get_integer(index, "format") == INDEX_FORMAT);
		must(json_get_integer(index, "serial") >= *serial);
		*serial = json_get_integer(index, "serial");
	}
	return is_taken;
}

bool fuzz_index(const struct text *input)
{
	struct repository repository = { "farm", URL, public_key(), NULL };
	const struct settings settings = { .download = { .max_bytes = 1 << 20,
							 .repositories = &repository } };
	autofree char *copy = strdup(text_string(input));
	int64_t serial = INT64_MIN;
	autostore *store = NULL;
	bool is_taken = true;
	char *rest = copy;

	directory_remove(STORE);
	must(store_open(STORE, &store, &fuzz_error) == 0);
	for (int i = 0; i < MAX_PULLS && rest && *rest; i++)
		is_taken &= pull(&(struct engine){ .settings = &settings, .store = store },
				 strsep(&rest, "\n"), &serial);
	return is_taken;
}
