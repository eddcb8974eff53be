#include "task/target/cpu.h"

#define MAX_CPU_WORD 64
#define X86_64 "x86_64"
#define X86_FEATURES "[+-]@(avx*|sse*|ssse3|evex512|fma|fma4|f16c|xop|vaes|vpclmulqdq|amx-*)"

/* Other triples name their architecture as they stand. */
static const struct {
	const char *pattern, *architecture;
} synonyms[] = {
	{ "@(aarch64|arm64)_32", "aarch64_32" },
	{ "@(aarch64|arm64?(e|ec))", "aarch64" },
	{ "@(arm|thumb)*eb*", "armeb" },
	{ "@(arm|thumb|xscale)*", "arm" },
	{ "@(x86_64?(h)|amd64)", X86_64 },
	{ "i[3-9]86", "x86" },
	{ "riscv64*", "riscv64" },
	{ "riscv32*", "riscv32" },
	{ "p?(ower)pc64le", "ppc64le" },
	{ "p?(ower)pc64", "ppc64" },
	{ "p?(ower)pc?(32)", "ppc" },
	{ "systemz", "s390x" },
	{ "sparcv9", "sparc64" },
};

/* The first that matches decides. Only x86's vector units go by the CPU's name. */
static const struct cpu {
	const char *pattern, *architecture;
	int vector_bytes;
} cpus[] = {
	{ "@(*avx512|x86-64-v4|skx|knl|knm|znver[4-9]|*rapids*|icelake*)", X86_64, 64 },
	{ "@(cascade|cooper|cannon|tiger|rocket|nova)lake", X86_64, 64 },
	{ "@(*avx*|x86-64-v3|*bridge|haswell|broadwell|bdver[1-4]|btver2|znver[1-3])", X86_64, 32 },
	{ "@(*lake|*lake[-_]s|*forest|grandridge|gracemont)", X86_64, 32 },
	{ "@(x86-64?(-v2)|nocona|core2|penryn|nehalem|corei7|westmere|atom*|bonnell)", X86_64, 16 },
	{ "@(slm|@(silver|gold|tre)mont*|k8*|opteron*|athlon@(64*|-fx))", X86_64, 16 },
	{ "@(amdfam10|barcelona|btver1)", X86_64, 16 },
	{ "@(i[3-6]86|pentium*|prescott|yonah|lakemont)", "x86", 16 },
	{ "@(k6*|athlon*|geode|winchip*|c3?(-2))", "x86", 16 },
	{ "cortex-r82*", "aarch64", 0 },
	{ "cortex-@(m*|r*|a@([5789]|1[257]|32))", "arm", 0 },
	{ "@(arm[1-9]*|strongarm*|mpcore*|sc[03]00|krait|swift|xscale|iwmmxt|ep9312)", "arm", 0 },
	{ "@(cortex|neoverse|apple|exynos|oryon)-*", "aarch64", 0 },
	{ "@(a64fx|ampere1*|carmel|cobalt-100|cyclone|falkor|fujitsu-monaka)", "aarch64", 0 },
	{ "@(grace|kryo|olympus|saphira|thunderx*|tsv110)", "aarch64", 0 },
	{ "@(*-rv32|sifive-e*)", "riscv32", 0 },
	{ "@(*-rv64|sifive-*|spacemit-*|veyron-*|xiangshan-*)", "riscv64", 0 },
	{ "@(ppc64le|@(pwr|power)@([89]|1[0-9]))", "ppc64le", 0 },
	{ "@(ppc64|@(pwr|power)[3-7]*|970|g5|a2|e5500)", "ppc64", 0 },
	{ "@(ppc?(32)|g[34]*|e500*|4[45]0|6[02][0-4]*|74[05]0|750)", "ppc", 0 },
	{ "@(z+([0-9])|zEC12|arch+([0-9]))", "s390x", 0 },
	{ "@(loongarch64|la[46]64)", "loongarch64", 0 },
	{ "@(mips@([345]|64*)|octeon*)", "mips64", 0 },
	{ "@(mips*|p5600)", "mips", 0 },
	{ "@(v9|ultrasparc*|niagara*)", "sparc64", 0 },
	{ "@(v[78]|leon*|*sparc*)", "sparc", 0 },
	{ "@(mvp|bleeding-edge)", "wasm32", 0 },
	{ "hexagonv*", "hexagon", 0 },
};

