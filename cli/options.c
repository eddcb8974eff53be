#include "cli/options.h"

const struct option_spec device_option = {
	.name = "device",
	.value = "D",
	.help = "a device from `autotune devices`",
};

const struct option_spec target_option = {
	.name = "target",
	.value = "T",
	.help = "any machine, as a TVM target",
};

const struct option_spec compiler_option = {
	.name = "compiler",
	.value = "CC",
	.help = "your build's compiler for the task ($CC, $CXX or $FC)",
};

const struct option_spec workload_option = {
	.name = "workload",
	.value = "JSON",
	.help = "an AutoTVM workload: [task, argument...]",
};

const struct option_spec cache_option = {
	.name = "cache",
	.value = "MODE",
	.help = "what is flushed before each call: cold (all), warm (none) or model",
};

const struct option_spec require_option = {
	.name = "require",
	.value = "LEVEL",
	.help = "exit 3 below kind, key, device, model or exact",
};

const struct option_spec workspace_limit_option = {
	.name = "workspace-limit",
	.value = "SIZE",
	.help = "only configs that need no more memory, such as 0 or 1MiB",
};

const struct option_spec reproducible_option = {
	.name = "reproducible",
	.help = "only configs that give the same bits in every run",
};

const struct option_spec trials_option = {
	.name = "trials",
	.value = "N",
	.help = "try at most N new configs (100, unless there is a budget)",
};

const struct option_spec budget_option = {
	.name = "budget",
	.value = "TIME",
	.help = "end within TIME, such as 90s or 10m",
};

const struct option_spec trial_timeout_option = {
	.name = "trial-timeout",
	.value = "TIME",
	.help = "the limit for a kernel's call (10s) or a command (10m)",
};

const struct option_spec strategy_option = {
	.name = "strategy",
	.value = "NAME",
	.help = "auto, random or exhaustive (auto)",
};

const struct option_spec seed_option = {
	.name = "seed",
	.value = "N",
	.help = "for the search and the inputs (random)",
};

const struct option_spec retune_option = {
	.name = "retune",
	.help = "measure again what is already stored",
};

const struct option_spec wait_option = {
	.name = "wait",
	.help = "if no host of the fleet has the device, wait for one",
};

const struct option_spec minimise_option = {
	.name = "minimise",
	.alias = "minimize",
	.help = "a recording's objective, or a command's last number",
};

const struct option_spec maximise_option = {
	.name = "maximise",
	.alias = "maximize",
	.help = "the same, where more is better",
};

const struct option_spec name_option = {
	.name = "name",
	.value = "NAME",
	.help = "what to call the task or the package",
};

const struct option_spec format_option = {
	.name = "format",
	.value = "NAME",
	.help = "one of the formats above",
};

const struct option_spec output_option = {
	.name = "output",
	.letter = 'o',
	.value = "FILE",
	.help = "write to FILE, in one step",
};

const struct option_spec lock_option = {
	.name = "lock",
	.value = "FILE",
	.help = "the lock file (autotune.lock)",
};

const struct option_spec from_option = {
	.name = "from",
	.value = "URL",
	.help = "a TopHub mirror, or a repository in the config file",
};

const struct option_spec version_option = {
	.name = "version",
	.value = "N.N",
	.help = "the package's version (the next)",
};

const struct option_spec quiet_option = {
	.name = "quiet",
	.letter = 'q',
	.help = "no progress and no warnings",
};

const struct option_spec socket_option = {
	.name = "socket",
	.value = "PATH",
	.help = "ask the daemon that listens here",
};

const struct option_spec store_option = {
	.name = "store",
	.value = "DIR",
	.help = "use this store, with no daemon",
};

const struct option_spec json_option = {
	.name = "json",
	.help = "print JSON",
};

const struct option_spec help_option = {
	.name = "help",
	.letter = 'h',
	.help = "print this",
};
