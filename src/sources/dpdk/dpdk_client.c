#include "sources/dpdk/dpdk_client.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/format.h"
#include "util/text.h"

#define TIMEOUT SECOND

enum {
    MAX_MESSAGE = 128 * 1024,
    /* DPDK silently leaves out what is beyond either limit. */
    USUAL_LONGEST_REPLY = 16384,
    MAX_ENTRIES = 256,
    LONGEST_ENTRY = 96,
};

/* Explains a fault and yields it. */
#define FAULT(client, fault, ...)                                                                  \
    (snprintf((client)->why, sizeof(client)->why, __VA_ARGS__), (fault))

bool dpdk_number(const struct json_object *value, uint64_t *number)
{
    if (!json_object_is_type(value, json_type_int) || json_object_get_int64(value) < 0)
        return false;
    *number = json_object_get_uint64(value);
    return true;
}

struct json_object *dpdk_member(const struct json_object *object, const char *name)
{
    struct json_object *member;
    return json_object_object_get_ex(object, name, &member) ? member : NULL;
}

const char *dpdk_text(const struct json_object *object, const char *name)
{
    struct json_object *member = dpdk_member(object, name);
    return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : "";
}

void dpdk_client_close(struct dpdk_client *client)
{
    if (client->descriptor >= 0)
        close(client->descriptor);
    if (client->tokener)
        json_tokener_free(client->tokener);
    free(client->text);
    client->tokener = NULL;
    client->text = NULL;
    client->text_size = 0;
    client->descriptor = -1;
    client->greeted = client->is_owed = false;
}

static enum dpdk_fault hung(struct dpdk_client *client)
{
    return FAULT(client, DPDK_HUNG, "the application does not answer; it may be stopped or hung");
}

static enum dpdk_fault hung_up(struct dpdk_client *client)
{
    bool was_greeted = client->greeted;
    dpdk_client_close(client);
    if (was_greeted)
        return FAULT(client, DPDK_ABSENT, "the application has ended");
    return FAULT(client, DPDK_FULL,
                 "the application turned us away, as it does when all 10 of its telemetry "
                 "connections are taken");
}

