"""The code in the manual that its test does not run, and why."""

BUILDS = "builds the project anew: tests/packaging runs it"
INSTALLS = "needs root, and changes the machine: tests/packaging runs it in a root folder"
RELEASE = "needs the files of a release: tests/packaging runs it"
TESTS = "runs tests or benchmarks, this one among them"
REWRITES = "rewrites the sources; a test compares them with what it would write"
CROSS = "cross-builds, as `make check-aarch64` does"

COMMANDS = {
    "./bootstrap demo": BUILDS,
    "./bootstrap dist": BUILDS,
    "./bootstrap && ./configure && make && sudo make install": BUILDS,
    "dpkg-buildpackage --no-sign --build=binary": BUILDS,
    "sudo make -C build install": INSTALLS,
    "sudo apt-get build-dep .": INSTALLS,
    "sudo apt-get install ../*nprof*.deb": INSTALLS,
    "c++ server.cc $(pkg-config --cflags --libs nprof-libprofiler)": INSTALLS,
    "LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu/nprof ./program-linked-with-gperftools": INSTALLS,
    "tar -xf nprof-*-x86_64.tar.gz": RELEASE,
    "pip install nprof-*.whl": RELEASE,
    "build-aux/aarch64-sysroot $root": CROSS,
    './configure --host=aarch64-linux-gnu CC="aarch64-linux-gnu-gcc --sysroot=$root"'
    " && make": CROSS,
    "./bootstrap check": TESTS,
    "./bootstrap bench": TESTS,
    ".ci/run": TESTS,
    ".ci/lint FILE...": TESTS,
    ".ci/sanitize TEST...": TESTS,
}

# A command of `make` is excused by its target, which must exist.
TARGETS = {
    **dict.fromkeys(["check", "bench", "fuzz", "soak", "soak-attach"], TESTS),
    **dict.fromkeys(["check-aarch64", "check-packages", "check-systems"], TESTS),
    "check-bare-system": TESTS,
    "update-manual": REWRITES,
    "update-abi": REWRITES,
}

# Whole blocks, by how they start.
BLOCKS = {
    "mkdir -p runs": "needs two builds: tests/system/compare/test_command.py runs it",
    "server {": "configures nginx, and needs a certificate",
    "pyroscope.scrape": "needs Grafana Alloy, which Debian lacks",
    "scrape_configs:": "needs Parca, which Debian lacks",
}
