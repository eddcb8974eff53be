#include "graph/run/dump.h"

#include <ctype.h>

#include "base/file.h"
#include "graph/io/io.h"

/* Leaves room within the 255 bytes that a file's name may have. */
#define MAX_STEM 200

void dump_free(struct dump *dump)
{
	json_decref(dump->taken);
}

int dump_next_path(struct dump *dump, const char *name, char **out, struct error *err)
{
	char stem[MAX_STEM + 1] = "_";

	for (size_t i = 0; name[i] && i < MAX_STEM; i++)
		stem[i] = (char)(isalnum((unsigned char)name[i]) || (i > 0 && strchr(".-", name[i]))
					 ? name[i]
					 : '_');
	if (!dump->taken)
		dump->taken = json_object();
	for (size_t number = 1;; number++) {
		autofree char *file =
			number > 1 ? format_string("%s.%zu", stem, number) : strdup(stem);

		if (file && json_object_get(dump->taken, file))
			continue;
		if (!file || json_put(dump->taken, file, json_true(), err) < 0)
			return fail_memory(err);
		*out = format_string("%s/%s.npy", dump->dir, file);
		return *out ? 0 : fail_memory(err);
	}
}

int dump_array(struct dump *dump, const char *name, const struct array *array, struct error *err)
{
	autofree char *path = NULL;

	if (!dump->dir)
		return 0;
	if ((!dump->taken && directory_create(dump->dir, err) < 0) ||
	    dump_next_path(dump, name, &path, err) < 0)
		return failure(err);
	return array_write_npy(path, array, err);
}
