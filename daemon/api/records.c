/* The routes that bring records in: import and packages. */
#include "daemon/api/handlers.h"
#include "daemon/pull/puller.h"
#include "formats/formats.h"
#include "protocol/minisign.h"
#include "protocol/package.h"
#include "store/bulk/batch_removal.h"
#include "store/records/batches.h"
#include "task/autotvm.h"

struct recording_hints api_read_hints(const struct request *request)
{
	return (struct recording_hints){ .name = request_parameter(request, "name"),
					 .target = request_parameter(request, "target"),
					 .file = request_parameter(request, "file"),
					 .goal = request_parameter(request, "goal") };
}

static int import_upload(struct request *request, bool strict, json_t *package, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);
	const struct import import = { request->upload, MAX_UPLOAD_BYTES, strict, &cancel,
				       package };
	const struct recording_hints hints = api_read_hints(request);
	autojson *report = NULL;

	if (formats_import(request->engine->store, &import, &hints, request->caller.uid, &report,
			   err) < 0)
		return failure(err);
	return request_reply(request, json_incref(report), err);
}

int api_import(struct request *request, struct error *err)
{
	bool strict;

	if (request_flag(request, "strict", &strict, err) < 0)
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
		package_hide_password(package);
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
	if (file)
		tophub_split_name(file, &name, &version);
	package = json_pack("{s:o, s:o, s:s, s:s}", "name", json_text(name ? name : ""), "version",
			    json_text(version ? version : ""), "repository", FROM_A_FILE, "sha256",
			    hash.string);
	return import_upload(request, true, package, err);
}

int api_remove_package(struct request *request, struct error *err)
{
	const struct cancel_token cancel = request_cancel_token(request);

	if (package_remove(request->engine->store, request->rest, &cancel, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:s}", "removed", request->rest), err);
}
