#include "symbolize/demangle.h"

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora and RHEL */
#endif
#include <pthread.h>
#include <setjmp.h>

enum {
    /* Longer symbols stay as they are. The longest in real programs are a tenth of this. */
    MAX_SYMBOL_LENGTH = 256 * 1024,
    /* libiberty keeps its tables on the stack, and recurses, both in step with a symbol's length.
     * A symbol that might not fit an ordinary stack gets a thread with a larger one. */
    STACK_PER_CHARACTER = 1024,
    ORDINARY_SYMBOL_LENGTH = 2048,
    /* Back-references let a short symbol stand for a name of any length. */
    MAX_NAME_LENGTH = 4 * 1024 * 1024,
};

typedef int demangler(const char *symbol, int options, demangle_callbackref append, void *output);

struct output {
    GString *name;
    jmp_buf too_long;
};

static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (output->name->len + length > MAX_NAME_LENGTH)
        longjmp(output->too_long, 1);
    g_string_append_len(output->name, text, (gssize)length);
}

static bool run_demangler(demangler *demangle, const char *symbol, int options, GString *name)
{
    struct output output = {.name = g_string_truncate(name, 0)};
    if (setjmp(output.too_long))
        return false;
    return demangle(symbol, options, append, &output);
}

/* The length of the operator's own brackets at `at`, as in `operator<<`, or 0. */
static size_t operator_length(const char *name, const char *at)
{
    static const char keyword[] = "operator";
    static const char *const operators[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                            "<=",  ">=",  "->",  "<",   ">"};
    const size_t length = sizeof keyword - 1;
    if ((size_t)(at - name) < length || strncmp(at - length, keyword, length) != 0)
        return 0;
    if (at - length > name && (g_ascii_isalnum(*(at - length - 1)) || *(at - length - 1) == '_'))
        return 0;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (g_str_has_prefix(at, operators[i]))
            return strlen(operators[i]);
    }
    return 0;
}

static void remove_template_arguments(GString *name)
{
    g_autofree char *whole = g_strdup(name->str);
    g_string_truncate(name, 0);
    /* Inside arguments, parentheses hold expressions, where `<` and `>` need not pair up. */
    size_t angles = 0, parentheses = 0;
    for (const char *at = whole; *at;) {
        size_t length = *at == '<' || *at == '>' || *at == '-' ? operator_length(whole, at) : 0;
        bool is_kept = angles == 0;
        if (length == 0 && angles > 0 && (*at == '(' || *at == ')')) {
            parentheses += *at == '(' ? 1 : -1;
        } else if (length == 0 && parentheses == 0 && *at == '<') {
            /* The space in `operator< <int>`. */
            if (angles++ == 0 && name->len > 0 && name->str[name->len - 1] == ' ')
                g_string_truncate(name, name->len - 1);
            is_kept = false;
        } else if (length == 0 && parentheses == 0 && *at == '>' && angles > 0) {
            angles--;
        }
        length = MAX(length, 1);
        if (is_kept)
            g_string_append_len(name, at, (gssize)length);
        at += length;
    }
    if (angles > 0)
        g_string_assign(name, whole);
}

/* Past what may follow a member function's parameters. */
static const char *skip_qualifiers(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &"};
    for (size_t i = 0; i < G_N_ELEMENTS(qualifiers); i++) {
        if (g_str_has_prefix(text, qualifiers[i]))
            text += strlen(qualifiers[i]);
    }
    return text;
}

/* libiberty leaves out only the function's own parameters. This removes those of the functions
 * around it, and of lambdas: `run(int) const::{lambda(int)#1}::operator()`. */
static void remove_inner_parameters(GString *name)
{
    g_autofree char *whole = g_strdup(name->str);
    g_autoptr(GArray) openings = g_array_new(false, false, sizeof(size_t));
    g_string_truncate(name, 0);
    for (const char *at = whole; *at;) {
        if (*at == '(')
            g_array_append_val(openings, name->len);
        g_string_append_c(name, *at);
        if (*at++ != ')' || openings->len == 0)
            continue;
        size_t start = g_array_index(openings, size_t, openings->len - 1);
        g_array_set_size(openings, openings->len - 1);
        const char *rest = skip_qualifiers(at);
        bool follows_name = start > 0 && name->str[start - 1] != ' ' &&
                            !g_str_equal(name->str + start, "(anonymous namespace)");
        if (follows_name && (g_str_has_prefix(rest, "::") || *rest == '#')) {
            g_string_truncate(name, start);
            at = rest;
        }
    }
}

