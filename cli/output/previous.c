#include "cli/output/previous.h"

#include <ctype.h>

#include "base/file.h"
#include "base/user_cache.h"
#include "cli/output/summary.h"
#include "lib/lock/locked.h"
#include "task/source/include.h"

#define MAX_OUTPUT_BYTES ((size_t)32 << 20)

static void add_note_key(struct text *key, const char *path, const struct text *content)
{
	struct digest digest = digest_of(text_string(content), content->length);
	autofree char *real = realpath(path, NULL);

	text_printf(key, "query of %s\n%s", real ? real : path, digest_hex(&digest).string);
}

/* A note has three lines: the query as a lock file names it, the config, and the answer's target.
 */
void previous_output_record(const char *path, const struct text *content,
			    const struct query_request *request, const struct reply *reply)
{
	const char *target = reply->best.origin.target;
	autotext note = { 0 };
	autotext key = { 0 };
	struct error ignored;

	if (!reply->task || locked_key(request, reply->task, &note, &ignored) < 0)
		return;
	text_add(&note, "\n");
	text_add_json(&note, reply->best.config, JSON_COMPACT);
	text_printf(&note, "\n%s", target ? target : "");
	add_note_key(&key, path, content);
	user_cache_put(&key, note.data);
}

void previous_output_record_origin(const char *path, const struct text *content, const char *origin)
{
	autotext key = { 0 };

	add_note_key(&key, path, content);
	user_cache_put(&key, origin);
}

bool previous_output_has_origin(const char *path, const char *origin)
{
	autotext content = { 0 };
	autotext note = { 0 };
	autotext key = { 0 };
	struct error ignored;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read_text(path, MAX_OUTPUT_BYTES, &content, &ignored) < 0)
		return false;
	add_note_key(&key, path, &content);
	return user_cache_get(&key, &note) && streq(text_string(&note), origin);
}

/* False if the file is known to answer another query. Gives its config and target, if known. */
static bool matches_note(const char *path, const struct text *content,
			 const struct query_request *request, const struct task *task,
			 json_t **config, struct text *target)
{
	autotext query = { 0 };
	autotext note = { 0 };
	autotext key = { 0 };
	struct error ignored;
	const char *rest;

	add_note_key(&key, path, content);
	if (!user_cache_get(&key, &note))
		return true;
	if (locked_key(request, task, &query, &ignored) < 0)
		return false;
	rest = after_prefix(text_string(&note), text_string(&query));
	if (!rest || *rest != '\n')
		return false;
	rest++;
	*config = json_parse_leniently(rest, strcspn(rest, "\n"));
	text_add(target, strrchr(note.data, '\n') + 1);
	return true;
}

static bool has_words(const char *text, const struct text *words)
{
	for (const char *at = text; words->length > 0 && (at = strstr(at, words->data)); at++) {
		const char *end = at + words->length;

		if ((at == text || isspace((unsigned char)at[-1])) &&
		    (end[-1] == '\n' || !*end || isspace((unsigned char)*end)))
			return true;
	}
	return false;
}

/* The longest value that is there, since a string such as "unsigned" may start another. */
static json_t *find_value(const char *head, const struct output_format *format, const char *name,
			  struct value values)
{
	autojson *found = NULL;
	size_t longest = 0;

	for (size_t i = 0; i < values.count; i++) {
		autojson *pair = json_pack("{s:o}", name, value_to_json(values.items[i]));
		autotext words = { 0 };

		if (format->write_macro)
			macros_of_config(&words, pair, format->write_macro);
		else
			text_add_config(&words, pair);
		if (words.length > longest && has_words(head, &words)) {
			json_decref(found);
			found = json_incref(json_object_get(pair, name));
			longest = words.length;
		}
	}
	return STEAL(found);
}

static bool names_this_shape(const char *head, const struct output_format *format,
			     const struct shape *shape)
{
	autotext macros = { 0 };

	if (!format->write_macro || !strstr(head, "SHAPE_"))
		return true;
	macros_of_shape(&macros, shape, format->write_macro);
	return macros.length == 0 || has_words(head, &macros);
}

static bool names_this_task(const char *head, const struct task *task)
{
	const char *name = after_prefix(head, MADE_HEADER_START);

	return !name || ((name = after_prefix(name, task->name)) && *name == ',');
}

static json_t *read_config(struct text *content, const struct output_format *format,
			   const struct workload *workload)
{
	const struct task *task = workload->task;
	char *code = strstr(content->data, "\n\n");
	autojson *config = json_object();

	if (code)
		code[1] = '\0';
	if (!names_this_task(content->data, task) ||
	    !names_this_shape(content->data, format, &workload->shape))
		return NULL;
	for (size_t i = 0; i < task->param_count; i++)
		if (json_object_set_new(config, task->params[i].name,
					find_value(content->data, format, task->params[i].name,
						   workload->values[i])) < 0)
			return NULL;
	return STEAL(config);
}

/* An answer for exactly one shape says which. */
static bool is_for_shape(const struct answer *answer, const struct shape *shape)
{
	autojson *asked = shape_to_json(shape);

	return !answer->exact_shape || json_equal(asked, answer->origin.shape);
}

json_t *previous_output_config(const char *path, const struct output_format *format,
			       const struct query_request *request, const struct task *task,
			       struct text *target)
{
	CLEANUP(local_workload_free) struct local_workload local = { 0 };
	struct query_request previous = *request;
	autoanswer answer = { 0 };
	autojson *config = NULL;
	autotext content = { 0 };
	struct error unusable;
	struct config picks;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    file_read_text(path, MAX_OUTPUT_BYTES, &content, &unusable) < 0 ||
	    content.length == 0 || !matches_note(path, &content, request, task, &config, target))
		return NULL;
	if (streq(format->name, "json")) {
		autojson *json = json_parse_leniently(content.data, content.length);

		if (answer_from_json(json, &answer, &unusable) < 0)
			return NULL;
		if (target->length == 0)
			text_add(target, answer.origin.target);
	}
	if (target->length > 0)
		previous.words.target_text = target->data;
	if (local_workload_make(&previous, task, &local, &unusable) < 0 ||
	    !is_for_shape(&answer, &local.workload->shape))
		return NULL;
	/* The file alone does not show the parameters that are only options. */
	if (!config)
		config = answer.config ? json_incref(answer.config)
				       : read_config(&content, format, local.workload);
	if (!config || workload_read_config(local.workload, config, &picks, &unusable) < 0 ||
	    filter_check(&request->filter, local.workload, &picks, &unusable) < 0)
		return NULL;
	return STEAL(config);
}
