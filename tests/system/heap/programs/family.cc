// Calls every way to allocate from a function of its own, which keeps one block of SIZE bytes and
// gives another back in each way that suits it. Prints which allocator serves it.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

// Clang declares these only when asked to.
void operator delete(void *, size_t) noexcept;
void operator delete[](void *, size_t) noexcept;
void operator delete(void *, size_t, std::align_val_t) noexcept;
void operator delete[](void *, size_t, std::align_val_t) noexcept;

constexpr size_t SIZE = 3 * 65536;
constexpr std::align_val_t WIDE{256};
static void *volatile kept;

template <typename Allocate, typename... Free>
__attribute__((always_inline)) inline void use(Allocate allocate, Free... frees)
{
    (frees(kept = allocate()), ...);
    kept = allocate();
}

#define INLINE __attribute__((always_inline))
#define FREE(call) [](void *block) INLINE { call; }
#define SITE(name, call, ...)                                                                      \
    extern "C" __attribute__((noinline, constructor)) void by_##name()                             \
    {                                                                                              \
        use([]() INLINE -> void * { return call; }, __VA_ARGS__);                                  \
    }

INLINE static inline void *aligned_by_posix()
{
    void *block;
    return posix_memalign(&block, 256, SIZE) == 0 ? block : nullptr;
}

static void *volatile no_block;
static char text[SIZE];

SITE(malloc, malloc(SIZE), FREE(free(block)))
SITE(calloc, calloc(3, SIZE / 3), FREE(free(block)))
SITE(realloc, realloc(no_block, SIZE), FREE(free(block)))
SITE(reallocarray, reallocarray(no_block, 3, SIZE / 3), FREE(free(block)))
SITE(memalign, memalign(256, SIZE), FREE(free(block)))
SITE(aligned_alloc, aligned_alloc(256, SIZE), FREE(free(block)))
SITE(posix_memalign, aligned_by_posix(), FREE(free(block)))
SITE(valloc, valloc(SIZE), FREE(free(block)))
SITE(strdup, strdup(static_cast<char *>(memset(text, 'x', SIZE - 1))), FREE(free(block)))
SITE(mmap, mmap(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
     FREE(munmap(block, SIZE)))
SITE(mmap64, mmap64(nullptr, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
     FREE(munmap(block, SIZE)))

#define NEW_SITES(name, brackets)                                                                  \
    SITE(name, operator new brackets(SIZE), FREE(operator delete brackets(block)))                 \
    SITE(name##_sized, operator new brackets(SIZE), FREE(operator delete brackets(block, SIZE)))   \
    SITE(name##_nothrow, operator new brackets(SIZE, std::nothrow),                                \
         FREE(operator delete brackets(block, std::nothrow)))                                      \
    SITE(name##_aligned, operator new brackets(SIZE, WIDE),                                        \
         FREE(operator delete brackets(block, WIDE)))                                              \
    SITE(name##_aligned_sized, operator new brackets(SIZE, WIDE),                                  \
         FREE(operator delete brackets(block, SIZE, WIDE)))                                        \
    SITE(name##_aligned_nothrow, operator new brackets(SIZE, WIDE, std::nothrow),                  \
         FREE(operator delete brackets(block, WIDE, std::nothrow)))

NEW_SITES(new, )
NEW_SITES(new_array, [])

static volatile size_t too_much = ~size_t{0} >> 2;

int main()
{
    // Each allocator rounds a request in its own way.
    for (size_t size : {1, 100, 3000})
        std::printf("%zu ", malloc_usable_size(malloc(size)));
    try {
        kept = operator new(too_much);
    } catch (const std::bad_alloc &) {
        std::puts("bad_alloc");
    }
}
