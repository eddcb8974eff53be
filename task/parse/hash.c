#include "task/parse/hash.h"

#include "task/source/include.h"

/* Fields that may change while the trials already made stay true. */
static const char *const unhashed_fields[] = {
	"description",	   "comment",	   "shape",	"sizes",      "requires",
	"params",	   "constraints",  "default",	"operations", "source",
	"files",	   "include_dirs", "reference", "cannot_run", "aliases",
	"workspace_bytes", "reproducible", "sources",	"init",	      "copies",
	"verify",	   "compiler",	   "headers",
};

static int hash_identity(struct task *task, struct error *err)
{
	autotext text = { 0 };

	text_printf(&text, "%s\n%s\n", task->name, task->backend);
	for (size_t i = 0; i < task->arg_count; i++)
		text_printf(&text, "%s %s\n", task->args[i].name, task->args[i].type);
	return digest_of_text(&text, &task->identity, err);
}

/* Leaves out the #line markers, so that renaming or moving a file keeps its trials. */
static void add_code(struct text *text, const char *code)
{
	source_add_unmarked(text, code);
	text_add_bytes(text, "", 1);
}

/* Adds nothing for a task with one source and at most a reference, so such a task keeps its hash.
 */
static void add_further_code(struct text *text, const struct task *task)
{
	const struct task_source *source;
	const char *name;
	json_t *header;

	for (size_t i = 0; i < task->source_count; i++) {
		text_add_line(text, task->sources[i].language->name);
		add_code(text, task->sources[i].text);
	}
	if (task->init_entry || task->verify_entry) {
		add_code(text, task->init.text);
		add_code(text, task->init_entry);
		add_code(text, task->verify.text);
		add_code(text, task->verify_entry);
	}
	for (size_t i = 0; (source = task_source_at(task, i)); i++)
		json_object_foreach(source->headers, name, header) {
			text_add_line(text, name);
			add_code(text, json_string_value(header));
		}
}

static int hash_source(struct task *task, struct error *err)
{
	autojson *hashed = json_object();
	autojson *names = json_object();
	autotext text = { 0 };
	const char *key;
	json_t *json;

	json_object_foreach(task->definition, key, json)
		if (!strchr("$_", key[0]) &&
		    name_index(unhashed_fields, ARRAY_SIZE(unhashed_fields), key) < 0 &&
		    json_put(hashed, key, json_incref(json), err) < 0)
			return failure(err);
	for (size_t i = 0; i < task->param_count; i++)
		if (json_put(names, task->params[i].name, json_null(), err) < 0)
			return failure(err);
	text_add_json(&text, hashed, JSON_COMPACT | JSON_SORT_KEYS);
	text_add_json(&text, names, JSON_COMPACT | JSON_SORT_KEYS);
	add_code(&text, task->source.text);
	add_code(&text, task->reference.text);
	add_code(&text, task->reference_entry);
	add_further_code(&text, task);
	/* With no reference, what is right depends on the default. */
	if (!task_knows_outputs(task) && task->has_default && !task->is_external)
		text_add_json(&text, json_object_get(task->definition, "default"),
			      JSON_COMPACT | JSON_SORT_KEYS);
	return digest_of_text(&text, &task->source_hash, err);
}

static void add_exprs(struct text *text, const struct exprs *exprs)
{
	for (size_t i = 0; i < exprs->count; i++)
		text_add_line(text, exprs->items[i]->text);
	text_add(text, "\n");
}

static int hash_domain(struct task *task, struct error *err)
{
	autotext text = { 0 };

	add_exprs(&text, &task->requires);
	add_exprs(&text, &task->constraints);
	for (size_t i = 0; i < task->param_count; i++)
		if (uses_shape(task->params[i].values))
			text_add_line(&text, task->params[i].values->text);
	return digest_of_text(&text, &task->domain, err);
}

/* Only for queries: trials are stored under this hash, so a task that runs cannot choose it. */
static int take_source_hash(struct task *task, const char *hex, struct error *err)
{
	if (!task->cannot_run)
		return fail_input(err,
				  "only a task with \"cannot_run\" may state a \"source_hash\"");
	return digest_parse("source_hash", hex, &task->source_hash, err);
}

/* The source hash has the files already, and a query that leaves some out is of the same task. */
static int hash_definition(struct task *task, struct error *err)
{
	static const char *const left_out[] = { "files", "headers",    "copies",
						"data",	 "cannot_run", "source_hash" };
	autojson *rest = json_copy_object(task->definition);
	autotext text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(left_out); i++)
		json_object_del(rest, left_out[i]);
	text_add_bytes(&text, &task->source_hash, sizeof(task->source_hash));
	text_add_json(&text, rest, JSON_COMPACT);
	return digest_of_text(&text, &task->definition_hash, err);
}

int task_set_hashes(struct task *task, const char *source_hash, struct error *err)
{
	if (hash_identity(task, err) < 0 || hash_domain(task, err) < 0 ||
	    (source_hash ? take_source_hash(task, source_hash, err) : hash_source(task, err)) < 0)
		return failure(err);
	return hash_definition(task, err);
}
