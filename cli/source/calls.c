#include "cli/source/calls.h"

#include <inttypes.h>

#include "base/memory.h"
#include "cli/source/edit.h"
#include "cli/source/fortran.h"
#include "cli/source/options.h"
#include "cli/source/token.h"
#include "task/target/host.h"
#include "task/target/parse.h"
#include "task/workload/launch.h"

#define ALL_CALLS_SUFFIX "_all"

/* omp.h is not included, as that would come before the source's own _GNU_SOURCE. */
#define THREAD_FUNCTIONS                                                              \
	"extern int autotune_get_threads(void) __asm__(\"omp_get_max_threads\")%s;\n" \
	"extern void autotune_set_threads(int) __asm__(\"omp_set_num_threads\")%s;\n" \
	"static inline int autotune_swap_threads(int count)\n{\n%s"                   \
	"\tint old = autotune_get_threads();\n\n\tautotune_set_threads(count);\n"     \
	"\treturn old;\n}\n"                                                          \
	"static inline void autotune_restore_threads(const int *old)\n{\n"            \
	"\tautotune_swap_threads(*old);\n}\n\n"
#define SET_THREADS                                                                 \
	"{\n\t__attribute__((__cleanup__(autotune_restore_threads), __unused__))\n" \
	"\tconst int autotune_threads = autotune_swap_threads(%zu);"

/* As when it was timed, a C++ entry gets the task's types if it can, and else pointers of its own.
 */
#define CXX_POINTER                                                                                \
	"\ntemplate <class autotune_T> struct autotune_pointer {\n\tautotune_T *autotune_start;\n" \
	"\ttemplate <class autotune_U> operator autotune_U *() const\n"                            \
	"\t{\n\t\treturn (autotune_U *)(void *)autotune_start;\n\t}\n};\n"                         \
	"template <class autotune_T> static autotune_T autotune_any(autotune_T autotune_x)\n"      \
	"{\n\treturn autotune_x;\n}\n"                                                             \
	"template <class autotune_T> static autotune_pointer<autotune_T> "                         \
	"autotune_any(autotune_T *autotune_x)\n{\n\treturn { autotune_x };\n}\n"
#define CXX_CALLER                                                                         \
	"template <class... autotune_T> static auto autotune_call%zu(int, autotune_T... "  \
	"autotune_x)\n"                                                                    \
	"\t-> decltype((void)%s(autotune_x...))\n{\n\t%s(autotune_x...);\n}\n"             \
	"template <class... autotune_T> static void autotune_call%zu(long, autotune_T... " \
	"autotune_x)\n"                                                                    \
	"{\n\t%s(autotune_any(autotune_x)...);\n}\n"

static bool depends_on_config(const struct task_arg *arg)
{
	return params_needed(arg->value) > 0 || params_needed(arg->size) > 0;
}

static bool has_more_than_an_entry(const struct task *task)
{
	bool has = task->launch_count > 1 || task->source.language->has_cxx_names;

	for (size_t i = 0; i < task->arg_count; i++)
		has |= depends_on_config(&task->args[i]);
	return has;
}

static int evaluate_threads(const struct variant *variant, const struct value *slots,
			    struct calls *out, struct error *err)
{
	/* The default of an unknown machine was never timed, and a guess would be one core. */
	if (!variant->target && expr_reads(out->task->threads, SLOT_FACTS, SLOT_DIMS))
		return 0;
	return launch_threads(out->task, slots, &out->threads, err);
}

static int evaluate_launches(const struct workload *workload, const struct value *slots,
			     struct calls *out, struct error *err)
{
	const struct task *task = workload->task;
	struct launch launch;

	for (size_t i = 0; i < task->arg_count; i++) {
		if (argument_evaluate(workload, i, slots, &out->arguments[i], err) < 0 ||
		    launch_evaluate(&task->args[i].prepare, slots, &launch, err) < 0)
			return failure(err);
		out->is_prepared[i] = launch.entry && !out->arguments[i].is_absent;
	}
	for (size_t i = 0; i < task->launch_count; i++) {
		if (launch_evaluate(&task->launches[i], slots, &launch, err) < 0)
			return failure(err);
		if (launch.entry)
			out->launches[out->launch_count++] = &task->launches[i];
	}
	return 0;
}

