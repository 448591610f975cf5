#include "transform/own_code.h"

#include "transform/samples.h"

/* Fewer functions than this, or less of the cost, leave room for the user's on the first screen. */
enum {
    CROWD = 8
};
static const double CROWDING_SHARE = 0.4;

/* The runtimes count wherever they are installed: conda and containers bring their own. */
static const char SYSTEM_MODULE[] =
    "^(/usr)?/lib(32|64)?/|^\\[|/lib-dynload/"
    "|/(ld-|ld64|lib(c|m|mvec|dl|rt|pthread|stdc\\+\\+|c\\+\\+(abi)?|gcc_s|gomp|omp|atomic|nprof"
    "|profiler|python3[.\\d]*t?)[-.])[^/]*$";
static const char SYSTEM_FILE[] =
    "^/usr/(local/)?include/|^/usr/lib(64)?/(gcc|llvm|clang|go)"
    "|/include/c\\+\\+/|/sysroot/usr/include/|/lib/(gcc|clang)/|^/rustc/|^/usr/local/go/src/"
    "|^/usr/lib(64)?/python|/lib/python3[.\\d]*t?/(?!(site|dist)-packages/)|^<frozen "
    "|^<built-in>$";
static const char SYSTEM_NAME[] =
    "^<?(std|__gnu_cxx|__gnu_debug|__cxxabiv1)::"
    "|^_ZN?K?(St|Sa|Ss|9__gnu_cxx)|^operator (new|delete)|^(_start|runtime\\.\\w+)$|@plt$";

static bool matches(GRegex **compiled, const char *pattern, const char *text)
{
    if (!*compiled)
        *compiled = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
    return *text && g_regex_match(*compiled, text, 0, NULL);
}

/* A program is the user's wherever it lies, as PostgreSQL does in /usr/lib. */
static bool is_system_module(const struct mapping *mapping)
{
    static GRegex *module;
    return mapping && !mapping->is_program && matches(&module, SYSTEM_MODULE, mapping->path);
}

static bool is_system_function(const struct function *function)
{
    static GRegex *file, *name;
    return function && function->kind != FUNCTION_MARKER &&
           (matches(&file, SYSTEM_FILE, function->file) ||
            (function->kind == FUNCTION_NATIVE && matches(&name, SYSTEM_NAME, function->name)));
}

bool is_system_frame(const struct mapping *mapping, const struct function *function)
{
    return is_system_module(mapping) || is_system_function(function);
}

enum answer {
    NOT_ASKED,
    YES,
    NO
};

/* Answers, by index. Each is found when first needed, since a large profile has many functions that
 * -top need not ask about. */
typedef struct owners {
    uint8_t *system_modules, *system_functions;
    uint8_t *own_locations;
} Owners;

static Owners owners_new(const Profile *profile)
{
    return (Owners){g_new0(uint8_t, profile->mappings->len),
                    g_new0(uint8_t, profile->functions->len),
                    g_new0(uint8_t, profile->locations->len)};
}

static void owners_deinit(Owners *owners)
{
    g_free(owners->system_modules);
    g_free(owners->system_functions);
    g_free(owners->own_locations);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Owners, owners_deinit)

#define REMEMBERED(answer, question) (((answer) = (answer) ?: (question) ? YES : NO) == YES)

static bool is_system_line(Owners *owners, const struct location *location, size_t line)
{
    const struct mapping *mapping = location->mapping;
    if (mapping && REMEMBERED(owners->system_modules[mapping->index], is_system_module(mapping)))
        return true;
    const struct function *function =
        line < location->line_count ? location->lines[line].function : NULL;
    return function &&
           REMEMBERED(owners->system_functions[function->index], is_system_function(function));
}

static bool is_marker(const struct location *location)
{
    return location->line_count && location->lines[0].function->kind == FUNCTION_MARKER;
}

static bool has_own_line(Owners *owners, const struct location *location)
{
    for (size_t line = 0; line < MAX(location->line_count, 1) && !is_marker(location); line++)
        if (!is_system_line(owners, location, line))
            return true;
    return false;
}

static bool is_own_location(Owners *owners, const struct location *location)
{
    return REMEMBERED(owners->own_locations[location->index], has_own_line(owners, location));
}

/* From the root, where stacks have the most in common. */
static bool has_own_frame(Owners *owners, const struct sample *sample)
{
    for (size_t depth = sample->depth; depth-- > 0;)
        if (is_own_location(owners, sample->frames[depth]))
            return true;
    return false;
}

void keep_own_code(Profile *profile)
{
    g_auto(Owners) owners = owners_new(profile);
    for (size_t index = 0; index < profile->locations->len; index++) {
        struct location *location = profile->locations->pdata[index];
        if (!is_own_location(&owners, location))
            continue;
        size_t kept = 0;
        for (size_t line = 0; line < location->line_count; line++)
            if (!is_system_line(&owners, location, line))
                location->lines[kept++] = location->lines[line];
        location->line_count = kept;
    }
    for (size_t index = 0; index < profile->samples->len; index++) {
        struct sample *sample = profile_sample(profile, index);
        if (!has_own_frame(&owners, sample))
            continue;
        size_t kept = 0;
        for (size_t depth = 0; depth < sample->depth; depth++) {
            struct location *frame = sample->frames[depth];
            if (is_own_location(&owners, frame) || is_marker(frame))
                sample->frames[kept++] = frame;
        }
        sample->depth = kept;
    }
}

double share_hiding_own_code(const Profile *profile, size_t sample_index)
{
    g_auto(Owners) owners = owners_new(profile);
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    double moved = 0, total = 0;
    for (size_t index = 0; index < profile->samples->len; index++) {
        const struct sample *sample = profile_sample(profile, index);
        double value = (double)value_magnitude(sample->values[sample_index]);
        total += value;
        const struct location *leaf = sample->depth ? sample->frames[0] : NULL;
        if (value == 0 || !leaf || !leaf->line_count || !is_system_line(&owners, leaf, 0) ||
            !has_own_frame(&owners, sample))
            continue;
        moved += value;
        g_hash_table_add(names, (void *)leaf->lines[0].function->name);
    }
    return g_hash_table_size(names) >= CROWD && moved >= CROWDING_SHARE * total ? moved / total : 0;
}
