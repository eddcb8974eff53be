#include "task/target/parse.h"

#include <ctype.h>

#include "task/target/canonical.h"

#define ARM32 "-mtriple=armv7a-linux-gnueabihf -mattr=+neon,+vfp4,+thumb2"
#define ARM64 "-mtriple=aarch64-linux-gnu -mattr=+neon"
#define ANDROID "-mtriple=arm64-linux-android -mattr=+neon"

/* What TVM's tags stand for. Every row that matches counts, and an earlier row's option stands. */
static const struct {
	const char *pattern;
	const char *meaning;
} tags[] = {
	{ "nvidia/tesla-k80", "cuda -arch=sm_37" },
	{ "nvidia/tesla-k[24]0", "cuda -arch=sm_35" },
	{ "nvidia/@(tesla-m[46]0|geforce-gtx-9[5-8]0?(-ti))", "cuda -arch=sm_52" },
	{ "nvidia/@(jetson-nano|jetson-tx1|tegra-x1)", "cuda -arch=sm_53" },
	{ "nvidia/@(tesla-p100|quadro-gp100)", "cuda -arch=sm_60" },
	{ "nvidia/@(tesla-p4?(0)|quadro-p[0-9]*|geforce-gtx-10*|nvidia-titan-x?(p))",
	  "cuda -arch=sm_61" },
	{ "nvidia/jetson-tx2", "cuda -arch=sm_62" },
	{ "nvidia/@(nvidia-v100|nvidia-titan-v|quadro-gv100)", "cuda -arch=sm_70" },
	{ "nvidia/jetson-agx-xavier", "cuda -arch=sm_72" },
	{ "nvidia/@(nvidia-t4|nvidia-titan-rtx|quadro-rtx-*|geforce-rtx-20*)", "cuda -arch=sm_75" },
	{ "nvidia/nvidia-@(a100|a30)", "cuda -arch=sm_80" },
	{ "nvidia/@(nvidia-a@(2|10|10g|16|40)|rtx-a*|geforce-rtx-30*)", "cuda -arch=sm_86" },
	{ "nvidia/jetson*-orin-*", "cuda -arch=sm_87" },
	{ "nvidia/geforce-rtx-40*", "cuda -arch=sm_89" },
	{ "nvidia/nvidia-h[12]00", "cuda -arch=sm_90a" },
	{ "nvidia/?*", "cuda -max_threads_per_block=1024 -max_shared_memory_per_block=49152" },

	{ "apple/?*-gpu-restricted", "metal -max_threads_per_block=256" },
	{ "apple/?*-gpu*", "metal -max_threads_per_block=1024 -max_shared_memory_per_block=32768" },

	{ "qcom/hexagon-?*", "hexagon" },
	{ "qcom/adreno-opencl*", "opencl -device=adreno" },
	{ "qcom/adreno-vulkan*", "vulkan -device=adreno" },

	{ "aws/cpu/c5.large", "llvm -num-cores=1" },
	{ "aws/cpu/c5.xlarge", "llvm -num-cores=2" },
	{ "aws/cpu/c5.2xlarge", "llvm -num-cores=4" },
	{ "aws/cpu/c5.4xlarge", "llvm -num-cores=8" },
	{ "aws/cpu/c5.9xlarge", "llvm -num-cores=18" },
	{ "aws/cpu/c5.12xlarge", "llvm -num-cores=24 -mcpu=cascadelake" },
	{ "aws/cpu/c5.18xlarge", "llvm -num-cores=36" },
	{ "aws/cpu/c5.24xlarge", "llvm -num-cores=48 -mcpu=cascadelake" },
	{ "aws/cpu/c5.?*", "llvm -mcpu=skylake-avx512" },
	{ "aws/cpu/?*", "llvm -keys=x86,cpu" },

	{ "raspberry-pi/4b-aarch64", "llvm -mcpu=cortex-a72 -num-cores=4" },
	{ "raspberry-pi/?*", "llvm " ARM64 },

	{ "arm/pixel2", "llvm -model=snapdragon835 " ANDROID },
	{ "arm/mate10?(pro)", "llvm -model=kirin970 " ANDROID },
	{ "arm/p20?(pro)", "llvm -model=kirin970 " ANDROID },
	{ "arm/rasp3b", "llvm -model=bcm2837 -mtriple=armv7l-linux-gnueabihf -mattr=+neon" },
	{ "arm/rasp4b", "llvm -mtriple=armv8l-linux-gnueabihf" },
	{ "arm/rasp4b?(64)", "llvm -model=bcm2711 -mcpu=cortex-a72 " ARM64 },
	{ "arm/rk3399", "llvm -model=rk3399 " ARM64 },
	{ "arm/pynq", "llvm -model=pynq -mtriple=armv7a-linux-eabi -mattr=+neon" },
	{ "arm/ultra96", "llvm -model=ultra96 " ARM64 },
	{ "arm/beagleai", "llvm -model=beagleai -mcpu=cortex-a15 " ARM32 },
	{ "arm/stm32mp1", "llvm -model=stm32mp1 -mcpu=cortex-a7 " ARM32 },
	{ "arm/thunderx", "llvm -model=thunderx -mcpu=thunderxt88 " ARM64 },
	{ "arm/?*", "llvm -device=arm_cpu" },

	{ "riscv/sifive-e31", "llvm -model=sifive-e31 -mcpu=sifive-e31" },
	{ "riscv/sifive-e76", "llvm -model=sifive-e76 -mcpu=sifive-e76" },
	{ "riscv/sifive-u54", "llvm -model=sifive-u54 -mcpu=sifive-u54" },
	{ "riscv/sifive-u74", "llvm -model=sifive-u74 -mcpu=sifive-u74" },
	{ "riscv/licheepi3a", "llvm -mcpu=spacemit-x60 -num-cores=8" },
	{ "riscv/spacemit-k3", "llvm -mcpu=spacemit-x100 -num-cores=8" },
	{ "riscv/sifive-e*", "llvm -mtriple=riscv32-unknown-linux-gnu" },
	{ "riscv/?*", "llvm -device=riscv_cpu -mtriple=riscv64-unknown-linux-gnu" },
};

