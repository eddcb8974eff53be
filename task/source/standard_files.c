#include "task/source/standard_files.h"

#include "base/text.h"

/* One that is missing here is merely watched for changes like any other. */
#define HEADERS                                                                                 \
	"@(@(bits|sys|gnu|asm|asm-generic|linux)/*|@(*intrin|arm_*|omp|mm_malloc|cpuid|alloca|" \
	"assert|byteswap|complex|ctype|dirent|dlfcn|endian|errno|fcntl|features|features-*|"    \
	"fenv|float|inttypes|iso646|limits|locale|malloc|math|memory|poll|pthread|sched|"       \
	"semaphore|setjmp|signal|stdalign|stdarg|stdatomic|stdbool|stdc-predef|stddef|stdint|"  \
	"stdio|stdlib|stdnoreturn|string|strings|tgmath|threads|time|uchar|unistd|wchar|"       \
	"wctype|libintl|execinfo).h)"
#define LIBRARIES                                                                           \
	"@(?(S)crt[1in].o|ld-linux*|ld-musl*|ld64.so*|lib@(c|c_nonshared|m|m-*|mvec|dl|rt|" \
	"pthread|stdc++|c++|c++abi|gfortran|quadmath|gcc_s|atomic|gomp|omp|iomp5).@(a|so|so.*))"

bool is_standard_header(const char *name)
{
	return pattern_matches(HEADERS, name);
}

bool is_standard_file(const char *path)
{
	const char *header = after_prefix(path, "/usr/include/");

	if (header && pattern_matches("*-linux-*/*", header))
		header = strchr(header, '/') + 1;
	if (header)
		return pattern_matches("@(c++|finclude)/*", header) || is_standard_header(header);
	if (pattern_matches("*/lib?(64)/@(gcc|clang)/*", path))
		return true;
	return pattern_matches("?(/usr)/lib*", path) && pattern_matches(LIBRARIES, basename(path));
}
