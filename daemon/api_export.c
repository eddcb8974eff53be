/* The route that writes records out. */
#include "core/file.h"
#include "daemon/api.h"
#include "store/export.h"

int api_export(struct request *request, struct error *err)
{
	const char *format = request_parameter(request, "format"),
		   *target_text = request_parameter(request, "target");
	const char *name = request_parameter(request, "name"),
		   *version = request_parameter(request, "version");
	const struct patience patience = request_patience(request);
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