int calls_evaluate(const struct variant *variant, struct calls *out, struct error *err)
{
	const struct task *task = variant->shape->task;
	bool has_openmp = options_have(variant->options, "-fopenmp?(=*)");
	bool sets_threads =
		task->threads && (has_openmp || options_link_libraries(variant->options));
	autotarget *target = NULL;
	autoworkload *workload = NULL;
	autotext host = { 0 };
	struct value slots[SLOT_COUNT];

	*out = (struct calls){ .task = task, .has_openmp = has_openmp };
	if (!task->kind->is_host || !(sets_threads || has_more_than_an_entry(task)))
		return 0;
	text_add_host_isa(&host);
	if (target_parse(variant->target ? variant->target : host.data, &target, err) < 0 ||
	    workload_new(variant->shape, target, &workload, err) < 0)
		return failure(err);
	/* The answer was legal where it was looked up, which knows more facts than are known here.
	 */
	workload_bind(workload, NULL, slots);
	for (size_t i = 0; i < task->param_count; i++)
		if (!value_from_json(json_object_get(variant->config, task->params[i].name),
				     &slots[SLOT_PARAMS + i]))
			return fail_input(err, "the config lacks %s", task->params[i].name);
	if (sets_threads && evaluate_threads(variant, slots, out, err) < 0)
		return failure(err);
	return evaluate_launches(workload, slots, out, err);
}

char *entry_c_name(const char *entry)
{
	autotext name = { 0 };
	int depth = 0;

	for (struct token token; (token = token_next(&entry)).kind != TOKEN_END;) {
		depth += token_is(token, "<") - token_is(token, ">");
		if (depth == 0 && token.kind == TOKEN_NAME)
			text_printf(&name, "%s%.*s", name.length > 0 ? "_" : "", (int)token.length,
				    token.start);
	}
	return xstrdup(text_string(&name));
}

/* "sort" in "demo::sort<BLOCK>". */
static struct token last_name(const char *entry)
{
	struct token name = { .start = "" };
	int depth = 0;

	for (struct token token; (token = token_next(&entry)).kind != TOKEN_END;) {
		depth += token_is(token, "<") - token_is(token, ">");
		if (depth == 0 && token.kind == TOKEN_NAME)
			name = token;
	}
	return name;
}

enum style {
	AS_NAMES,
	AS_PARAMETERS,
	AS_OPERANDS,
};

/* C++ tells int64_t from long long, even where those are alike. */
const char *argument_c_type(const struct task *task, const struct dtype *type)
{
	if (!task->source.language->has_cxx_names)
		return dtype_c_type(type);
	return type == &dtypes[DTYPE_INT64]    ? "__INT64_TYPE__"
	       : type == &dtypes[DTYPE_UINT64] ? "__UINT64_TYPE__"
	       : type == &dtypes[DTYPE_BOOL]   ? "bool"
					       : dtype_c_type(type);
}

static void add_argument(struct text *text, const struct calls *calls, size_t index, size_t number,
			 enum style style)
{
	const struct argument *argument = &calls->arguments[index];
	enum access access = argument->spec->access;
	const char *type = argument_c_type(calls->task, argument->type);

	if (style == AS_NAMES) {
		text_add(text, argument->spec->name);
		return;
	}
	if (style == AS_PARAMETERS)
		text_printf(text, "%s%s %s", access == ACCESS_READ ? "const " : "", type,
			    access == ACCESS_SCALAR ? "" : "*");
	else if (access != ACCESS_SCALAR)
		text_printf(text, "(%s *)",
			    calls->task->source.language->has_cxx_names ? type : "void");
	/* The task's own name for it may be a macro's too. */
	text_printf(text, "autotune_arg%zu", number);
}

/* A launch may take an argument twice, so its own wrapper numbers them @by_position. */
static void add_arguments(struct text *text, const struct calls *calls,
			  const struct task_launch *launch, bool by_position, enum style style)
{
	bool has_rank = style == AS_OPERANDS && calls->task->source.language->has_cxx_names;
	const char *separator = has_rank ? ", " : "";

	text_add(text, has_rank ? "(0" : "(");
	for (size_t i = 0; i < launch->arg_count; i++) {
		if (calls->arguments[launch->args[i]].is_absent)
			continue;
		text_add(text, separator);
		add_argument(text, calls, launch->args[i], by_position ? i : launch->args[i],
			     style);
		separator = ", ";
	}
	text_add(text, !*separator && style == AS_PARAMETERS ? "void)" : ")");
}