/* The keys that imply a CPU, the most specific first. */
static const struct cpu keys[] = {
	{ "avx512", X86_64, 64 }, { "avx2", X86_64, 32 },      { X86_64, X86_64, 0 },
	{ "x86", X86_64, 0 },	  { "arm_cpu", "aarch64", 0 }, { "riscv_cpu", "riscv64", 0 },
};

/* Where an architecture has one vector unit. SVE's width is the chip's, so NEON's stands. */
static const struct {
	const char *pattern;
	struct vector_unit unit;
} fixed_units[] = {
	{ "@(aarch64*|ppc64*|s390x)", { 16, 32 } },
	{ "arm?(eb)", { 16, 16 } },
};

/* Copies what comes before a @separator, and moves *@rest past it. False at the end. */
static bool next_part(const char **rest, const char *separators, char *part, size_t size)
{
	size_t length;

	if (!*rest || !*(*rest += strspn(*rest, separators)))
		return false;
	length = strcspn(*rest, separators);
	*(char *)mempcpy(part, *rest, MIN(length, size - 1)) = '\0';
	*rest += length;
	return true;
}

/* A feature with no sign is turned on. */
static bool next_feature(const char **rest, char feature[MAX_CPU_WORD])
{
	if (!next_part(rest, ", ", feature + 1, MAX_CPU_WORD - 1))
		return false;
	feature[0] = '+';
	if (feature[1] == '+' || feature[1] == '-')
		memmove(feature, feature + 1, strlen(feature));
	return true;
}

static bool has_feature(const struct target *target, const char *pattern)
{
	char feature[MAX_CPU_WORD];

	for (const char *rest = target_attribute(target, "mattr"); next_feature(&rest, feature);)
		if (pattern_matches(pattern, feature))
			return true;
	return false;
}

/* Arm's names may go on with features, as cortex-m55+nomve does. */
static const struct cpu *find_by_name(const struct target *target)
{
	const char *given = target_attribute(target, "mcpu");
	char name[MAX_CPU_WORD];

	if (!given)
		given = target_attribute(target, "march");
	if (next_part(&given, "+", name, sizeof(name)))
		for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
			if (pattern_matches(cpus[i].pattern, name))
				return &cpus[i];
	return NULL;
}

static const struct cpu *find_by_key(const struct target *target)
{
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (target_has_key(target, keys[i].pattern))
			return &keys[i];
	return NULL;
}

static bool is_for_cpu(const struct target *target)
{
	return streq(target->kind, "llvm") || streq(target->kind, "c");
}

