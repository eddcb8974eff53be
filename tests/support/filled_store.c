#include "tests/support/filled_store.h"

#include "tests/support/tvm_log.h"

void fill_store(void)
{
	const struct task *task = task_of("'params': {'P': 'range(1, 99)'}, 'default': {'P': 1}");
	const struct records records = { .workload = workload_of(task, "", "llvm -model=a") };
	autotext text = { 0 };

	for (int i = 1; i < 40; i++)
		text_add(&text, tvm_line("cuda", i, i, "0.5"));
	write_file("tvm.log", text.data);
	run_ok("autotune import tvm.log && autotune get gemm --target 'llvm -model=b' && "
	       "autotune tune --name echo --param P=1,2 --minimise -- echo {P}");
	text.length = 0;
	for (int i = 1; i < 40; i++)
		text_printf(&text, "[{'P': %d}, %d],", i, i % 13);
	add_trials(records, format("[%s [{'P': 50}, 0.5]]", text.data));
	add_playoff(records, "[[{'P': 50}, 0.5], [{'P': 1}, 1]]", 1);
}
