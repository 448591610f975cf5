// Inlined functions for which gcc records no symbol.
#define INLINED inline __attribute__((always_inline))

static volatile int sink;

static INLINED void touch(int value)
{
    sink = value;
}

namespace
{
struct Parser {
    INLINED void step();
};

void Parser::step()
{
    touch(1);
}
} // namespace

namespace outer
{
namespace inner
{
static INLINED void step()
{
    touch(2);
}
} // namespace inner

template <typename Action> INLINED void apply(Action action)
{
    action();
}

extern "C" INLINED void plain()
{
    touch(4);
}
} // namespace outer

int main()
{
    Parser().step();
    outer::inner::step();
    outer::apply([] { touch(3); });
    outer::plain();
}