/* Removes each outermost pair of brackets with its contents, up to one that does not pair up. */
static void remove_bracketed(GString *name, char open, char close)
{
    size_t kept = 0, next = 0, depth = 0;
    for (size_t i = 0; i < name->len && (depth > 0 || name->str[i] != close); i++) {
        char character = name->str[i];
        if (character == open || character == close)
            depth += character == open ? 1 : -1;
        else if (depth == 0)
            name->str[kept++] = character;
        if (depth == 0)
            next = i + 1;
    }
    g_string_erase(name, (gssize)kept, (gssize)(next - kept));
}

/* Other languages have brackets too, and need them: Go's `main.(*Queue[...]).Add`, Java's
 * `List.<init>`, Python's `<module>`, Rust's `<Tree as Drop>::drop`. But a C++ name does not begin
 * with one of `<[`, and has no dot before its first bracket. */
static bool is_cplusplus(const char *name)
{
    return (strchr(name, '<') || strchr(name, '[') || strstr(name, "::")) && !strchr("<[", *name) &&
           name[strcspn(name, ".(<[")] != '.' && !strstr(name, ".<");
}

/* For C++ names that come without a symbol. Rows must agree with Go pprof's, which shortens them by
 * brackets alone. */
static void shorten_plain_name(GString *name, enum demangle_style style)
{
    if (!is_cplusplus(name->str) || style == DEMANGLE_FULL)
        return;
    g_autofree char *whole = g_strdup(name->str);
    remove_bracketed(name, '(', ')');
    if (style == DEMANGLE_SHORT)
        remove_bracketed(name, '<', '>');
    if (name->len == 0)
        g_string_assign(name, whole);
}

static bool demangle_symbol(const char *symbol, enum demangle_style style, GString *name)
{
    if (symbol[0] != '_')
        return false;
    /* Rust goes first, since its older symbols are also valid C++ ones. */
    if (run_demangler(rust_demangle_callback, symbol, 0, name))
        return true;
    int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (style == DEMANGLE_FULL ? DMGL_PARAMS : 0);
    if (!run_demangler(cplus_demangle_v3_callback, symbol, options, name))
        return false;
    if (style == DEMANGLE_SHORT)
        remove_template_arguments(name);
    if (style != DEMANGLE_FULL && strchr(name->str, '('))
        remove_inner_parameters(name);
    return true;
}

struct demangling {
    const char *symbol;
    enum demangle_style style;
    GString *name;
    bool is_done;
};

static void *run_demangling(void *context)
{
    struct demangling *job = context;
    job->is_done = demangle_symbol(job->symbol, job->style, job->name);
    return NULL;
}

static void run_on_large_stack(struct demangling *job, size_t size)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, size);
    if (pthread_create(&thread, &attributes, run_demangling, job) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

char *demangled_name(const char *system_name, enum demangle_style style)
{
    if (style == DEMANGLE_NONE)
        return g_strdup(system_name);
    size_t length = strcspn(system_name, "@"); /* as in "@plt" */
    g_autofree char *symbol = g_strndup(system_name, length);
    struct demangling job = {symbol, style, g_string_new(NULL), false};
    if (length <= ORDINARY_SYMBOL_LENGTH)
        run_demangling(&job);
    else if (length <= MAX_SYMBOL_LENGTH)
        run_on_large_stack(&job, length * STACK_PER_CHARACTER);

    if (job.is_done)
        g_string_append(job.name, system_name + length);
    else
        shorten_plain_name(g_string_assign(job.name, system_name), style);
    return g_string_free(job.name, false);
}

char *scoped_name(const char *scope, const char *name, enum demangle_style style)
{
    GString *whole = g_string_append(g_string_new(scope), name);
    if (style == DEMANGLE_SHORT)
        remove_template_arguments(whole);
    return g_string_free(whole, false);
}

/* Spares the names of C, Go and Python the copies that demangled_name makes. */
static bool is_plain_name(const char *name)
{
    return name[0] != '_' && !strpbrk(name, "<[:");
}

void demangle_profile(Profile *profile, enum demangle_style style, bool force)
{
    /* Functions are interned by their fields, so each is replaced, not changed. */
    guint count = profile->functions->len;
    g_autofree struct function **renamed = g_new(struct function *, count);
    for (guint i = 0; i < count; i++) {
        struct function function = *(renamed[i] = profile->functions->pdata[i]);
        bool has_own_name = *function.name && function.name != function.system_name;
        if (function.kind != FUNCTION_NATIVE || !*function.system_name || (has_own_name && !force))
            continue;
        if (function.name == function.system_name && is_plain_name(function.name))
            continue;
        g_autofree char *name = demangled_name(function.system_name, style);
        if (!g_str_equal(name, function.name)) {
            function.name = name;
            renamed[i] = profile_intern_function(profile, &function);
        }
    }
    for (guint i = 0; i < profile->locations->len; i++) {
        struct location *location = profile->locations->pdata[i];
        for (struct line *line = location->lines; line < location->lines + location->line_count;
             line++) {
            if (line->function->index < count)
                line->function = renamed[line->function->index];
        }
    }
}
