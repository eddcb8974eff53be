/* The routes that move records in and out: import, export and packages. */
#include <math.h>

#include "core/autotvm.h"
#include "core/file.h"
#include "core/minisign.h"
#include "core/package.h"
#include "daemon/api.h"
#include "store/batches.h"
#include "store/export.h"
#include "store/import.h"

static struct patience until_shutdown(const struct request *request)
{
	return (struct patience){ INFINITY, &request->engine->stop, STOP_NOW };
}

static int import_upload(struct request *request, bool strict, json_t *package, struct error *err)
{
	const struct patience patience = until_shutdown(request);
	json_t *report = NULL;
	int status = import_file(
		request->engine->store,
		&(struct import){ request->upload, MAX_UPLOAD_BYTES, strict, &patience, package },
		&report, err);

	if (status == 0)
		status = request_reply(request, json_incref(report), err);
	json_decref(report);
	return status;
}

int api_import(struct request *request, struct error *err)
{
	const char *strict = request_parameter(request, "strict");

	if (strict && !streq(strict, "true") && !streq(strict, "false"))
		return fail_input(err, "strict must be true or false, not '%s'", strict);
	return import_upload(request, strict && streq(strict, "true"), NULL, err);
}

int api_export(struct request *request, struct error *err)
{
	const char *format = request_parameter(request, "format"),
		   *target_text = request_parameter(request, "target");
	const char *name = request_parameter(request, "name"),
		   *version = request_parameter(request, "version");
	const struct patience patience = until_shutdown(request);
	struct export export = { .patience = &patience,
				 .name = name ? name : "local",
				 .version = version ? version : "1" };
	bool is_package = format && streq(format, "package");
	autotarget *target = NULL;

	if (!is_package && !(format && streq(format, "autotvm")))
		return fail_input(err, "the format must be autotvm or package");
	if ((target_text && target_parse(target_text, &target, err) < 0) ||
	    file_create_nameless(store_dir(request->engine->store), &request->download, err) < 0)
		return failure(err);
	export.target = target;
	export.fd = request->download;
	return (is_package ? export_package : export_autotvm)(request->engine->store, &export, err);
}

int api_list_packages(struct request *request, struct error *err)
{
	autojson *packages = json_array();
	autotxn txn = { 0 };

	if (store_read(request->engine->store, &txn, err) < 0 || packages_list(&txn, packages) < 0)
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
	if (file)
		tophub_split_name(file, &name, &version);
	package = json_pack("{s:o, s:o, s:s, s:s}", "name", json_text(name ? name : ""), "version",
			    json_text(version ? version : ""), "repository", FROM_A_FILE, "sha256",
			    hash.string);
	return package ? import_upload(request, true, package, err) : fail_memory(err);
}

int api_remove_package(struct request *request, struct error *err)
{
	const struct patience patience = until_shutdown(request);

	if (package_remove(request->engine->store, request->rest, &patience, err) < 0)
		return failure(err);
	return request_reply(request, json_pack("{s:s}", "removed", request->rest), err);
}