/* Cuts the next word out of *@rest, undoing its quotes in place. NULL at the end. */
static int next_word(char **rest, char **word, struct error *err)
{
	char *in = *rest + strspn(*rest, " \t\r\n"), *out = in;
	char quote = '\0';

	*word = *in ? in : NULL;
	for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
		if (*in == '\\' && in[1] && strchr("'\"\\ ", in[1]))
			*out++ = *++in;
		else if (*in == quote)
			quote = '\0';
		else if (!quote && (*in == '\'' || *in == '"'))
			quote = *in;
		else
			*out++ = *in;
	}
	*rest = *in ? in + 1 : in;
	*out = '\0';
	return quote ? fail_input(err, "a quote is not closed") : 0;
}

/* A tag is only read in place of a kind, and `autotune target` derives "package". */
static bool is_ignored(const char *option)
{
	return streq(option, "tag") || streq(option, "package");
}

/* Whether the next word belongs to @option. In "--mattr -avx512f", it turns a feature off. */
static bool is_value(const char *option, const char *rest)
{
	rest += strspn(rest, " \t\r\n");
	if (*rest != '-')
		return *rest != '\0';
	return streq(option, "mattr") && rest[1] != '-' && rest[strcspn(rest, "= \t\r\n")] != '=';
}

/* "-name=value", "--name value", or a bare "-flag". */
static int parse_option(struct target *target, char *word, char **rest, struct error *err)
{
	char *name = word + strspn(word, "-"), *value = strchr(name, '=');

	if (name == word || !*name || name == value)
		return fail_input(err, "'%s' is no option; write -name=value", word);
	if (value)
		*value++ = '\0';
	else if (is_value(name, *rest) && next_word(rest, &value, err) < 0)
		return failure(err);
	if (value && !*value && !streq(name, "keys"))
		return fail_input(err, "the option '%s' has no value", name);
	if (is_ignored(name))
		return 0;
	return target_set_option(target, name, value ? value : "1", err);
}

static int parse_words(struct target *target, const char *text, struct error *err);

