/* The route that writes records out. */
#include "core/file.h"
#include "daemon/api.h"
#include "store/export.h"

static const struct export_format {
	const char *name;
	bool takes_task;
	int (*write)(struct store *store, const struct export *export, struct error *err);
} formats[] = {
	{ "t4", true, export_t4 },
	{ "csv", true, export_csv },
	{ "autotvm", false, export_autotvm },
	{ "package", false, export_package },
};

static const struct export_format *find_format(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
		if (streq(formats[i].name, name))
			return &formats[i];
	return NULL;
}

int api_export(struct request *request, struct error *err)
{
	const struct export_format *format = find_format(request_parameter(request, "format"));
	const char *target_text = request_parameter(request, "target");
	const char *name = request_parameter(request, "name"),
		   *version = request_parameter(request, "version");
	const struct patience patience = request_patience(request);
	struct export export = { .patience = &patience,
				 .name = name ? name : "local",
				 .version = version ? version : "1",
				 .task = request_parameter(request, "task"),
				 .shape = request_parameter(request, "shape") };
	autotarget *target = NULL;

	if (!format)
		return fail_input(err, "the format must be t4, csv, autotvm or package");
	if (!format->takes_task && (export.task || export.shape))
		return fail_input(err, "only t4 and csv can be limited to a task or a shape");
	if ((target_text && target_parse(target_text, &target, err) < 0) ||
	    file_create_nameless(store_dir(request->engine->store), &request->download, err) < 0)
		return failure(err);
	export.target = target;
	export.fd = request->download;
	return format->write(request->engine->store, &export, err);
}
