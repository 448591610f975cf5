#include "load/fetch/fetch.h"

#include "load/fetch/download.h"
#include "load/fetch/remote_names.h"
#include "profile/diagnostics.h"
#include "read/read.h"

#include <unistd.h>

#define UNIX_SCHEME "http+unix"
#define INSECURE_SCHEME "https+insecure"

enum {
    USUAL_SECONDS = 30, /* what servers take if they are not told */
    DEFAULT_TIMEOUT = 60
};

struct fetch {
    const char *source, *token;
    const struct fetch_options *options;
    GThread *thread;
    char *path;
    GError *error;
};

bool is_url(const char *source)
{
    return g_regex_match_simple("^(https?|http\\+unix|https\\+insecure)://", source,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool read_token(char **token, GError **error)
{
    const char *value = g_getenv("NPROF_TOKEN"), *file = g_getenv("NPROF_TOKEN_FILE");
    if (value && *value)
        *token = g_strdup(value);
    else if (!file || !*file)
        return true;
    else if (!g_file_get_contents(file, token, NULL, error))
        return false;
    if (g_str_has_prefix(*token, "\xef\xbb\xbf")) /* a byte order mark */
        memset(*token, ' ', 3);
    return !strpbrk(g_strstrip(*token), "\r\n") || fail(error, "the token has several lines");
}

/* Puts -seconds into the query. `*seconds` becomes the time that the server is asked for, or 0. */
static char *timed_query(const char *query, long *seconds)
{
    g_auto(GStrv) parameters = g_strsplit(query ? query : "", "&", -1);
    g_autoptr(GString) others = g_string_new(NULL);
    const char *given = "0";
    for (char **parameter = parameters; *parameter; parameter++) {
        if (g_str_has_prefix(*parameter, "seconds="))
            given = strchr(*parameter, '=') + 1;
        else
            g_string_append_printf(others, "%s&", *parameter);
    }
    if (*seconds > 0)
        return g_strdup_printf("%sseconds=%ld", others->str, *seconds);
    *seconds = g_ascii_strtoll(given, NULL, 10);
    return g_strdup(query);
}

static char *save_in(const char *folder, const char *name, GBytes *bytes)
{
    g_autofree char *path = g_strconcat(folder, "/", name, "-XXXXXX", NULL);
    int file = g_mkdir_with_parents(folder, 0700) == 0 ? g_mkstemp(path) : -1;
    if (file < 0)
        return NULL;
    close(file);
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        return g_steal_pointer(&path);
    unlink(path);
    return NULL;
}

static char *save(GBytes *bytes, const char *host, const char *route, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S");
    g_autofree char *kind = g_path_get_basename(route);
    g_autofree char *name = g_strdup_printf("nprof.%.64s.%.64s.%s", host, kind, time);
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-", '_');
    g_autofree char *home = g_build_filename(g_get_home_dir(), "pprof", NULL);
    const char *chosen = g_getenv("PPROF_TMPDIR"), *folder = chosen && *chosen ? chosen : home;
    char *path = save_in(folder, name, bytes);
    if (!path && !(path = save_in(g_get_tmp_dir(), name, bytes)))
        fail(error, "cannot save the profile in %s or %s; set PPROF_TMPDIR", folder,
             g_get_tmp_dir());
    return path;
}

/* A URL may end at the server, or at its index of profiles. */
static char *complete_route(const char *path, bool wants_heap)
{
    const char *kind = wants_heap ? "heap" : "profile";
    if (g_regex_match_simple("/pprof/?$", path, G_REGEX_RAW, 0))
        return g_build_path("/", path, kind, NULL);
    return strlen(path) > 1 ? g_strdup(path) : g_strconcat("/debug/pprof/", kind, NULL);
}

static char *login_of(GUri *url)
{
    const char *given = g_uri_get_userinfo(url);
    if (!given)
        return NULL;
    g_autofree char *plain = g_uri_unescape_string(given, NULL);
    return g_strconcat(plain ? plain : given, strchr(given, ':') ? "" : ":", NULL);
}

/* Sets `*saved` to the path of a copy, unless it is NULL. */
static GBytes *fetch_one(const struct fetch *fetch, char **saved, GError **error)
{
    const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_NON_DNS | G_URI_FLAGS_PARSE_RELAXED;
    g_autoptr(GUri) given = g_uri_parse(fetch->source, flags, NULL);
    if (!given || !*g_uri_get_host(given)) {
        fail(error, "a URL is not like http://HOST:PORT/debug/pprof/profile");
        return NULL;
    }
    const char *scheme = g_uri_get_scheme(given);
    bool is_unix = g_str_equal(scheme, UNIX_SCHEME);
    g_autofree char *host = g_uri_unescape_string(g_uri_get_host(given), NULL);
    g_autofree char *route = complete_route(g_uri_get_path(given), fetch->options->wants_heap);
    g_autofree char *login = login_of(given);
    long seconds = fetch->options->seconds;
    g_autofree char *query = timed_query(g_uri_get_query(given), &seconds);
    g_autofree char *name = g_uri_join(flags, scheme, NULL, g_uri_get_host(given),
                                       g_uri_get_port(given), route, query, NULL);
    g_autofree char *url = g_uri_join(flags, g_str_has_prefix(scheme, "https") ? "https" : "http",
                                      NULL, is_unix ? "localhost" : g_uri_get_host(given),
                                      g_uri_get_port(given), route, query, NULL);
    struct download request = {
        .url = url,
        .socket_path = is_unix ? host : NULL,
        .login = login,
        .token = fetch->token,
        .trusts_any_certificate = g_str_equal(scheme, INSECURE_SCHEME),
        .timeout = (seconds > 0 ? MIN(seconds, INT_MAX / 2000) : USUAL_SECONDS) +
                   (fetch->options->timeout > 0 ? fetch->options->timeout : DEFAULT_TIMEOUT),
    };

    if (saved)
        warn_user("fetching %s", name);
    g_autoptr(GBytes) bytes = download(&request, error);
    if (!bytes) {
        g_prefix_error(error, "%s: ", name);
        return NULL;
    }
    g_autoptr(Profile) readable = read_profile_bytes(bytes, name, error);
    if (!readable)
        return NULL;
    g_autofree char *symbol_url = g_uri_resolve_relative(url, "symbol", flags, NULL);
    request.url = symbol_url;
    g_autoptr(GBytes) named =
        fetch->options->wants_names ? add_remote_names(bytes, readable, request) : NULL;
    if (saved)
        *saved = save(named ? named : bytes, host ? host : "", route, error);
    return g_bytes_ref(named ? named : bytes);
}

static void *run_fetch(void *pointer)
{
    struct fetch *fetch = pointer;
    g_bytes_unref(fetch_one(fetch, &fetch->path, &fetch->error));
    return NULL;
}

bool fetch_profiles(const GPtrArray *urls, const struct fetch_options *options, GPtrArray *paths,
                    GError **error)
{
    g_autofree char *token = NULL;
    if (!read_token(&token, error))
        return false;
    g_autofree struct fetch *fetches = g_new(struct fetch, urls->len);
    for (size_t index = 0; index < urls->len; index++) {
        fetches[index] = (struct fetch){urls->pdata[index], token, .options = options};
        fetches[index].thread = g_thread_new("fetch", run_fetch, &fetches[index]);
    }
    bool has_any = false;
    for (struct fetch *fetch = fetches; fetch < fetches + urls->len; fetch++) {
        g_thread_join(fetch->thread);
        if (fetch->path) {
            warn_user("saved in %s", fetch->path);
            g_ptr_array_add(paths, fetch->path);
            has_any = true;
        } else if (!has_any && fetch + 1 == fetches + urls->len) {
            g_propagate_error(error, fetch->error);
        } else {
            warn_user("%s", fetch->error->message);
            g_error_free(fetch->error);
        }
    }
    return has_any;
}

Profile *fetch_unsaved(const char *url, const struct fetch_options *options, GError **error)
{
    g_autofree char *token = NULL;
    g_autoptr(GBytes) bytes =
        read_token(&token, error)
            ? fetch_one(&(struct fetch){url, token, .options = options}, NULL, error)
            : NULL;
    return bytes ? read_profile_bytes(bytes, "the server's answer", error) : NULL;
}
