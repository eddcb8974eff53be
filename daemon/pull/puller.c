#include "daemon/pull/puller.h"

#include <inttypes.h>

#include "base/file.h"
#include "daemon/pull/fetch.h"
#include "formats/formats.h"
#include "protocol/minisign.h"
#include "protocol/package.h"
#include "store/records/batches.h"
#include "store/records/documents.h"
#include "store/records/jobs.h"
#include "task/autotvm.h"

#define MAX_INDEX_BYTES ((uint64_t)4 << 20)
#define MAX_EXPANSION 50

static int write_progress(struct txn *txn, void *context)
{
	const struct puller *puller = context;
	autojob job = { 0 };

	if (jobs_load(txn, puller->job, &job) < 0)
		return failure(txn->err);
	job.download = puller->download;
	return jobs_save(txn, &job);
}

static int on_progress(void *context, int64_t bytes, int64_t total, struct error *err)
{
	struct puller *puller = context;

	puller->download.bytes = bytes;
	puller->download.total = total;
	return store_write(puller->engine->store, write_progress, puller, err);
}

static int download(struct puller *puller, const char *location, const char *file,
		    uint64_t max_bytes, const json_t *known, int *fd, json_t **result,
		    struct error *err)
{
	autofree char *url = format_string("%s%s%s", location,
					   location[strlen(location) - 1] == '/' ? "" : "/", file);

	puller->download.file = file;
	if (file_create_nameless(store_dir(puller->engine->store), fd, err) < 0)
		return failure(err);
	return fetch(&(struct download){ &puller->engine->settings->download, puller->cancel, url,
					 max_bytes, known, *fd, on_progress, puller },
		     result, err);
}

int puller_installed(struct puller *puller, const char *name, json_t **out, struct error *err)
{
	autotxn txn = { 0 };
	struct batch batch;
	int found;

	*out = NULL;
	if (store_read(puller->engine->store, &txn, err) < 0)
		return failure(err);
	found = batch_find_package(&txn, name, &batch);
	return found > 0 ? json_parse(batch.details, strlen(batch.details), out, err) : found;
}

void package_hide_password(json_t *package)
{
	static const char *const fields[] = { "location", "url" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		autotext url = { 0 };

		text_add_without_passwords(&url, json_get_string(package, fields[i]));
		if (url.length > 0)
			json_object_set_new(package, fields[i], json_text(url.data));
	}
}

static int report_unchanged(struct puller *puller, json_t *installed)
{
	json_object_set_new(installed, "changed", json_false());
	package_hide_password(installed);
	json_array_append(puller->results, installed);
	return 0;
}

static int install(struct puller *puller, int fd, json_t *package, struct error *err)
{
	const struct import import = { fd,
				       MAX_EXPANSION * puller->engine->settings->download.max_bytes,
				       true, puller->cancel, package };
	autojson *report = NULL;

	if (import_file(puller->engine->store, &import, &report, err) < 0)
		return failure(err);
	package_hide_password(report);
	json_array_append(puller->results, report);
	return 0;
}

/* TopHub has no checksums. All we can do is read strictly, and hold a version to its first hash. */
int pull_from_tophub(struct puller *puller, const char *location, const char *name,
		     const char *version, struct error *err)
{
	autofree char *file = format_string("%s_v%s.log", name, version);
	autojson *installed = NULL;
	autojson *package = NULL;
	autoclose int fd = -1;
	struct sha256_hex hash;
	int replaces;

	if (package_check_name(name, version, err) < 0 ||
	    puller_installed(puller, name, &installed, err) < 0 ||
	    download(puller, location, file, UINT64_MAX, installed, &fd, &package, err) < 0 ||
	    file_sha256(fd, &hash, err) < 0)
		return failure(err);
	if (!json_get_bool(package, "modified"))
		return report_unchanged(puller, installed);
	json_object_del(package, "modified");
	json_object_update_new(package,
			       json_pack("{s:s, s:s, s:s, s:s, s:s}", "name", name, "version",
					 version, "repository", TOPHUB_REPOSITORY, "location",
					 location, "sha256", hash.string));
	replaces = installed ? package_compare(installed, package, err) : 1;
	if (replaces == 0)
		return report_unchanged(puller, installed);
	return replaces < 0 || install(puller, fd, package, err) < 0
		       ? fail_at(err, "%s", json_get_string(package, "url"))
		       : 0;
}

struct source {
	const char *name;
	json_t *json;
};

static int write_source(struct txn *txn, void *context)
{
	const struct source *source = context;

	return documents_put(txn, DOCUMENT_SOURCE, source->name, source->json);
}