static const struct task_launch *main_launch(const struct task *task)
{
	return &task->launches[task->launch_count - 1];
}

static bool needs_wrappers(const struct task *task)
{
	return task->source.language->has_c_tokens &&
	       (task->launch_count > 1 || task->source.language->has_cxx_names);
}

static bool gets_wrappers(const struct calls *calls)
{
	return calls->launch_count > 0 && needs_wrappers(calls->task);
}

char *wrapper_of_all_calls(const struct task *task)
{
	autofree char *name = entry_c_name(main_launch(task)->entry);

	return needs_wrappers(task) ? format_string("%s" ALL_CALLS_SUFFIX, name) : NULL;
}

struct task_launch launch_with_all_arguments(const struct task *task)
{
	struct task_launch all = { .arg_count = task->arg_count };

	for (size_t i = 0; i < task->arg_count; i++)
		all.args[i] = (uint8_t)i;
	return all;
}

static void describe_argument(struct text *text, const struct argument *argument)
{
	if (argument->is_absent || !depends_on_config(argument->spec))
		return;
	text_printf(text, "With this config, %s ", argument->spec->name);
	if (argument->spec->access != ACCESS_SCALAR) {
		text_printf(text, "has %zu elements.\n", argument->is_empty ? 0 : argument->count);
		return;
	}
	text_add(text, "is ");
	if (argument->type->class == DTYPE_FLOAT)
		text_add_real(text, dtype_decode(argument->type, argument->scalar));
	else
		text_printf(text, "%" PRId64, dtype_widen(argument->type, argument->scalar));
	text_add(text, ".\n");
}

void text_add_calls_described(struct text *text, const struct calls *calls, const char *prefix)
{
	const struct task *task = calls->task;
	struct task_launch all = launch_with_all_arguments(task);

	if (gets_wrappers(calls)) {
		autofree char *name = entry_c_name(main_launch(task)->entry);

		text_printf(text, "The C function %s%s" ALL_CALLS_SUFFIX, prefix, name);
		add_arguments(text, calls, &all, false, AS_NAMES);
		text_add(text, " does what was timed.\n");
	} else if (task->launch_count > 1) {
		for (size_t i = 0; i < calls->launch_count; i++) {
			text_printf(text, "%s %s%s", i == 0 ? "Call" : "Then call", prefix,
				    calls->launches[i]->entry);
			add_arguments(text, calls, calls->launches[i], false, AS_NAMES);
			text_add(text, ".\n");
		}
	}
	for (size_t i = 0; calls->launch_count > 0 && i < task->arg_count; i++)
		describe_argument(text, &calls->arguments[i]);
}

/* The brace that opens a body, if @at is at a function's parameters. Otherwise NULL. */
static const char *find_body(const char *at)
{
	bool has_parameters = false;
	int depth = 0;

	for (struct token token; (token = token_next(&at)).kind != TOKEN_END && depth >= 0;) {
		if (depth == 0 && has_parameters && token_is(token, "{"))
			return token.start;
		if (depth == 0 && token.kind != TOKEN_NEWLINE && !token_is(token, "(") &&
		    !(has_parameters && (token.kind == TOKEN_NAME || token_is(token, "->"))))
			break;
		has_parameters |= token_is(token, "(");
		depth += token_is(token, "(") - token_is(token, ")");
	}
	return NULL;
}

/* In the entry itself, so that it keeps its name and its types whoever calls it. */
static bool c_set_threads(struct text *code, const char *entry, size_t threads)
{
	const char *at = text_string(code), *body;
	uint64_t name = token_key(last_name(entry));
	struct edit edit = { .copied = at };
	autofree char *added = format_string(SET_THREADS, threads);
	bool is_found = false;

	for (struct token token; (token = token_next(&at)).kind != TOKEN_END;) {
		if (token_key(token) != name || !(body = find_body(at)))
			continue;
		/* Two launches may be of one function. */
		if (!after_prefix(body, added))
			edit_replace(&edit, body, 1, "%s", added);
		is_found = true;
		at = body + 1;
	}
	edit_finish(&edit, code);
	return is_found;
}

static void declare_thread_functions(const struct calls *calls, struct text *code)
{
	const char *weak = calls->has_openmp ? "" : " __attribute__((__weak__))";
	struct edit edit = { .copied = code->data };

	edit_replace(&edit, code->data, 0, THREAD_FUNCTIONS, weak, weak,
		     calls->has_openmp ? "" : "\tif (!autotune_set_threads)\n\t\treturn 0;\n");
	edit_finish(&edit, code);
}