/* Adds the options of @meaning, where the target does not already say otherwise. */
static int add_meaning(struct target *target, const char *meaning, struct error *err)
{
	autotarget *meant = calloc(1, sizeof(*meant));

	if (!meant)
		return fail_memory(err);
	if (parse_words(meant, meaning, err) < 0)
		return failure(err);
	target->kind = meant->kind;
	for (size_t i = 0; i < meant->attribute_count; i++) {
		const struct attribute *option = &meant->attributes[i];

		if (!target_attribute(target, option->name) &&
		    target_set_option(target, option->name, option->value, err) < 0)
			return failure(err);
	}
	return 0;
}

static int expand_tag(struct target *target, const char *tag, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (pattern_matches(tags[i].pattern, tag) &&
		    add_meaning(target, tags[i].meaning, err) < 0)
			return failure(err);
	return target->kind ? 0 : fail_input(err, "unknown tag '%s'", tag);
}

static int parse_words(struct target *target, const char *text, struct error *err)
{
	char *rest = arena_strdup(&target->arena, text), *first, *word;

	if (!rest)
		return fail_memory(err);
	if (next_word(&rest, &first, err) < 0)
		return failure(err);
	if (!first)
		return fail_input(err, "it is empty");
	if (!strchr(first, '/') && target_set_kind(target, first, err) < 0)
		return failure(err);
	for (;;) {
		if (next_word(&rest, &word, err) < 0)
			return failure(err);
		if (!word)
			return target->kind ? 0 : expand_tag(target, first, err);
		if (parse_option(target, word, &rest, err) < 0)
			return failure(err);
	}
}

static void add_json_option(struct text *text, json_t *json)
{
	struct value value;
	json_t *item;
	size_t i;

	if (value_from_json(json, &value)) {
		text_add_value(text, value);
	} else if (json_is_array(json)) {
		json_array_foreach(json, i, item) {
			text_add(text, i > 0 ? "," : "");
			add_json_option(text, item);
		}
	} else {
		text_add_json(text, json, JSON_COMPACT | JSON_SORT_KEYS);
	}
}

static int parse_object(struct target *target, json_t *object, struct error *err)
{
	const char *kind = json_get_string(object, "kind"), *name;
	json_t *json;

	json_object_foreach(object, name, json) {
		autotext value = { 0 };

		if (json_is_null(json) || streq(name, "kind") || is_ignored(name))
			continue;
		add_json_option(&value, json);
		if (text_check(&value, err) < 0)
			return failure(err);
		if ((value.length > 0 || streq(name, "keys")) &&
		    target_set_option(target, name, text_string(&value), err) < 0)
			return failure(err);
	}
	if (!*kind)
		kind = json_get_string(object, "tag");
	if (strchr(kind, '/'))
		return expand_tag(target, kind, err);
	return *kind ? target_set_kind(target, kind, err) : 0;
}

int target_from_json(json_t *json, struct target **out, struct error *err)
{
	autotarget *target = NULL;

	if (json_is_string(json))
		return target_parse(json_string_value(json), out, err);
	if (!json_is_object(json))
		return fail_input(err, "a target is a string or an object");
	target = calloc(1, sizeof(*target));
	if (!target)
		return fail_memory(err);
	if (parse_object(target, json, err) < 0 || target_finish(target, err) < 0)
		return fail_at(err, "target");
	*out = STEAL(target);
	return 0;
}

int target_parse(const char *text, struct target **out, struct error *err)
{
	autotarget *target = NULL;
	autojson *json = NULL;

	if (strlen(text) > TARGET_MAX_BYTES)
		return fail_input(err, "a target is at most %d bytes long", TARGET_MAX_BYTES);
	if (text[strspn(text, " \t\r\n")] == '{') {
		if (json_parse(text, strlen(text), &json, err) < 0)
			return fail_at(err, "target");
		return target_from_json(json, out, err);
	}
	target = calloc(1, sizeof(*target));
	if (!target)
		return fail_memory(err);
	if (parse_words(target, text, err) < 0 || target_finish(target, err) < 0)
		return fail_at(err, "target '%.300s'", text);
	*out = STEAL(target);
	return 0;
}