/* What the triple or else the CPU's name says, or NULL. It may lie in @buffer. */
static const char *named_architecture(const struct target *target, char buffer[MAX_CPU_WORD])
{
	const char *triple = target_attribute(target, "mtriple");
	const struct cpu *cpu;

	if (!next_part(&triple, "-", buffer, MAX_CPU_WORD) || streq(buffer, "unknown")) {
		cpu = find_by_name(target);
		return cpu ? cpu->architecture : NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
		if (pattern_matches(synonyms[i].pattern, buffer))
			return synonyms[i].architecture;
	return buffer;
}

static const char *implied_architecture(const struct target *target)
{
	const struct cpu *by_key = find_by_key(target);

	if (has_feature(target, X86_FEATURES))
		return X86_64;
	if (has_feature(target, "+@(vfp|thumb|mve)*"))
		return "arm";
	if (by_key)
		return by_key->architecture;
	if (has_feature(target, "+@(neon|sve|sme|dotprod|i8mm)*"))
		return "aarch64";
	return has_feature(target, "+@(v|zv[el]*)") ? "riscv64" : NULL;
}

int target_derive_architecture(struct target *target, struct error *err)
{
	char buffer[MAX_CPU_WORD];
	const char *name = streq(target->kind, "hexagon") ? target->kind : NULL;

	if (is_for_cpu(target) && !(name = named_architecture(target, buffer)))
		name = implied_architecture(target);
	target->architecture = name == buffer ? arena_strdup(&target->arena, buffer) : name;
	return name && !target->architecture ? fail_memory(err) : 0;
}

/*
 * As in TVM, a feature such as +neon adds no key. A stored target has its keys spelled out, and
 * must read back with those that it was indexed under, so the names that add to given keys are
 * fixed.
 */
bool target_implies_arm_keys(const struct target *target, bool has_given_keys)
{
	const char *triple = target_attribute(target, "mtriple");
	char buffer[MAX_CPU_WORD];

	if (!is_for_cpu(target) ||
	    !pattern_matches("@(arm|aarch64)*", named_architecture(target, buffer)))
		return false;
	return !has_given_keys || pattern_matches("@(arm|thumb|aarch64)*", triple) ||
	       pattern_matches("@(cortex|neoverse|apple)-*", target_attribute(target, "mcpu"));
}

/* Turning a feature on turns on what it builds on, and turning it off, what builds on it. */
static int apply_x86_feature(const char *feature, int bytes)
{
	if (pattern_matches("+@(avx512*|avx10.+([0-9])?(-512))", feature))
		return 64;
	if (pattern_matches("+@(avx*|fma|fma4|f16c|xop|vaes|vpclmulqdq)", feature))
		return MAX(bytes, 32);
	if (pattern_matches("-@(avx512f|evex512|avx2|fma|f16c)", feature))
		return MIN(MAX(bytes, 16), 32);
	if (pattern_matches("-@(avx|sse?([23]|4.[12])|ssse3)", feature))
		return 16;
	return pattern_matches("+@(sse*|ssse3)", feature) ? MAX(bytes, 16) : bytes;
}

static struct vector_unit x86_unit(const struct target *target)
{
	const struct cpu *cpu = find_by_name(target);
	char feature[MAX_CPU_WORD];
	int bytes;

	if (!cpu)
		cpu = find_by_key(target);
	bytes = cpu ? cpu->vector_bytes : 0;
	for (const char *rest = target_attribute(target, "mattr"); next_feature(&rest, feature);)
		bytes = apply_x86_feature(feature, bytes);
	if (!streq(target->architecture, X86_64))
		return (struct vector_unit){ MAX(bytes, 16), 8 };
	return (struct vector_unit){ bytes, bytes == 64 ? 32 : 16 };
}

/* The least width that the features promise: zvl256b is 256 bits. */
static struct vector_unit riscv_unit(const struct target *target)
{
	char feature[MAX_CPU_WORD];
	int bytes = 0;

	for (const char *rest = target_attribute(target, "mattr"); next_feature(&rest, feature);) {
		if (pattern_matches("+zvl[1-9][0-9]?([0-9])?([0-9])b", feature))
			bytes = MAX(bytes, (int)strtol(feature + strlen("+zvl"), NULL, 10) / 8);
		else if (streq(feature, "+v"))
			bytes = MAX(bytes, 16);
	}
	return (struct vector_unit){ bytes, 32 };
}

struct vector_unit target_vector_unit(const struct target *target)
{
	if (pattern_matches("x86*", target->architecture))
		return x86_unit(target);
	if (pattern_matches("riscv*", target->architecture))
		return riscv_unit(target);
	for (size_t i = 0; i < ARRAY_SIZE(fixed_units); i++)
		if (pattern_matches(fixed_units[i].pattern, target->architecture))
			return fixed_units[i].unit;
	return (struct vector_unit){ 0 };
}
