#include "task/source/modules.h"

#include <ctype.h>
#include <strings.h>

#include "base/memory.h"

#define BLANKS " \t"

struct file {
	const struct task_source *source;
	json_t *defines, *uses; /* sets of names in lower case */
	bool is_visited;
};

static const char *after_keyword(const char *at, const char *keyword)
{
	size_t length = strlen(keyword);

	at += strspn(at, BLANKS);
	return strncasecmp(at, keyword, length) == 0 &&
			       strspn(at + length, IDENTIFIER_CHARACTERS) == 0
		       ? at + length
		       : NULL;
}

/* Returns what follows the name. */
static const char *add_name(json_t *set, const char *at)
{
	autofree char *name = NULL;

	at += strspn(at, BLANKS ",:()&\n");
	name = xstrndup(at, strspn(at, IDENTIFIER_CHARACTERS));
	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (*name)
		json_object_set_new(set, name, json_true());
	return at + strlen(name);
}

/* "module procedure" and the like add names that nobody uses. */
static void read_statement(struct file *file, const char *at)
{
	const char *rest;

	if ((rest = after_keyword(at, "module"))) {
		add_name(file->defines, rest);
	} else if ((rest = after_keyword(at, "use"))) {
		rest += strspn(rest, BLANKS);
		add_name(file->uses, *rest == ',' ? strchrnul(rest, ':') : rest);
	} else if ((rest = after_keyword(at, "submodule"))) {
		rest = add_name(file->uses, rest);
		if (rest[strspn(rest, BLANKS)] == ':')
			rest = add_name(file->uses, rest);
		add_name(file->defines, rest);
	}
}

static void read_file(struct file *file)
{
	const char *at = file->source->language->has_modules ? file->source->text : "";

	file->defines = json_object();
	file->uses = json_object();
	for (; *at; at += *at != '\0') {
		read_statement(file, at);
		at += strcspn(at, "!;\n");
		at = *at == '!' ? strchrnul(at, '\n') : at;
	}
}

static void visit(struct file *files, size_t count, struct file *file,
		  const struct task_source ***next)
{
	const char *name;
	json_t *unused;

	if (file->is_visited)
		return;
	file->is_visited = true;
	json_object_foreach(file->uses, name, unused)
		for (size_t i = 0; i < count; i++)
			if (json_object_get(files[i].defines, name))
				visit(files, count, &files[i], next);
	*(*next)++ = file->source;
}

void sources_sort_by_modules(const struct task_source **sources, size_t count)
{
	autofree struct file *files = xcalloc(count, sizeof(*files));

	for (size_t i = 0; i < count; i++) {
		files[i].source = sources[i];
		read_file(&files[i]);
	}
	for (size_t i = 0; i < count; i++)
		visit(files, count, &files[i], &sources);
	for (size_t i = 0; i < count; i++) {
		json_decref(files[i].defines);
		json_decref(files[i].uses);
	}
}
