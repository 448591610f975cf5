// A malloc-bound C++ service: four threads keep caches of strings and vectors.
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

struct Entry {
    std::string text;
    std::vector<int> numbers;
};

static void serve(unsigned seed, long requests)
{
    std::minstd_rand random(seed);
    std::map<std::string, std::shared_ptr<Entry>> cache;
    for (long request = 0; request < requests; request++) {
        auto entry = std::make_shared<Entry>();
        entry->text.assign(20 + random() % 200, 'x');
        for (unsigned count = random() % 16; count > 0; count--)
            entry->numbers.push_back(static_cast<int>(count));
        cache["session/customer/" + std::to_string(random() % 2000)] = entry;
    }
}

int main(int, char **arguments)
{
    std::vector<std::thread> threads;
    for (unsigned seed = 1; seed <= 4; seed++)
        threads.emplace_back(serve, seed, std::stol(arguments[1]));
    for (auto &thread : threads)
        thread.join();
}
