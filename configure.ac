AC_PREREQ([2.69])
AC_INIT([nprof], [0.2.0])
AC_CONFIG_SRCDIR([src/format/profile_format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AS_CASE([$host], [x86_64-*linux*-gnu | x86_64-*linux | aarch64-*linux*-gnu], [],
  [AC_MSG_ERROR([nprof needs Linux with glibc on x86-64 or AArch64, and this is $host])])

AC_PROG_CC
# Link-time optimization, which distributions ask for, would make a libnprof.a that cannot be linked.
AS_CASE(["$CC $CFLAGS"], [*-flto*], [CFLAGS="$CFLAGS -fno-lto"])
AC_PROG_CXX
AM_PROG_AS
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install pkg-config (pkgconf on Fedora and RHEL)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# The library
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_COND_IF([X86_64], [FIRST_GLIBC_VERSION=GLIBC_2.2.5], [FIRST_GLIBC_VERSION=GLIBC_2.17])
AC_SUBST([FIRST_GLIBC_VERSION])
# One library that is not marked as fit for shadow stacks turns them off for its whole host. The
# linker's flag marks ours also where the system's start-up files, which are fit, are not marked.
AM_COND_IF([X86_64], [
  NPROF_TRY_FLAG([SHADOW_STACK_CFLAGS], [-fcf-protection])
  NPROF_TRY_FLAG([SHADOW_STACK_LDFLAGS], [-Wl,-z,shstk])
], [NPROF_TRY_FLAG([SHADOW_STACK_CFLAGS], [-mbranch-protection=standard])])
NPROF_REQUIRE([UNWIND], [libunwind-generic], [libunwind-dev], [libunwind-devel], [libunwind])

# The tool and the endpoint
AC_ARG_ENABLE([library-only], [AS_HELP_STRING([--enable-library-only],
  [build only libnprof, which needs just libc and libunwind: no nprof, and no HTTP endpoint])])
AM_CONDITIONAL([EVERYTHING], [test "$enable_library_only" != yes])
AM_COND_IF([EVERYTHING], [
  NPROF_REQUIRE([GLIB], [gio-unix-2.0 >= 2.72], [libglib2.0-dev], [glib2-devel], [glib])
  NPROF_REQUIRE([DW], [libdw libelf], [libdw-dev], [elfutils-devel], [elfutils])
  NPROF_REQUIRE([LZMA], [liblzma], [liblzma-dev], [xz-devel], [liblzma-devel])
  NPROF_REQUIRE([ZLIB], [zlib], [zlib1g-dev], [zlib-devel], [zlib])
  NPROF_REQUIRE([ZSTD], [libzstd], [libzstd-dev], [libzstd-devel], [zstd])
  NPROF_REQUIRE([DEFLATE], [libdeflate], [libdeflate-dev], [libdeflate-devel], [libdeflate])
  NPROF_REQUIRE([PROTOBUF], [libprotobuf-c], [libprotobuf-c-dev], [protobuf-c-devel], [protobuf-c])
  NPROF_REQUIRE([CAPSTONE], [capstone], [libcapstone-dev], [capstone-devel], [libcapstone])
  NPROF_REQUIRE([CURL], [libcurl], [libcurl4-openssl-dev], [libcurl-devel], [libcurl])
  NPROF_REQUIRE([EDIT], [libedit], [libedit-dev], [libedit-devel], [libedit])
  NPROF_REQUIRE([JANSSON], [jansson], [libjansson-dev], [jansson-devel], [jansson])
  NPROF_REQUIRE([MICROHTTPD], [libmicrohttpd], [libmicrohttpd-dev], [libmicrohttpd-devel], [libmicrohttpd])
  AC_CHECK_HEADER([libiberty/demangle.h], [], [AC_CHECK_HEADER([demangle.h], [],
    [NPROF_MISSING([libiberty], [libiberty-dev], [binutils-devel])])])
  AC_LANG_PUSH([C++])
  AC_CHECK_HEADER([boost/math/tools/config.hpp], [],
    [NPROF_MISSING([Boost.Math], [libboost-dev], [boost-devel])], [/* nothing else */])
  AC_LANG_POP([C++])
  AC_ARG_VAR([CXX_RUNTIME_LIBS], [linker flags for the C++ library, which Boost.Math needs])
  : "${CXX_RUNTIME_LIBS=-lstdc++}"
  AC_PATH_PROG([PROTOC_C], [protoc-c])
  AS_IF([test -z "$PROTOC_C"],
    [NPROF_MISSING([protoc-c], [protobuf-c-compiler], [protobuf-c-compiler])])

  AC_PATH_PROG([DOT], [dot])
  AS_IF([test -z "$DOT"], [AC_MSG_WARN([call graphs need dot at run time: install graphviz])])
  PKG_CHECK_MODULES([GTEST], [gtest_main], [],
    [AC_MSG_NOTICE([make check needs libgtest-dev (gtest-devel on Fedora and RHEL)])])
])
NPROF_REPORT_MISSING

# Debian's Python comes first, since it is the one that sees Debian's packages.
AC_ARG_VAR([PYTHON], [the Python that runs the tests and benchmarks])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AC_CONFIG_FILES([Makefile nprof.pc libprofiler.pc])
AC_OUTPUT
