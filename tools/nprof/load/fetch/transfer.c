#include "load/fetch/transfer.h"

#include "config.h"

#include "profile/diagnostics.h"
#include "read/source.h"

#include <curl/curl.h>
#include <dlfcn.h>

/* Loaded only when it is wanted: it brings some thirty libraries, which take longer to load than a
 * whole report takes. */
#define LIBRARY_NAME "libcurl.so.4"
#define CURL(name) ((__typeof__(curl_##name) *)dlsym(library, "curl_" #name))

static void *load_library(void *unused G_GNUC_UNUSED)
{
    /* The system's copy knows whom the system trusts. The movable tarball brings the second. */
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL)
                        ?: dlopen("nprof-" LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    return library && CURL(global_init)(CURL_GLOBAL_DEFAULT) == CURLE_OK ? library : NULL;
}

void response_free(Response *response)
{
    if (response->body)
        g_string_free(response->body, true);
    g_free(response->location);
    g_free(response);
}

static size_t receive_header(char *bytes, size_t size, size_t count, void *response)
{
    g_autofree char *line = g_strndup(bytes, size * count);
    ((Response *)response)->asks_for_token |= g_regex_match_simple(
        "^(?i:WWW-Authenticate:(.*,)?\\s*Basic realm=)\"nprof\"", line, G_REGEX_RAW, 0);
    return size * count;
}

static size_t receive_body(char *bytes, size_t size, size_t count, void *body)
{
    if (((GString *)body)->len + size * count > READ_MAX_BYTES)
        return 0;
    g_string_append_len(body, bytes, size * count);
    return count;
}

static const char *advice_for(CURLcode result)
{
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return "; give its authority in SSL_CERT_FILE, or use https+insecure://";
    return result == CURLE_OPERATION_TIMEDOUT ? "; see -timeout" : "";
}

Response *transfer_run(const struct transfer *transfer, GError **error)
{
    static GOnce loading = G_ONCE_INIT;
    void *library = g_once(&loading, load_library, NULL);
    CURL *handle = library ? CURL(easy_init)() : NULL;
    if (!handle) {
        fail(error, "fetching needs " LIBRARY_NAME "; install libcurl4");
        return NULL;
    }
    /* Our endpoint then sends the names too, and all the detail that it has. */
    struct curl_slist *headers = CURL(slist_append)(NULL, "Accept: application/x-protobuf, */*");
    g_autofree char *authorization = g_strconcat("Authorization: ", transfer->credentials, NULL);
    if (transfer->credentials)
        headers = CURL(slist_append)(headers, authorization);

    g_autoptr(Response) response = g_new0(Response, 1);
    response->body = g_string_new(NULL);
    char cause[CURL_ERROR_SIZE] = "";
    long milliseconds = (transfer->deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    __typeof__(curl_easy_setopt) *set = CURL(easy_setopt);
    set(handle, CURLOPT_URL, transfer->url);
    set(handle, CURLOPT_UNIX_SOCKET_PATH, transfer->socket_path);
    if (transfer->avoids_proxy)
        set(handle, CURLOPT_PROXY, "");
    if (transfer->trusts_any_certificate) {
        set(handle, CURLOPT_SSL_VERIFYPEER, 0L);
        set(handle, CURLOPT_SSL_VERIFYHOST, 0L);
    } else if (g_getenv("SSL_CERT_FILE")) {
        set(handle, CURLOPT_CAINFO, g_getenv("SSL_CERT_FILE"));
    }
    if (transfer->question)
        set(handle, CURLOPT_POSTFIELDS, transfer->question);
    set(handle, CURLOPT_HTTPHEADER, headers);
    set(handle, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    set(handle, CURLOPT_TIMEOUT_MS, CLAMP(milliseconds, 1L, (long)INT_MAX));
    set(handle, CURLOPT_NOSIGNAL, 1L);
    set(handle, CURLOPT_ERRORBUFFER, cause);
    set(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L); /* a proxy must not pose as the server */
    set(handle, CURLOPT_HEADERFUNCTION, receive_header);
    set(handle, CURLOPT_HEADERDATA, response);
    set(handle, CURLOPT_WRITEFUNCTION, receive_body);
    set(handle, CURLOPT_WRITEDATA, response->body);
    CURLcode result = CURL(easy_perform)(handle);
    char *location = NULL;
    CURL(easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &response->status);
    CURL(easy_getinfo)(handle, CURLINFO_REDIRECT_URL, &location);
    response->location = g_strdup(location);
    response->asks_for_token &= response->status == 401;
    CURL(easy_cleanup)(handle);
    CURL(slist_free_all)(headers);

    if (result == CURLE_OK)
        return g_steal_pointer(&response);
    if (result == CURLE_WRITE_ERROR)
        fail(error, "the answer is larger than the limit of %d MiB", READ_MAX_BYTES >> 20);
    else
        fail(error, "%s%s", *cause ? cause : CURL(easy_strerror)(result), advice_for(result));
    return NULL;
}
