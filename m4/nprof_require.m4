# NPROF_REQUIRE(PREFIX, PKG-CONFIG MODULE, DEBIAN PACKAGE)
# Sets PREFIX_CFLAGS and PREFIX_LIBS, or notes the package as missing.
AC_DEFUN([NPROF_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [NPROF_MISSING([$2], [$3])])])

# NPROF_MISSING(WHAT, DEBIAN PACKAGE)
AC_DEFUN([NPROF_MISSING], [nprof_missing="$nprof_missing
  $1: install $2"])

# NPROF_REPORT_MISSING
# Stops with the whole list, so that one run names everything to install.
AC_DEFUN([NPROF_REPORT_MISSING], [AS_IF([test -n "$nprof_missing"],
  [AC_MSG_ERROR([missing dependencies, with their Debian packages:$nprof_missing])])])
