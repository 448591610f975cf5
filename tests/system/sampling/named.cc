// named KIND: works under known thread names and labels.
#include "../../support/spin.h"

#include <nprof.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>

namespace
{

FRAME void work(double seconds)
{
    spin(seconds);
}

void names()
{
    std::thread reader([] {
        pthread_setname_np(pthread_self(), "io-reader");
        work(0.2);
        prctl(PR_SET_NAME, "io-writer");
        work(0.1);
    });
    std::thread other([] {
        pthread_setname_np(pthread_self(), "compute");
        work(0.3);
        std::ofstream("/proc/thread-self/comm") << "by proc";
        work(0.4);
    });
    reader.join();
    other.join();
}

void labels()
{
    nprof::scoped_label tenant("tenant", "acme");
    {
        nprof::scoped_label route("route", "/search");
        work(0.2);
        {
            nprof::scoped_label inner("route", "/café <b>");
            work(0.1);
        }
        std::thread(work, 0.1).join();
        work(0.1);
    }
    work(0.1);
}

void endless_values()
{
    for (int request = 0; request < 40000; request++) {
        nprof_label_set("request", std::to_string(request).c_str());
        spin(0.00004);
    }
}

void limits()
{
    std::printf("empty_key %d\n", nprof_label_set("", "value") == EINVAL);
    std::printf("long_key %d\n", nprof_label_set(std::string(64, 'k').c_str(), "v") == EINVAL);
    for (int i = 0; i < NPROF_MAX_LABELS; i++)
        nprof_label_set(std::to_string(i).c_str(), "value");
    std::printf("too_many %d\n", nprof_label_set("one more", "value") == ENOSPC);
    std::string accents;
    for (int i = 0; i < 200; i++)
        accents += "é";
    nprof_label_set("0", accents.c_str());
    std::printf("cut_between_letters %d\n", nprof_label_get("0") == accents.substr(0, 190));
    nprof_labels_clear();
    std::printf("cleared %d\n", nprof_label_get("1") == nullptr);
}

} // namespace

int main(int count, char **arguments)
{
    std::string kind = count > 1 ? arguments[1] : "";
    (kind == "names"    ? names
     : kind == "labels" ? labels
     : kind == "limits" ? limits
                        : endless_values)();
    std::printf("all %f\n", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
}
