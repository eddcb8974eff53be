#include "graph/run/dump.h"

#include <ctype.h>

#include "base/directory.h"
#include "base/memory.h"
#include "graph/io/io.h"
#include "graph/ir/names.h"

/* Leaves room within the 255 bytes that a file's name may have. */
#define MAX_STEM 200

struct dump dump_in(const char *dir)
{
	return (struct dump){ dir, NAME_TABLE(struct digest) };
}

void dump_free(struct dump *dump)
{
	hash_table_free(&dump->taken);
}

char *dump_next_path(struct dump *dump, const char *name)
{
	char stem[MAX_STEM + 1] = "_";

	for (size_t i = 0; name[i] && i < MAX_STEM; i++)
		stem[i] = (char)(isalnum((unsigned char)name[i]) || (i > 0 && strchr(".-", name[i]))
					 ? name[i]
					 : '_');
	for (size_t number = 1;; number++) {
		autofree char *file =
			number > 1 ? format_string("%s.%zu", stem, number) : xstrdup(stem);

		if (!name_find(&dump->taken, file)) {
			name_add(&dump->taken, file);
			return format_string("%s/%s.npy", dump->dir, file);
		}
	}
}

int dump_array(struct dump *dump, const char *name, const struct array *array, struct error *err)
{
	autofree char *path = NULL;

	if (!dump->dir)
		return 0;
	if (dump->taken.count == 0 && directory_create(dump->dir, err) < 0)
		return failure(err);
	path = dump_next_path(dump, name);
	return array_write_npy(path, array, err);
}