void calls_set_threads(const struct calls *calls, const struct language *language,
		       struct text *code, bool is_done[TASK_MAX_LAUNCHES])
{
	size_t length = code->length;

	for (size_t i = 0; calls->threads > 0 && i < calls->launch_count; i++) {
		const char *entry = calls->launches[i]->entry;

		if (is_done[i])
			continue;
		if (language->has_c_tokens)
			is_done[i] = c_set_threads(code, entry, calls->threads);
		else
			is_done[i] = !calls->has_openmp ||
				     fortran_set_threads(code, entry, calls->threads);
		for (size_t j = i + 1; j < calls->launch_count; j++)
			is_done[j] |= is_done[i] && streq(calls->launches[j]->entry, entry);
	}
	if (language->has_c_tokens && code->length > length)
		declare_thread_functions(calls, code);
}

static void add_cxx_caller(struct text *text, const char *entry, size_t number)
{
	text_printf(text, CXX_CALLER, number, entry, entry, number, entry);
}

static void add_wrapper(struct text *text, const struct calls *calls, const char *name,
			const struct task_launch *signature)
{
	bool is_cxx = calls->task->source.language->has_cxx_names,
	     makes_all_calls = !signature->entry;

	text_printf(text, "\n%svoid %s", is_cxx ? "extern \"C\" " : "", name);
	add_arguments(text, calls, signature, !makes_all_calls, AS_PARAMETERS);
	text_add(text, "\n{\n");
	for (size_t i = 0; makes_all_calls && i < calls->task->arg_count; i++)
		if (!calls->arguments[i].is_absent)
			text_printf(text, "\t(void)autotune_arg%zu;\n", i);
	for (size_t i = 0; i < calls->launch_count; i++) {
		if (!makes_all_calls && calls->launches[i] != signature)
			continue;
		if (is_cxx)
			text_printf(text, "\tautotune_call%zu", i);
		else
			text_printf(text, "\t%s", calls->launches[i]->entry);
		add_arguments(text, calls, calls->launches[i], !makes_all_calls, AS_OPERANDS);
		text_add(text, ";\n");
	}
	text_add(text, "}\n");
}

static void add_preparer(struct text *text, const struct calls *calls, size_t index,
			 const char *name)
{
	const char *type = argument_c_type(calls->task, calls->arguments[index].type);

	add_cxx_caller(text, calls->task->args[index].prepare.entry, TASK_MAX_LAUNCHES + index);
	text_printf(text,
		    "\nextern \"C\" void %s(const %s *autotune_in, %s *autotune_out)\n{\n"
		    "\tautotune_call%zu(0, (%s *)autotune_in, autotune_out);\n}\n",
		    name, type, type, TASK_MAX_LAUNCHES + index, type);
}

/* NULL if C can call @entry as it is, or if its name is in @names already. */
static char *new_c_name(const char *entry, json_t *names)
{
	autofree char *name = entry_c_name(entry);

	if (is_identifier(entry) || json_object_get(names, name))
		return NULL;
	json_object_set_new(names, name, json_true());
	return STEAL(name);
}

void text_add_wrappers(struct text *text, const struct calls *calls)
{
	const struct task *task = calls->task;
	struct task_launch all = launch_with_all_arguments(task);
	autojson *names = json_object();
	autofree char *all_name = NULL;

	if (!gets_wrappers(calls))
		return;
	if (task->source.language->has_cxx_names) {
		text_add(text, CXX_POINTER);
		for (size_t i = 0; i < calls->launch_count; i++)
			add_cxx_caller(text, calls->launches[i]->entry, i);
	}
	/* Backwards, so that the main entry gets a name that it shares with another. */
	for (size_t i = calls->launch_count; i-- > 0;) {
		autofree char *name = new_c_name(calls->launches[i]->entry, names);

		if (name)
			add_wrapper(text, calls, name, calls->launches[i]);
	}
	for (size_t i = 0; i < task->arg_count; i++) {
		autofree char *name = calls->is_prepared[i]
					      ? new_c_name(task->args[i].prepare.entry, names)
					      : NULL;

		if (name)
			add_preparer(text, calls, i, name);
	}
	all_name = wrapper_of_all_calls(task);
	add_wrapper(text, calls, all_name, &all);
}
