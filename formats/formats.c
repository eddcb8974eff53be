#include "formats/formats.h"

#include "formats/import/foreign.h"
#include "formats/import/input.h"
#include "formats/recordings/import.h"
#include "formats/recordings/json_reader.h"

/* The first that recognises a file reads it. */
#define FORMATS(ROW)      \
	ROW(kernel_tuner) \
	ROW(t4)           \
	ROW(clblast)      \
	ROW(csv)          \
	ROW(autotvm)      \
	ROW(package)

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,

FORMATS(DECLARE)
static const struct format *const formats[] = { FORMATS(ADDRESS) };

static const char *name_if_exported(const struct format *format)
{
	return format->export ? format->name : NULL;
}

static const char *name_if_exported_by_task(const struct format *format)
{
	return format->exports_by_task ? format->name : NULL;
}

static const char *title_if_recording(const struct format *format)
{
	return format->read ? format->title : NULL;
}

/* Gives "a, b and c", from the formats that have a word. */
static const char *list_formats(struct text *text, const char *(*word_of)(const struct format *),
				const char *conjunction)
{
	const char *last = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!word_of(formats[i]))
			continue;
		if (last)
			text_add_item(text, last);
		last = word_of(formats[i]);
	}
	if (last)
		text_printf(text, "%s%s", text->length > 0 ? conjunction : "", last);
	return text_string(text);
}

int formats_find_export(const char *name, const struct export *export, const struct format **out,
			struct error *err)
{
	autotext list = { 0 };

	for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++) {
		if (!formats[i]->export || !streq(formats[i]->name, name))
			continue;
		if (!formats[i]->exports_by_task && (export->task || export->shape))
			return fail_input(err, "only %s can be limited to a task or a shape",
					  list_formats(&list, name_if_exported_by_task, " and "));
		*out = formats[i];
		return 0;
	}
	return fail_input(err, "the format must be %s",
			  list_formats(&list, name_if_exported, " or "));
}

/* A log has no header, and its first lines may be bad, so any other file is tried as one. */
static const struct format *format_of(int fd)
{
	autotext start = { 0 };
	struct error ignored; /* the format's own read meets it again */

	input_read_start(fd, &start, &ignored);
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->recognise && formats[i]->recognise(&start))
			return formats[i];
	return &autotvm_format;
}

int formats_import(struct store *store, const struct import *import,
		   const struct recording_hints *hints, uint32_t owner, json_t **report,
		   struct error *err)
{
	const struct format *format = format_of(import->fd);
	autotext list = { 0 };

	if (format->read && import->package)
		return fail_input(
			err,
			"it is another tuner's recording, not a package; use `autotune import`");
	if (format->read)
		return import_recording(store, import, format->read, hints, owner, report, err);
	if (!hints->name && !hints->target && !hints->goal)
		return format->import(store, import, report, err);
	error_set(err, ERR_INPUT,
		  "--name, --target and a goal are only for %s, and it is none of them",
		  list_formats(&list, title_if_recording, " and "));
	return explain_foreign_file(import->fd, err);
}

int formats_read_recording(int fd, const struct recording_hints *hints, struct recording *out,
			   struct error *err)
{
	const struct format *format = format_of(fd);

	if (format->read)
		return recording_build(format->read, fd, hints, out, err);
	json_recording_refuse(fd, err);
	return explain_foreign_file(fd, err);
}

bool formats_may_hold_record(const void *text, size_t size, bool of_recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const struct format *format = formats[i];

		for (size_t j = 0; j < ARRAY_SIZE(format->record_marks); j++) {
			const char *mark = format->record_marks[j];

			if (mark && (format->read != NULL) == of_recording &&
			    memmem(text, size, mark, strlen(mark)))
				return true;
		}
	}
	return false;
}
