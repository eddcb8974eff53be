/* The routes that bring records in: import and packages. */
#include "base/minisign.h"
#include "daemon/api/api.h"
#include "daemon/pull/puller.h"
#include "formats/foreign.h"
#include "formats/recordings/import.h"
#include "protocol/package.h"
#include "store/records/batches.h"
#include "task/autotvm.h"

static int import_either(struct request *request, const struct import *import, json_t **report,
			 struct error *err)
{
	const struct recording_hints hints = api_read_hints(request);
	struct store *store = request->engine->store;
	bool is_recording = recording_recognise(import->fd);

	if (is_recording && import->package)
		return fail_input(
			err,
			"it is another tuner's recording, not a package; use `autotune import`");
	if (is_recording)
		return import_recording(store, import, &hints, request->caller.uid, report, err);
	if (!hints.name && !hints.target && !hints.goal)
		return import_file(store, import, report, err);
	error_set(err, ERR_INPUT,
		  "--name, --target and a goal are only for Kernel Tuner caches, T4 "
		  "results and CLBlast tuner output, and it is none of them");
	return explain_foreign_file(import->fd, err);
}

static int import_upload(struct request *request, bool strict, json_t *package, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);
	const struct import import = { request->upload, MAX_UPLOAD_BYTES, strict, &cancel,
				       package };
	autojson *report = NULL;

	if (import_either(request, &import, &report, err) < 0)
		return failure(err);
	return request_reply(request, json_incref(report), err);
}

int api_import(struct request *request, struct error *err)
{
	bool strict;

	if (api_read_flag(request, "strict", &strict, err) < 0)
		return failure(err);
	return import_upload(request, strict, NULL, err);
}

int api_list_packages(struct request *request, struct error *err)
{
	autojson *packages = json_array();
	autotxn txn = { 0 };
	json_t *package;
	size_t i;

	if (store_read(request->engine->store, &txn, err) < 0 || packages_list(&txn, packages) < 0)
		return failure(err);
	json_array_foreach(packages, i, package)
		if (package_hide_password(package, err) < 0)
			return failure(err);
	return request_reply(request, json_pack("{s:O}", "packages", packages), err);
}

/* The file's name only says what a TopHub log is. Our own packages say it themselves. */
int api_install_package(struct request *request, struct error *err)
{
	const char *file = request_parameter(request, "file");
	autofree char *name = NULL;
	autofree char *version = NULL;
	autojson *package = NULL;
	struct sha256_hex hash;

	if (file_sha256(request->upload, &hash, err) < 0)
		return failure(err);
	errno = 0;
	if (file && !tophub_split_name(file, &name, &version) && errno == ENOMEM)
		return fail_memory(err);
	package = json_pack("{s:o, s:o, s:s, s:s}", "name", json_text(name ? name : ""), "version",
			    json_text(version ? version : ""), "repository", FROM_A_FILE, "sha256",
			    hash.string);
	return package ? import_upload(request, true, package, err) : fail_memory(err);
}

int api_remove_package(struct request *request, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);

	if (package_remove(request->engine->store, request->rest, &cancel, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:s}", "removed", request->rest), err);
}
