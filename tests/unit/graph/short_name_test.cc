#include <glib.h>
#include <gtest/gtest.h>

extern "C" {
#include "report/picture/short_name.h"
}

namespace
{

// "scope|name"
std::string shorten(const std::string &full_name)
{
    short_name parts = short_name_of(full_name.c_str());
    std::string result = std::string(parts.scope) + "|" + parts.name;
    short_name_deinit(&parts);
    return result;
}

TEST(ShortName, KeepsShortNamesWhole)
{
    EXPECT_EQ(shorten("epoll_wait"), "|epoll_wait");
    EXPECT_EQ(shorten("libc.so.6+0x1234"), "|libc.so.6+0x1234");
    EXPECT_EQ(shorten("max<std::string>"), "|max<std::string>");
    EXPECT_EQ(shorten("parse.cold"), "|parse.cold");
}

TEST(ShortName, SetsTheScopeApart)
{
    EXPECT_EQ(shorten("Worker::run"), "Worker|run");
    EXPECT_EQ(shorten("Worker::run()"), "Worker|run()");
    EXPECT_EQ(shorten("std::operator>>"), "std|operator>>");
    EXPECT_EQ(shorten("Worker::to_json[abi:cxx11]"), "Worker|to_json");
    EXPECT_EQ(shorten("(anonymous namespace)::Index::search"), "Index|search");
}

TEST(ShortName, FoldsTemplateArgumentsAndParameters)
{
    EXPECT_EQ(shorten("std::vector<std::pair<int, int>, std::allocator<int> >::push_back(int&&)"),
              "std::vector<…>|push_back(…)");
    EXPECT_EQ(shorten("Server::Connection::is_idle() const"), "Server::Connection|is_idle() const");
}

TEST(ShortName, DoesNotTakeOperatorsForBrackets)
{
    EXPECT_EQ(shorten("std::basic_ostream<char>::operator<<(std::string)"),
              "std::basic_ostream<…>|operator<<(…)");
    EXPECT_EQ(shorten("std::unique_ptr<Connection>::operator->()"),
              "std::unique_ptr<…>|operator->()");
    EXPECT_EQ(shorten("std::less<std::string>::operator()(a::b)"), "std::less<…>|operator()(…)");
    EXPECT_EQ(shorten("gnu::operator-<Hit*, std::vector<Hit> >(a::b)"), "gnu|operator-<…>(…)");
    EXPECT_EQ(shorten("geometry::Quaternion::operator/(double)"),
              "geometry::Quaternion|operator/(…)");
}

TEST(ShortName, DropsOuterNamespacesFirst)
{
    EXPECT_EQ(shorten("company::product::storage::internal::BlockCache::find"),
              "storage::internal::BlockCache|find");
}

TEST(ShortName, DropsThePathOfAGoPackage)
{
    EXPECT_EQ(shorten("golang.org/x/net/http2.(*Framer).Read"), "|http2.(*Framer).Read");
}

TEST(ShortName, WrapsBetweenWords)
{
    EXPECT_EQ(shorten("connection_pool_release_all_idle"), "|connection_pool_\nrelease_all_idle");
    EXPECT_EQ(shorten("libstdc++.so.6.0.30+0xd4490"), "|libstdc++.so.6.0.30\n+0xd4490");
    EXPECT_EQ(shorten("updateClientMemUsageAndBucket"), "|updateClientMem\nUsageAndBucket");
}

TEST(ShortName, CutsHugeNamesBetweenCharacters)
{
    for (const char *piece : {"é", "<", "a::", "(x)", "\xff"}) {
        std::string name;
        for (int i = 0; i < 20000; i++)
            name += piece;
        std::string result = shorten(name);
        EXPECT_TRUE(g_utf8_validate(result.c_str(), -1, nullptr)) << piece;
        EXPECT_LT(g_utf8_strlen(result.c_str(), -1), 100) << piece;
    }
}

} // namespace
