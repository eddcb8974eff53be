#include "formats/formats.h"

#include "formats/foreign.h"

static const struct format formats[] = {
	{ "t4", export_t4, true },
	{ "csv", export_csv, true },
	{ "autotvm", export_autotvm, false },
	{ "package", export_package, false },
};

int formats_find_export(const char *name, const struct export *export, const struct format **out,
			struct error *err)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++) {
		if (!streq(formats[i].name, name))
			continue;
		if (!formats[i].exports_by_task && (export->task || export->shape))
			return fail_input(err,
					  "only t4 and csv can be limited to a task or a shape");
		*out = &formats[i];
		return 0;
	}
	return fail_input(err, "the format must be t4, csv, autotvm or package");
}

int formats_import(struct store *store, const struct import *import,
		   const struct recording_hints *hints, uint32_t owner, json_t **report,
		   struct error *err)
{
	bool is_recording = recording_recognise(import->fd);

	if (is_recording && import->package)
		return fail_input(
			err,
			"it is another tuner's recording, not a package; use `autotune import`");
	if (is_recording)
		return import_recording(store, import, hints, owner, report, err);
	if (!hints->name && !hints->target && !hints->goal)
		return import_file(store, import, report, err);
	error_set(err, ERR_INPUT,
		  "--name, --target and a goal are only for Kernel Tuner caches, T4 "
		  "results and CLBlast tuner output, and it is none of them");
	return explain_foreign_file(import->fd, err);
}

int formats_read_recording(int fd, const struct recording_hints *hints, struct recording *out,
			   struct error *err)
{
	return recording_read(fd, hints, out, err);
}
