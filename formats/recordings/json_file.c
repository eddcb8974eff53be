#include "formats/recordings/json_file.h"

#include "formats/import/import.h"
#include "formats/import/input.h"

#define MAX_VALUES_IN_PART ((size_t)1 << 20)
#define MAX_RECORDS 10000000
#define SPACE " \t\r\n"

void json_file_free(struct json_file *file)
{
	text_free(&file->text);
	text_free(&file->header_text);
	pyjson_free(&file->header);
	pyjson_free(&file->part);
}

static char peek(const char **at)
{
	*at += strspn(*at, SPACE);
	return **at;
}

static bool skip(const char **at, char wanted)
{
	bool is_there = peek(at) == wanted;

	*at += is_there;
	return is_there;
}

static int fail_at_line(const struct json_file *file, const char *at, struct error *err)
{
	size_t line = 1;

	for (const char *before = text_string(&file->text); before < at; before++)
		line += *before == '\n';
	return fail_at(err, "line %zu", line);
}

/* The parser's own message counts columns from the value's start, which helps nobody here. */
static int fail_syntax(const struct json_file *file, const char *at, struct error *err)
{
	size_t length = 0;

	if (at >= file->unfinished)
		return fail_input(err, "it is cut short");
	while (length < 20 && !strchr("\r\n", at[length]))
		length++;
	return fail_input(err, "it is not valid JSON at '%.*s'", (int)length, at);
}

static int parse_value(struct json_file *file, const char **at, struct error *err)
{
	int status = pyjson_parse_next(&file->part, at, err);

	return status == ERR_INPUT ? fail_syntax(file, *at, err) : status;
}

/* A key's node stays good when the next value is parsed, since it only points into the text. */
static int parse_key(struct json_file *file, const char **at, struct py_node *out,
		     struct error *err)
{
	if (peek(at) != '"')
		return fail_syntax(file, *at, err);
	if (parse_value(file, at, err) < 0)
		return failure(err);
	*out = file->part.nodes[0];
	return skip(at, ':') ? 0 : fail_syntax(file, *at, err);
}

/* A cache's records start on lines of their own, so the one after a damaged one can be found. */
static const char *find_next_entry(struct json_file *file, const char *from)
{
	struct error ignored;

	while ((from = strchr(from, '\n'))) {
		const char *at = from += strspn(from, SPACE);

		if (*at == '"' && pyjson_parse_next(&file->part, &at, &ignored) == 0 &&
		    skip(&at, ':') && peek(&at) == '{')
			return from;
	}
	return NULL;
}

int json_file_next(struct json_file *file, struct record_cursor *cursor, struct error *err)
{
	bool is_cache = *file->records == '{';
	const char *start, *next;
	struct py_node key;

	if (!cursor->at)
		cursor->at = file->records + 1;
	skip(&cursor->at, ',');
	cursor->has_ended = skip(&cursor->at, is_cache ? '}' : ']');
	if (cursor->has_ended || !*cursor->at)
		return 0;
	start = cursor->at;
	if (++cursor->number > MAX_RECORDS)
		return fail(err, ERR_TOO_LARGE, "it has more than %d records", MAX_RECORDS);
	cursor->record = NULL;
	if ((!is_cache || parse_key(file, &cursor->at, &key, err) == 0) &&
	    parse_value(file, &cursor->at, err) == 0) {
		cursor->record = file->part.nodes;
		return 1;
	}
	next = is_cache ? find_next_entry(file, start) : NULL;
	if (err->kind != ERR_INPUT || (!next && !is_cache && cursor->at < file->unfinished))
		return fail_at_line(file, cursor->at, err);
	cursor->at = next ? next : start + strlen(start);
	return 1;
}

static int pass_records(struct json_file *file, const char **at, struct error *err)
{
	struct record_cursor cursor = { 0 };
	int more;

	file->records = *at;
	while ((more = json_file_next(file, &cursor, err)) > 0)
		continue;
	file->is_open = !cursor.has_ended;
	*at = cursor.at;
	return more;
}

static int split_member(struct json_file *file, const char **at, struct error *err)
{
	const char *start = *at;
	struct py_node key;

	if (parse_key(file, at, &key, err) < 0)
		return fail_at_line(file, *at, err);
	if (!file->records && ((py_equals(&key, "cache") && peek(at) == '{') ||
			       (py_equals(&key, "results") && peek(at) == '[')))
		return pass_records(file, at, err);
	if (parse_value(file, at, err) < 0)
		return fail_at_line(file, *at, err);
	text_add(&file->header_text, file->header_text.length > 1 ? "," : "");
	text_add_bytes(&file->header_text, start, (size_t)(*at - start));
	return 0;
}

static int split_members(struct json_file *file, struct error *err)
{
	const char *at = text_string(&file->text);

	at += after_prefix(at, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	if (!skip(&at, '{'))
		return fail_input(err, "it is %s", *at ? "not a JSON object" : "empty");
	for (; peek(&at) && !skip(&at, '}'); skip(&at, ','))
		if (split_member(file, &at, err) < 0)
			return failure(err);
	if (!file->records || !peek(&at))
		return 0;
	error_set(err, ERR_INPUT, "more follows its end; give each recording a file of its own");
	return fail_at_line(file, at, err);
}

static const char *find_unfinished(const char *text)
{
	const char *at = text + strlen(text);

	while (at > text && !strchr(",]}", at[-1]))
		at--;
	return at;
}

/* Even after a fault, the header has the members that came before it. */
static int split(struct json_file *file, struct error *err)
{
	int status;

	file->part = file->header =
		(struct pyjson){ .takes_printf = true, .max_count = MAX_VALUES_IN_PART };
	file->unfinished = find_unfinished(text_string(&file->text));
	text_add(&file->header_text, "{");
	status = split_members(file, err);
	text_add(&file->header_text, "}");
	if (pyjson_parse(&file->header, file->header_text.data, err) == 0)
		return status;
	file->header.count = 0;
	return failure(err);
}

void json_file_peek(struct json_file *file, int fd)
{
	struct error ignored; /* the format's own read meets it again */

	input_read_start(fd, &file->text, &ignored);
	split(file, &ignored);
}

int json_file_load(struct json_file *file, int fd, struct error *err)
{
	const size_t max_bytes = (size_t)MAX_RECORDING_MEBIBYTES << 20;

	if (input_read(fd, max_bytes, &file->text, &file->is_stream_cut, err) < 0)
		return failure(err);
	if (file->text.length > max_bytes)
		return fail(err, ERR_TOO_LARGE, "a recording may have %d MiB when decompressed",
			    MAX_RECORDING_MEBIBYTES);
	/* A crash can leave zeros where the end was to be. */
	for (size_t i = strlen(text_string(&file->text)); i < file->text.length; i++)
		if (file->text.data[i])
			return fail_input(err, "it is not text: it holds a zero byte");
	return split(file, err);
}
