/* The JSON that CLBlast's tuners write. */
#include "formats/format.h"
#include "formats/recordings/values.h"

/* Its arguments are sizes, but for the scalars alpha and beta. */
static void read_clblast_shape(const struct py_node *header, struct recording_facts *facts)
{
	for (const struct py_node *key = header + 1; key < py_next(header);
	     key = py_next(key + 1)) {
		autotext text = { 0 };
		double number = number_in(key + 1);
		const char *name;

		add_string(&text, key);
		name = after_prefix(text_string(&text), "arg_");
		if (!is_size(number) || py_equals(key, "arg_alpha") || py_equals(key, "arg_beta"))
			continue;
		if (name || py_equals(key, "precision"))
			add_dim(facts, name ? name : "precision", number, name);
	}
}

/* The kernel names the task, since a family such as xgemm_1 is only one stage of its search. */
static int read_clblast_facts(const struct json_file *file, const struct py_node *first,
			      struct recording_facts *facts, struct error *err)
{
	(void)err;
	add_string(&facts->kernel, py_member(first, "kernel"));
	if (facts->kernel.length == 0)
		add_string(&facts->kernel, header_member(file, "best_kernel"));
	if (facts->kernel.length == 0)
		add_string(&facts->kernel, header_member(file, "kernel_family"));
	add_string(&facts->device, header_member(file, "device"));
	if (facts->device.length == 0)
		add_string(&facts->device, header_member(file, "clblast_device_name"));
	facts->api = "opencl";
	facts->is_cpu = is_word(header_member(file, "device_type"), "cpu");
	facts->per_second = MILLISECONDS;
	read_clblast_shape(file->header.nodes, facts);
	return 0;
}

static int read_clblast_outcome(const struct recording_facts *facts, const struct py_node *record,
				struct outcome *out, struct error *err)
{
	autotext kernel = { 0 };

	add_string(&kernel, py_member(record, "kernel"));
	if (kernel.length > 0 && !streq(kernel.data, text_string(&facts->kernel)))
		return fail_input(err, "it is of another kernel, %.100s", kernel.data);
	return read_result(facts, py_member(record, "time"), NULL, facts->per_second, out, err);
}

static bool is_clblast(const struct json_file *file)
{
	return header_member(file, "kernel_family");
}

const struct format clblast_format = {
	.name = "clblast",
	.title = "CLBlast tuner output",
	.json = { .recognise = is_clblast,
		  .config_key = "parameters",
		  .read_facts = read_clblast_facts,
		  .read_outcome = read_clblast_outcome },
	.record_marks = { "\"parameters\"" },
};
