#include "tests/support/gated.h"

void write_gated_task(const char *values, int first)
{
	const char *here = keep_until_end(realpath(".", NULL), free);

	expect(symlink("outbox/reached", "reached") == 0 || errno == EEXIST, "cannot link");
	write_task("t",
		   format("'shape': {'n': 1}, 'params': {'P': %s}, 'default': {'P': %d},"
			  "'args': [{'name': 'y', 'type': 'int32', 'size': 'n', 'access': "
			  "'readwrite'}]",
			  values, first),
		   format("#include <fcntl.h>\n#include <unistd.h>\n"
			  "void kernel(int *y)\n{\n"
			  "#if P == " BAD_SYNTAX "\n\tbad syntax;\n"
			  "#elif P == " CRASHES "\n\t__builtin_trap();\n"
			  "#elif P == " GATED "\n\tclose(creat(\"%s/outbox/reached\", 0666));\n"
			  "\twhile (access(\"%s/open\", F_OK) < "
			  "0)\n\t\tusleep(1000);\n\tusleep(30000);\n"
			  "#else\n\tusleep(100 * P);\n#endif\n\t++*y;\n}\n",
			  here, here));
}