static bool becomes_readable(int descriptor, int64_t timeout_ns)
{
    int64_t deadline = clock_monotonic() + timeout_ns;
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    int ready;
    do {
        int64_t left = deadline - clock_monotonic();
        ready = poll(&wanted, 1, left > 0 ? (int)(left / MILLISECOND) : 0);
    } while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/*
 * A silent application is not left: each new connection would take another of its slots, which
 * some versions never give back. The message is left in `client->text`.
 */
static enum dpdk_fault receive(struct dpdk_client *client, size_t *length)
{
    client->is_owed = !becomes_readable(client->descriptor, client->is_owed ? 0 : TIMEOUT);
    if (client->is_owed)
        return hung(client);
    ssize_t size = recv(client->descriptor, NULL, 0, MSG_PEEK | MSG_TRUNC);
    if (size <= 0)
        return hung_up(client);
    *length = size > MAX_MESSAGE ? 0 : (size_t)size;
    if (*length >= client->text_size) {
        client->text_size = 2 * *length + 1;
        client->text = must_have(realloc(client->text, client->text_size));
    }
    client->text[*length] = '\0';
    if (recv(client->descriptor, client->text, *length, 0) < 0)
        return hung_up(client);
    if (size > MAX_MESSAGE)
        return FAULT(client, DPDK_MALFORMED,
                     "the application sent %zd bytes at once; %d is the most", size, MAX_MESSAGE);
    return DPDK_FINE;
}

/* json-c would silently make 2^64-1 of it. */
static bool has_huge_number(const char *text)
{
    for (const char *at = text; (at = strpbrk(at, ":,["));) {
        at += 1 + strspn(at + 1, " \t\r\n");
        errno = 0;
        if (isdigit((unsigned char)*at) && strtoull(at, NULL, 10) == UINT64_MAX && errno == ERANGE)
            return true;
    }
    return false;
}

static struct json_object *parse(struct dpdk_client *client, size_t length)
{
    if (strlen(client->text) != length || has_huge_number(client->text))
        return NULL;
    if (!client->tokener)
        client->tokener = must_have(json_tokener_new());
    json_tokener_reset(client->tokener);
    json_tokener_set_flags(client->tokener, JSON_TOKENER_STRICT);
    return json_tokener_parse_ex(client->tokener, client->text, (int)length + 1);
}

static enum dpdk_fault connect_to(struct dpdk_client *client, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return FAULT(client, DPDK_UNREACHABLE, "the path is too long for a socket");
    text_copy(address.sun_path, sizeof address.sun_path, path);
    client->descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct stat file;
    if (client->descriptor >= 0 &&
        connect(client->descriptor, (struct sockaddr *)&address, sizeof address) == 0 &&
        stat(path, &file) == 0) {
        client->process.listening_since = file.st_mtim.tv_sec * SECOND + file.st_mtim.tv_nsec;
        return DPDK_FINE;
    }
    int error = errno;
    dpdk_client_close(client);
    if (error == EAGAIN)
        return hung(client);
    if (error == ENOENT)
        return FAULT(client, DPDK_ABSENT, "the application has ended");
    if (error == ECONNREFUSED)
        return FAULT(client, DPDK_ABSENT, "the application has ended and left a stale socket");
    return FAULT(client, DPDK_UNREACHABLE, "cannot connect: %s%s", strerror(error),
                 error == EACCES ? "; run as the application's user, or as root" : "");
}

static enum dpdk_fault take_greeting(struct dpdk_client *client, size_t length)
{
    struct json_object *greeting = parse(client, length);
    uint64_t longest = USUAL_LONGEST_REPLY;
    dpdk_number(dpdk_member(greeting, "max_output_len"), &longest);
    client->longest_reply = longest < MAX_MESSAGE ? (size_t)longest : MAX_MESSAGE;
    client->greeted = dpdk_number(dpdk_member(greeting, "pid"), &client->process.pid);
    text_copy(client->process.version, sizeof client->process.version,
              dpdk_text(greeting, "version"));
    json_object_put(greeting);
    return client->greeted ? DPDK_FINE
                           : FAULT(client, DPDK_MALFORMED, "its greeting is not DPDK's telemetry");
}

enum dpdk_fault dpdk_client_open(struct dpdk_client *client, const char *path)
{
    enum dpdk_fault fault = client->descriptor < 0 ? connect_to(client, path) : DPDK_FINE;
    if (fault || dpdk_client_is_ready(client))
        return fault;
    /* A late reply is dropped, as nobody knows when it was true. */
    size_t length = 0;
    fault = receive(client, &length);
    if (!fault && !client->greeted)
        fault = take_greeting(client, length);
    if (fault == DPDK_MALFORMED)
        dpdk_client_close(client);
    return fault;
}

/* For a flat object, whose names json-c would merge. */
static void judge_entries(const struct dpdk_client *client, size_t length, struct dpdk_reply *reply)
{
    size_t names = 0;
    for (const char *at = client->text; (at = strstr(at, "\":")); at++)
        names++;
    size_t entries = names - 1; /* one is the command */
    reply->repeats_names = entries != (size_t)json_object_object_length(reply->value);
    reply->seems_cut = entries == MAX_ENTRIES || length + LONGEST_ENTRY > client->longest_reply;
}

static enum dpdk_fault take_reply(struct dpdk_client *client, const char *command, size_t length,
                                  enum json_type type, struct dpdk_reply *reply)
{
    struct json_object *whole = parse(client, length);
    struct json_object *value = NULL;
    enum dpdk_fault fault = DPDK_FINE;
    if (json_object_object_get_ex(whole, command, &value) && !value)
        fault = FAULT(client, DPDK_DECLINED, "the application has no answer to %s", command);
    else if (!json_object_is_type(value, type))
        fault = FAULT(client, DPDK_MALFORMED, "the reply to %s is malformed", command);
    else
        reply->value = json_object_get(value);
    /* The answer to another question: ours may follow, and be taken for another port's. */
    if (fault == DPDK_MALFORMED && whole && !value)
        dpdk_client_close(client);
    if (!fault && type == json_type_object)
        judge_entries(client, length, reply);
    json_object_put(whole);
    return fault;
}

static enum dpdk_fault ask(struct dpdk_client *client, const char *command, int32_t port,
                           const char *options, enum json_type type, struct dpdk_reply *reply)
{
    *reply = (struct dpdk_reply){.window.begun = clock_monotonic()};
    if (!dpdk_client_is_ready(client))
        return client->is_owed ? DPDK_HUNG : DPDK_ABSENT; /* `why` still says how */
    struct short_text request = port == STAT_NONE ? format_short("%s", command)
                                                  : format_short("%s,%d%s", command, port, options);
    if (send(client->descriptor, request.text, strlen(request.text), MSG_NOSIGNAL) < 0)
        return hung_up(client);
    size_t length = 0;
    enum dpdk_fault fault = receive(client, &length);
    reply->window.ended = clock_monotonic();
    if (!fault)
        fault = take_reply(client, command, length, type, reply);
    return fault;
}

enum dpdk_fault dpdk_client_ask(struct dpdk_client *client, const char *command, int32_t port,
                                enum json_type type, struct dpdk_reply *reply)
{
    return ask(client, command, port, "", type, reply);
}

/* Vendors put other words before the year and the month. */
static bool is_at_least(const struct dpdk_client *client, unsigned long year, unsigned long month)
{
    const char *version = client->process.version;
    char *end;
    unsigned long its_year = strtoul(version + strcspn(version, "0123456789"), &end, 10);
    return *end == '.' &&
           (its_year > year || (its_year == year && strtoul(end + 1, NULL, 10) >= month));
}

enum dpdk_fault dpdk_client_ask_nonzero(struct dpdk_client *client, int32_t port,
                                        struct dpdk_reply *reply)
{
    *reply = (struct dpdk_reply){0};
    /* An older one would write a notice to the application's log at each request. */
    if (!is_at_least(client, 23, 3))
        return DPDK_DECLINED;
    return ask(client, "/ethdev/xstats", port, ",hide_zero=true", json_type_object, reply);
}
