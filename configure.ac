AC_PREREQ([2.69])
AC_INIT([autotuned], [0.2.0])
AC_CONFIG_SRCDIR([daemon/service/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_LN_S
AM_PROG_AR
LT_INIT([disable-static pic-only])
PKG_INSTALLDIR

AC_CHECK_FUNC([posix_spawn_file_actions_addclosefrom_np], [],
	[AC_MSG_ERROR([Linux with glibc 2.34 or later is needed])])
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [], [missing="${missing:+$missing; }$2"])])
NEED([COMMON], [jansson >= 2.13 libsodium])
NEED([STORE], [lmdb zlib])
NEED([CURL], [libcurl >= 7.85])
NEED([DAEMON], [libmicrohttpd >= 0.9.71 libsystemd >= 247 inih])
NEED([SECCOMP], [libseccomp >= 2.5])
NEED([HWLOC], [hwloc >= 2.4])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([pkg-config does not find all of: $missing
On Debian, `scripts/install-packages build' installs them.])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([opencl], [AS_HELP_STRING([--without-opencl], [leave out the OpenCL back end (built if found)])])
have_opencl=no
AS_IF([test "$with_opencl" != no],
	[PKG_CHECK_MODULES([OPENCL], [OpenCL], [have_opencl=yes],
		[AS_IF([test "$with_opencl" = yes], [AC_MSG_ERROR([the OpenCL ICD loader was not found])])])])
AS_IF([test "$have_opencl" = yes], [AC_DEFINE([HAVE_OPENCL], [1], [Build the OpenCL back end.])])
AM_CONDITIONAL([HAVE_OPENCL], [test "$have_opencl" = yes])

# Only headers are needed here: the libraries are loaded when a CUDA device is first asked for.
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR], [the CUDA toolkit, 12.8 or later (built if found)])])
AC_MSG_CHECKING([for a CUDA toolkit])
AS_CASE([$with_cuda],
	[no], [cuda_dirs=],
	[yes|""], [cuda_dirs="$CUDA_HOME $(command -v nvcc | sed 's,/bin/nvcc$,,') /usr/local/cuda /opt/cuda"],
	[cuda_dirs=$with_cuda])
CUDA_DIR=
for dir in $cuda_dirs $(for root in $cuda_dirs; do echo $root/targets/$(uname -m)-linux; done); do
	version=$(awk '$2 == "CUDART_VERSION" { print $3 }' $dir/include/cuda_runtime_api.h 2>/dev/null)
	if test -z "$CUDA_DIR" && test "${version:-0}" -ge 12080 &&
		test -f $dir/include/nvrtc.h && test -f $dir/include/crt/host_defines.h; then
		CUDA_DIR=$dir
	fi
done
AC_MSG_RESULT([${CUDA_DIR:-no}])
AS_IF([test -n "$CUDA_DIR"], [
	AC_DEFINE([HAVE_CUDA], [1], [Build the CUDA back end.])
	AC_DEFINE_UNQUOTED([CUDA_DIR], ["$CUDA_DIR"], [The toolkit that the CUDA back end was built with.])
	test "$CUDA_DIR" = /usr || CUDA_CFLAGS="-isystem $CUDA_DIR/include"],
	[test "${with_cuda:-no}" != no],
	[AC_MSG_ERROR([no CUDA toolkit of version 12.8 or later, with NVRTC, is in: $cuda_dirs])])
AC_SUBST([CUDA_DIR])
AC_SUBST([CUDA_CFLAGS])
AM_CONDITIONAL([HAVE_CUDA], [test -n "$CUDA_DIR"])
AM_CONDITIONAL([HAVE_CUDA_PEERS], [test -n "$CUDA_DIR" && test -f $CUDA_DIR/include/cublas_v2.h &&
	{ test -f $CUDA_DIR/include/cudnn.h || test -f /usr/include/cudnn.h; }])

AC_ARG_WITH([nats], [AS_HELP_STRING([--without-nats], [leave out fleets (built if the NATS client is found)])])
have_nats=no
AS_IF([test "$with_nats" != no],
	[PKG_CHECK_MODULES([NATS], [libnats >= 3.4], [have_nats=yes],
		[AS_IF([test "$with_nats" = yes], [AC_MSG_ERROR([the NATS C client was not found])])])])
AS_IF([test "$have_nats" = yes], [AC_DEFINE([HAVE_NATS], [1], [Build support for fleets.])])
AM_CONDITIONAL([HAVE_NATS], [test "$have_nats" = yes])

AC_ARG_WITH([onnx], [AS_HELP_STRING([--without-onnx], [leave out `autotune run' (built if found)])])
AC_ARG_VAR([ONNX_PROTO], [the path of onnx.proto])
have_onnx=no
AS_IF([test "$with_onnx" != no], [
	AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
	for dir in /usr/local/include /usr/include; do
		test -n "$ONNX_PROTO" || test ! -f $dir/onnx/onnx.proto || ONNX_PROTO=$dir/onnx/onnx.proto
	done
	AS_IF([test -n "$PROTOC_C" && test -f "$ONNX_PROTO"],
		[PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c], [have_onnx=yes], [:])])])
AS_IF([test "$with_onnx/$have_onnx" = yes/no], [AC_MSG_ERROR([ONNX needs protoc-c, libprotobuf-c and onnx.proto])])
AS_IF([test "$have_onnx" = yes], [AC_DEFINE([HAVE_ONNX], [1], [Build autotune-run.])])
AM_CONDITIONAL([HAVE_ONNX], [test "$have_onnx" = yes])

# systemd and bash-completion look under /usr/local too, so these follow the prefix.
AC_DEFUN([INSTALL_DIR], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [where to install $2])],
		[$1=$withval], [$1='$3'])
	AS_CASE([$$1], [yes|no], [AC_MSG_ERROR([--with-$1 needs a directory])])
	AC_SUBST([$1])])
INSTALL_DIR([systemdsystemunitdir], [systemd units], [${prefix}/lib/systemd/system])
INSTALL_DIR([sysusersdir], [the service's user and group], [${prefix}/lib/sysusers.d])
INSTALL_DIR([tmpfilesdir], [the rule for the locks' directory], [${prefix}/lib/tmpfiles.d])
INSTALL_DIR([bashcompletiondir], [bash completion], [${datadir}/bash-completion/completions])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
	[SANITIZERS="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile lib/libautotune.pc])
AC_OUTPUT
AC_MSG_NOTICE([OpenCL: $have_opencl; CUDA: ${CUDA_DIR:-no}; models: $have_onnx; fleets: $have_nats; tests: $have_cmocka])
