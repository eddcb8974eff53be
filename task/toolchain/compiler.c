#include "task/toolchain/compiler.h"

#include <fcntl.h>
#include <wordexp.h>

#include "base/process.h"
#include "base/user_cache.h"

/* These leave the code as it is. */
#define NEUTRAL_OPTIONS "@(-pipe|-g|-g[0-3]|-ggdb*|-w|-W!([alp],*)|-fdiagnostics-*|-m64)"

int compiler_words(const char *command, json_t **out, struct error *err)
{
	autofree char *program = process_find(command);
	autojson *words = json_array();
	wordexp_t split;
	int status = 0;

	if (program)
		return json_give(out, json_pack("[o]", json_string_nocheck(command)), err);
	if (wordexp(command, &split, WRDE_NOCMD) != 0)
		return fail_input(err, "the compiler '%s' is no plain command", command);
	for (size_t i = 0; i < split.we_wordc && status == 0; i++)
		status = json_push(words, json_string_nocheck(split.we_wordv[i]), err);
	wordfree(&split);
	if (status == 0 && json_array_size(words) == 0)
		return fail_input(err, "the compiler '%s' names no program", command);
	return status < 0 ? status : json_give(out, STEAL(words), err);
}

static const char *word_at(const json_t *words, size_t index)
{
	return json_string_value(json_array_get(words, index));
}

/* The words before the first option: the compiler, and any launchers before it. */
static size_t count_programs(const json_t *words)
{
	size_t count = 0;

	while (count < json_array_size(words) && word_at(words, count)[0] != '-')
		count++;
	return count;
}

char *compiler_find(const char *command)
{
	autojson *words = NULL;
	struct error ignored;

	if (compiler_words(command, &words, &ignored) < 0 || count_programs(words) == 0)
		return NULL;
	return process_find(word_at(words, count_programs(words) - 1));
}

int text_add_compiler_command(struct text *text, const char *command, struct error *err)
{
	autofree char *here = getcwd(NULL, 0);
	autojson *words = NULL;

	if (compiler_words(command, &words, err) < 0)
		return failure(err);
	for (size_t i = 0, programs = count_programs(words); i < json_array_size(words); i++) {
		autofree char *found = i < programs ? process_find(word_at(words, i)) : NULL;
		autotext word = { 0 };

		if (found && found[0] != '/' && here)
			text_printf(&word, "%s/", here);
		text_add(&word, found ? found : word_at(words, i));
		text_add(text, i > 0 ? " " : "");
		text_add_shell_word(text, text_string(&word));
	}
	return 0;
}

static void add_version(struct text *text, const json_t *words)
{
	size_t count = json_array_size(words);
	autofree const char **argv = calloc(count + 2, sizeof(*argv));
	autotext output = { 0 };
	struct error ignored;
	int wait_status;

	text->failed |= !argv;
	if (!argv)
		return;
	for (size_t i = 0; i < count; i++)
		argv[i] = word_at(words, i);
	argv[count] = "--version";
	if (process_capture(argv, &output, &wait_status, &ignored) < 0 || wait_status != 0)
		return;
	text_add_bytes(text, text_string(&output), strcspn(text_string(&output), "\n"));
	for (size_t i = count_programs(words); i < count; i++)
		if (!pattern_matches(NEUTRAL_OPTIONS, word_at(words, i)))
			text_printf(text, " %s", word_at(words, i));
}

void text_add_compiler_version(struct text *text, const char *command)
{
	autojson *words = NULL;
	struct error ignored;

	if (compiler_words(command, &words, &ignored) == 0)
		add_version(text, words);
}

static bool is_binary(const char *path)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);
	char magic[4];

	return read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       memcmp(magic, "\177ELF", sizeof(magic)) == 0;
}

/* False for a script, which may run anything. */
static bool add_stamp(struct text *key, const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return true;
	text_add_file_stamp(key, &status);
	return is_binary(path);
}

/* A link to ccache stands for the next program of its name on PATH, so all of those count. */
static bool add_stamps(struct text *key, const char *program)
{
	autofree char *dirs = strdup(env_value("PATH") ? env_value("PATH") : "");
	bool is_stable = dirs && (!strchr(program, '/') || add_stamp(key, program));

	for (char *rest = dirs, *dir; is_stable && (dir = strsep(&rest, ":"));) {
		autofree char *path = format_string("%s/%s", *dir ? dir : ".", basename(program));

		is_stable = path && add_stamp(key, path);
	}
	return is_stable;
}

void text_add_cached_compiler_version(struct text *text, const char *command)
{
	size_t start = text->length;
	autojson *words = NULL;
	autotext key = { 0 };
	struct error ignored;
	bool is_stable = true;

	if (compiler_words(command, &words, &ignored) < 0)
		return;
	text_printf(&key, "version of %s\n", command);
	for (size_t i = 0; is_stable && i < count_programs(words); i++)
		is_stable = add_stamps(&key, word_at(words, i));
	if (is_stable && user_cache_get(&key, text))
		return;
	add_version(text, words);
	if (is_stable && !text->failed && text->length > start)
		user_cache_put(&key, text->data + start);
}

const char *compiler_version_without_name(const char *version)
{
	const char *space = strchr(version, ' ');

	return space && space[1] == '(' ? space + 1 : version;
}

bool compiler_versions_match(const char *a, const char *b)
{
	return streq(compiler_version_without_name(a), compiler_version_without_name(b));
}
