// Template-heavy work, for comparing names at scale and for building a binary with much DWARF.
#include <algorithm>
#include <functional>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace
{
struct Word {
    std::string text;
    int count;

    bool operator<(const Word &other) const
    {
        return count != other.count ? count > other.count : text < other.text;
    }
};

template <typename Map> std::vector<Word> count_words(const std::string &text)
{
    Map counts;
    const std::regex word("[a-z]+[0-9]{1,2}");
    std::for_each(std::sregex_iterator(text.begin(), text.end(), word), std::sregex_iterator(),
                  [&counts](const std::smatch &match) { counts[match.str()]++; });
    std::vector<Word> words;
    words.reserve(counts.size());
    for (const auto &[name, count] : counts)
        words.push_back({name, count});
    std::stable_sort(words.begin(), words.end());
    return words;
}
} // namespace

extern "C" long work(int size)
{
    std::ostringstream text;
    const std::function<void(int)> add = [&text](int i) { text << "word" << i * 7 % 97 << ' '; };
    for (int i = 0; i < size; i++)
        add(i);
    return count_words<std::map<std::string, int>>(text.str()).front().count +
           count_words<std::unordered_map<std::string, int>>(text.str()).front().count;
}