static int verify_index(struct puller *puller, const struct repository *repository, int fd,
			json_t **index, struct error *err)
{
	autotext text = { 0 };
	autotext signature = { 0 };
	autojson *result = NULL;
	autoclose int signature_fd = -1;
	struct public_key key;

	if (public_key_parse(repository->key, &key, err) < 0 ||
	    file_read_from_start(fd, &text, err) < 0 ||
	    download(puller, repository->url, INDEX_SIGNATURE_FILE, MAX_INDEX_BYTES, NULL,
		     &signature_fd, &result, err) < 0 ||
	    file_read_from_start(signature_fd, &signature, err) < 0)
		return failure(err);
	if (signature_verify(text_string(&signature), &key, &text, err) < 0 ||
	    json_parse(text_string(&text), text.length, index, err) < 0)
		return fail_at(err, INDEX_FILE);
	if (json_get_integer(*index, "format") != INDEX_FORMAT)
		return fail(err, ERR_FAILED, INDEX_FILE " is of a newer format; upgrade autotuned");
	return 0;
}

/* An old index, served again, could hide a newer package. */
static int check_serial(const json_t *index, const json_t *earlier, struct error *err)
{
	int64_t serial = json_get_integer(index, "serial"),
		seen = json_get_integer(earlier, "serial");

	if (earlier && (serial < seen || (serial == seen && !json_equal(index, earlier))))
		return fail(err, ERR_FAILED,
			    INDEX_FILE " has serial %" PRId64
				       ", and is older than the one with %" PRId64
				       " that was seen before",
			    serial, seen);
	return 0;
}

int pull_index(struct puller *puller, const struct repository *repository, json_t **index,
	       struct error *err)
{
	autofree char *name = format_string("%s %s", repository->name, repository->key);
	autojson *known = NULL;
	autojson *result = NULL;
	autoclose int fd = -1;
	autotxn txn = { 0 };

	if (store_read(puller->engine->store, &txn, err) < 0 ||
	    documents_get(&txn, DOCUMENT_SOURCE, name, &known) < 0)
		return failure(err);
	txn_end(&txn);
	if (download(puller, repository->url, INDEX_FILE, MAX_INDEX_BYTES, known, &fd, &result,
		     err) < 0)
		return failure(err);
	if (!json_get_bool(result, "modified")) {
		*index = json_incref(json_object_get(known, "index"));
		return 0;
	}
	if (verify_index(puller, repository, fd, index, err) < 0 ||
	    check_serial(*index, json_object_get(known, "index"), err) < 0)
		return fail_at(err, "repository %s", repository->name);
	json_object_set(result, "index", *index);
	return store_write(puller->engine->store, write_source, &(struct source){ name, result },
			   err);
}

static int download_and_install(struct puller *puller, const struct repository *repository,
				json_t *entry, json_t *package, struct error *err)
{
	const char *file = json_get_string(entry, "file");
	autojson *result = NULL;
	autoclose int fd = -1;
	struct sha256_hex hash;

	if (!is_plain_word(file) || *file == '.')
		return fail(err, ERR_FAILED, "the index names no plain file for it");
	if (download(puller, repository->url, file, (uint64_t)json_get_integer(entry, "bytes"),
		     NULL, &fd, &result, err) < 0 ||
	    file_sha256(fd, &hash, err) < 0)
		return failure(err);
	if (!streq(hash.string, json_get_string(entry, "sha256")))
		return fail(err, ERR_FAILED,
			    "%s does not have the hash in the signed index: it is cut short or was "
			    "changed",
			    file);
	return install(puller, fd, package, err);
}

int pull_from_repository(struct puller *puller, const struct repository *repository, json_t *entry,
			 struct error *err)
{
	const char *name = json_get_string(entry, "name"),
		   *version = json_get_string(entry, "version");
	autojson *package =
		json_pack("{s:s, s:s, s:s, s:s}", "name", name, "version", version, "repository",
			  repository->name, "sha256", json_get_string(entry, "sha256"));
	autojson *installed = NULL;
	int replaces;

	if (package_check_name(name, version, err) < 0 ||
	    puller_installed(puller, name, &installed, err) < 0)
		return failure(err);
	replaces = installed ? package_compare(installed, package, err) : 1;
	if (replaces == 0)
		return report_unchanged(puller, installed);
	return replaces < 0 || download_and_install(puller, repository, entry, package, err) < 0
		       ? fail_at(err, "%s", name)
		       : 0;
}
