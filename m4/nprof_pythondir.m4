# NPROF_PYTHONDIR
# Sets pythondir to the folder under the prefix that PYTHON searches, or else to the usual one.
# AM_PATH_PYTHON's answer for /usr/local is one that Debian's Python does not search.
AC_DEFUN([NPROF_PYTHONDIR], [
  AS_IF([test "x$prefix" = xNONE], [nprof_prefix=$ac_default_prefix], [nprof_prefix=$prefix])
  nprof_folder=$("$PYTHON" -c 'import os, site, sys
prefix = sys.argv.pop()
searched = (os.path.relpath(folder, prefix) for folder in site.getsitepackages())
usual = "lib/python{}.{}/site-packages".format(*sys.version_info)
print(next((folder for folder in searched if folder.startswith("lib")), usual))' \
    "$nprof_prefix/" 2>/dev/null) || nprof_folder=lib/python3/dist-packages
  AC_SUBST([pythondir], ['${prefix}/'$nprof_folder])
])
