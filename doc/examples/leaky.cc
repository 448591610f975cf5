// A service with two memory problems to find: sessions are never forgotten, and a report briefly
// needs a large table. It serves as many requests as its argument says, and calls nothing of
// nprof's.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <vector>

static std::map<long, std::string> sessions;
static std::vector<std::string> page_cache(4000);

__attribute__((noinline)) static size_t open_session(long user)
{
    return sessions[user].assign(1000, 's').size();
}

__attribute__((noinline)) static size_t render_page(long page)
{
    std::string &slot = page_cache[page % page_cache.size()];
    slot = std::string(20000, 'p');
    return slot.size();
}

__attribute__((noinline)) static double make_report()
{
    std::vector<double> table(60'000'000, 1);
    return std::accumulate(table.begin(), table.end(), 0.0);
}

int main(int count, char **arguments)
{
    long requests = count > 1 ? std::atol(arguments[1]) : 300'000;
    double total = 0;
    for (long request = 1; request <= requests; request++) {
        total += static_cast<double>(open_session(request) + render_page(request));
        if (request == requests * 9 / 10)
            total += make_report();
    }
    std::printf("%.0f\n", total);
}
