/** Timeouts. A thread that holds a GIL lets go of it for any wait of a channel or a lock. */
#ifndef ARK_TYPED_WAIT_HPP
#define ARK_TYPED_WAIT_HPP

#include <chrono>

#include "../sync.h"
#include "reference.hpp"

namespace ark {

/** How long to wait. When it has passed, the call fails with `ark_cause_timeout`. */
using Timeout = std::chrono::nanoseconds;
inline constexpr Timeout forever = Timeout::max();

namespace detail {

/** `step` takes the thread's env and a timeout. */
template <typename F>
napi_status wait(ark_root awaitable, ark_awaited awaited, Timeout timeout, F step) {
    constexpr std::chrono::hours years(24 * 365 * 30);
    int64_t ns = timeout > years ? int64_t{ark_forever} : timeout.count() < 0 ? 0 : timeout.count();
    auto run = [](napi_env in, void *data, int64_t part) {
        return (*static_cast<F *>(data))(in, part);
    };
    Lease lease; // signal handlers and other greenlets may run
    return ark_wait_without_gil(lease.env, awaitable, awaited, run, &step, ns);
}

} // namespace detail
} // namespace ark

#endif
