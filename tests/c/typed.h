/* What the tests of the typed C++ layer share. */
#pragma once

#include "check.h"

#include <ark/deep.h>
#include <ark/typed.hpp>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

namespace sim {

struct Entity : ark::Class<Entity> {
    ARK_FIELD(id, int64_t);
    ARK_FIELD_DEFAULT(x, 0, double);
    ARK_FIELD_DEFAULT(name, "nameless", std::string);
    ARK_FIELD_DEFAULT(level, 1, uint8_t);
    ARK_FIELD_DEFAULT(next, std::nullopt, std::optional<ark::Ref<Entity>>);

    ark::Result<double> step(double dt) {
        double moved = ARK_TRY(x.get(std::nothrow)) + dt;
        ARK_TRY(x.set(std::nothrow, moved));
        return moved;
    }
    ARK_METHOD(step, ark::arg("dt") = 0.5);
};

} // namespace sim

template <typename T> napi_value handle_of(napi_env env, const T &value) {
    return ark::Value::of(value).to_handle(env);
}

template <typename T>
void check_failure(const ark::Result<T> &result, ark_cause cause, const char *message, int line) {
    if (result.ok()) check_failed("this test", line, "it succeeded");
    check_text(result.error().what(), message, "this test", line);
    if (result.error().cause() != cause) check_failed("this test", line, "its cause");
}
#define REFUSED(result, cause, message) check_failure(result, cause, message, __LINE__)

/* Whether `body` aborts a child process, which says `words` as it goes. */
template <typename F> bool aborts_saying(const char *words, F body) {
    int ends[2], status = 0;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        body();
        _exit(0);
    }
    char said[512] = "";
    close(ends[1]);
    CHECK(waitpid(child, &status, 0) == child && read(ends[0], said, sizeof said - 1) >= 0);
    close(ends[0]);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(said, words) != nullptr;
}
