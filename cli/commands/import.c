#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/borrowed_tables.h"
#include "cli/call.h"
#include "cli/command.h"
#include "task/target/parse.h"
#include "task/target/target.h"
#include "task/task.h"

#define MAX_PROBLEMS_SHOWN 20

static const struct option_spec strict_option = {
	.name = "strict",
	.help = "refuse a file that has a bad line or record",
};

static int upload_one(struct invocation *invocation, const char *file, json_t **report,
		      struct error *err)
{
	autotext path = { 0 };
	const char *goal;

	if (invocation_goal(invocation, &goal, err) < 0)
		return failure(err);
	text_printf(&path, "/v1/import?strict=%s",
		    option_given(invocation, &strict_option) ? "true" : "false");
	text_add_parameter(&path, "file", basename(file));
	text_add_parameters(&path, invocation, OPTIONS(&name_option, &target_option));
	text_add_parameter(&path, "goal", goal);
	return upload_file(invocation, path.data, file, report, err);
}

/* Leaves out the keys if they are the kind's own. */
static void add_target_option(struct text *command, const char *target)
{
	const char *keys = strstr(target, " -keys=");
	autofree char *shorter = keys ? xstrndup(target, (size_t)(keys - target)) : NULL;
	autotarget *parsed = NULL;
	struct error ignored;
	bool is_same = shorter && target_parse(shorter, &parsed, &ignored) == 0 &&
		       streq(parsed->text, target);

	text_add_shell_option(command, &target_option, is_same ? shorter : target);
}

/* A task's name and its shape are plain words, and need no quotes. */
static void print_recording(struct invocation *invocation, json_t *report)
{
	const char *task = json_get_string(report, "task");
	json_t *shape = json_object_get(report, "shape");
	autotext command = { 0 };

	if (json_get_integer(report, "unusable") > 0)
		log_warning("%s: the stored task %s does not allow %" PRId64
			    " of its successes, so those are not served",
			    json_get_string(report, "file"), task,
			    json_get_integer(report, "unusable"));
	if (json_get_integer(report, "usable") == 0 || option_given(invocation, &json_option))
		return;
	if (!streq(json_get_string(report, "objective"), "time"))
		invocation_print(invocation, "  ranked by %s; %s is better",
				 json_get_string(report, "objective"),
				 streq(json_get_string(report, "goal"), goal_name(GOAL_MAXIMISE))
					 ? "more"
					 : "less");
	text_printf(&command, "autotune get %s%s", task, json_object_size(shape) > 0 ? " " : "");
	text_add_pairs(&command, shape);
	add_target_option(&command, json_get_string(report, "target"));
	text_add_given_options(&command, invocation, OPTIONS(&store_option, &socket_option));
	invocation_print(invocation, "  %s", text_string(&command));
}

static void print_import(struct invocation *invocation, json_t *report)
{
	const char *file = json_get_string(report, "file");
	bool is_recording = json_object_get(report, "task");
	const char *unit = is_recording ? "record" : "line";
	int64_t bad = json_get_integer(report, "bad");
	json_t *problem;
	size_t i;

	json_array_foreach(json_object_get(report, "problems"), i, problem)
		if (i < MAX_PROBLEMS_SHOWN)
			log_warning("%s: %s %" PRId64 ": %s", file, unit,
				    json_get_integer(problem, unit),
				    json_get_string(problem, "message"));
	if (bad > MAX_PROBLEMS_SHOWN)
		log_warning("%s: and %" PRId64 " more bad %ss; --json lists the first thousand",
			    file, bad - MAX_PROBLEMS_SHOWN, unit);
	if (!option_given(invocation, &json_option))
		invocation_print(invocation,
				 "%s: %" PRId64 " imported, %" PRId64 " already there, %" PRId64
				 " bad",
				 file, json_get_integer(report, "imported"),
				 json_get_integer(report, "duplicates"), bad);
	if (is_recording)
		print_recording(invocation, report);
}

struct counts {
	int64_t imported, duplicates, bad;
};

struct importer {
	struct invocation *invocation;
	struct counts all;
	struct counts tables; /* in the folder that is being read */
	size_t borrowed;      /* tables that were passed over */
	struct borrowed_list list;
	json_t *reports;
	int status;
	struct error *err; /* the last refusal */
};

static void importer_free(struct importer *im)
{
	borrowed_list_free(&im->list);
	json_decref(im->reports);
}

static void add_counts(struct counts *counts, const json_t *report)
{
	counts->imported += json_get_integer(report, "imported");
	counts->duplicates += json_get_integer(report, "duplicates");
	counts->bad += json_get_integer(report, "bad");
}

/* Each file stands alone: one that is refused does not stop the others. */
static void note_refusal(struct importer *im, const struct error *refusal)
{
	if (im->status < 0)
		log_error("%s", im->err->message);
	*im->err = *refusal;
	im->status = failure(refusal);
}

/* 1 for what an export borrowed, which must not come back as the GPU's own. Otherwise 0. */
static int is_borrowed(struct importer *im, const char *path, struct error *err)
{
	const char *file = basename(path);
	autofree char *dir = file > path ? xstrndup(path, (size_t)(file - path)) : xstrdup(".");

	if (!strstr(file, "device_name=") && !streq(file, BORROWED_LIST))
		return 0;
	if (borrowed_list_read(&im->list, dir, err) < 0)
		return failure(err);
	if (!borrowed_list_has(&im->list, file))
		return streq(file, BORROWED_LIST);
	im->borrowed++;
	return 1;
}

static void import_file(struct importer *im, const char *path, bool is_in_folder)
{
	autojson *report = NULL;
	struct error err;
	int status = is_borrowed(im, path, &err);

	if (status == 0)
		status = upload_one(im->invocation, path, &report, &err);
	if (status < 0)
		note_refusal(im, &err);
	if (status != 0)
		return;
	if (is_in_folder && json_object_get(report, "device_name"))
		add_counts(&im->tables, report);
	else
		print_import(im->invocation, report);
	add_counts(&im->all, report);
	json_array_append(im->reports, report);
}

/* SGLang has a folder for each version of Triton. The newest comes last, and so counts. */
static int by_version(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

/* Returns how many files it found. */
static size_t import_tree(struct importer *im, FTS *tree)
{
	size_t count = 0;
	struct error err;

	for (FTSENT *entry; (entry = fts_read(tree));) {
		if (entry->fts_level > 0 && *entry->fts_name == '.') {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_errno) {
			errno = entry->fts_errno;
			error_set_errno(&err, ERR_INPUT, "cannot read %s", entry->fts_path);
			note_refusal(im, &err);
		} else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
			   pattern_matches("*.json?(.gz)", entry->fts_name)) {
			import_file(im, entry->fts_path, true);
			count++;
		}
	}
	return count;
}

static void import_folder(struct importer *im, char *dir)
{
	FTS *tree = or_exit(fts_open((char *[]){ dir, NULL },
				     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_version));
	struct error err;

	im->tables = (struct counts){ 0 };
	if (import_tree(im, tree) == 0) {
		error_set(&err, ERR_INPUT, "%s holds no .json files, such as vLLM's tables", dir);
		note_refusal(im, &err);
	}
	fts_close(tree);
	if (im->tables.imported + im->tables.duplicates > 0 &&
	    !option_given(im->invocation, &json_option))
		invocation_print(im->invocation,
				 "%s: %" PRId64 " imported, %" PRId64
				 " already there, as tables of "
				 "winners without times\n  autotune export --format vllm --target "
				 "TARGET -o DIR",
				 dir, im->tables.imported, im->tables.duplicates);
}

static int run_import(struct invocation *invocation, struct error *err)
{
	CLEANUP(importer_free)
	struct importer im = { invocation, .reports = json_array(), .err = err };
	autojson *summary = NULL;
	struct stat file;

	for (size_t i = 0; i < invocation->word_count; i++) {
		if (stat(invocation->words[i], &file) == 0 && S_ISDIR(file.st_mode))
			import_folder(&im, invocation->words[i]);
		else
			import_file(&im, invocation->words[i], false);
	}
	if (im.borrowed > 0)
		log_warning("%zu tables were passed over, since " BORROWED_LIST
			    " lists them as borrowed from other GPUs",
			    im.borrowed);
	summary = json_pack("{s:I, s:I, s:I, s:O}", "imported", (json_int_t)im.all.imported,
			    "duplicates", (json_int_t)im.all.duplicates, "bad",
			    (json_int_t)im.all.bad, "files", im.reports);
	invocation_print_json(invocation, summary);
	return im.status;
}

const struct command import_command = {
	.name = "import",
	.synopsis = "FILE|DIR...",
	.summary = "Add the results of AutoTVM, Kernel Tuner, CLBlast, T4, vLLM or a package",
	.options = OPTIONS(&target_option, &name_option, GOAL_OPTION_GROUP, &strict_option),
	.min_words = 1,
	.max_words = SIZE_MAX,
	.run = run_import,
};
