/** Channels, which pass values between threads by reference. */
#ifndef ARK_TYPED_CHANNEL_HPP
#define ARK_TYPED_CHANNEL_HPP

#include "wait.hpp"

namespace ark {

template <typename T> class Sender;

/** A reference to a channel. A loop over it receives until it is closed and empty. */
template <typename T> class Channel : public detail::Reference<Channel<T>> {
    struct Walk {
        void next(std::optional<T> &item) {
            item.reset();
            item = channel.recv();
        }
        Channel channel;
    };

public:
    using iterator = detail::Iterator<T, Walk>;

    /** A capacity of 0 is no bound. */
    static Result<Channel> make(std::nothrow_t, size_t capacity = 0) {
        static_assert(detail::is_storable<T>, "ark: an item cannot have this type");
        ark_channel_options options{capacity, 0};
        return Channel::create(ark_channel_create, &options);
    }
    static Channel make(size_t capacity = 0) { return make(std::nothrow, capacity).value(); }

    /** Waits for room. If the channel is closed, it fails with `ark_cause_closed`. */
    template <typename V>
    Result<void> send(std::nothrow_t, const V &value, Timeout timeout = forever,
                      ark_priority priority = ark_priority_medium) const {
        detail::Scope scope;
        napi_value self = ARK_TRY(this->handle(scope.env));
        napi_value item = ARK_TRY(detail::handle_as<T>(scope.env, value, an_item));
        auto step = [&](napi_env env, int64_t ns) {
            return ark_channel_send(env, self, item, priority, ns);
        };
        return detail::check(scope.env,
                             detail::wait(this->ark_root_, ark_awaited_room, timeout, step));
    }
    template <typename V>
    void send(const V &value, Timeout timeout = forever,
              ark_priority priority = ark_priority_medium) const {
        send(std::nothrow, value, timeout, priority).value();
    }

    /** Waits for an item. It gives none once the channel is closed and empty. */
    Result<std::optional<T>> recv(std::nothrow_t, Timeout timeout = forever) const {
        detail::Scope scope;
        napi_value self = ARK_TRY(this->handle(scope.env)), item = nullptr;
        auto step = [&](napi_env env, int64_t ns) {
            return ark_channel_recv(env, self, ns, &item);
        };
        napi_status status = detail::wait(this->ark_root_, ark_awaited_item, timeout, step);
        if (status == napi_closing) return std::optional<T>();
        ARK_TRY(detail::check(scope.env, status));
        T received = ARK_TRY(detail::take<T>(scope.env, item, an_item));
        return std::optional<T>(std::in_place, std::move(received));
    }
    std::optional<T> recv(Timeout timeout = forever) const {
        return recv(std::nothrow, timeout).value();
    }

    /** Refuses further items, and wakes all who wait. It may be repeated. */
    Result<void> close(std::nothrow_t) const { return this->call(ark_channel_close); }
    void close() const { close(std::nothrow).value(); }
    Result<ark_channel_info> info(std::nothrow_t) const {
        ark_channel_info result{};
        ARK_TRY(this->call(ark_channel_get_info, &result));
        return result;
    }
    ark_channel_info info() const { return info(std::nothrow).value(); }

    /** Call it once, and give each producer a copy. */
    [[nodiscard]] Sender<T> sender() const { return Sender<T>(*this); }

    iterator begin() const { return iterator(Walk{*this}); }
    iterator end() const { return {}; }

private:
    static const char *an_item() { return "An item of the channel"; }
};

/** Sends into a channel, and closes it when the last copy has gone, however its thread ends. */
template <typename T> class Sender {
public:
    Sender() = default;
    explicit Sender(Channel<T> channel) : closer_(std::make_shared<Closer>(std::move(channel))) {}

    /** As `Channel::send`, in both forms. */
    template <typename... Args> auto send(const Args &...args) const {
        return closer_ != nullptr ? closer_->channel.send(args...) : Channel<T>().send(args...);
    }
    /** Lets go of the channel now. */
    void reset() noexcept { closer_.reset(); }

private:
    struct Closer {
        explicit Closer(Channel<T> its_channel) : channel(std::move(its_channel)) {}
        // NOLINTNEXTLINE(bugprone-exception-escape): only a Result that is misused throws
        ~Closer() {
            if (channel) detail::report(channel.close(std::nothrow));
        }
        Channel<T> channel;
    };
    std::shared_ptr<Closer> closer_;
};

namespace detail {

template <typename T> struct Type<Channel<T>> : ReferenceType<Channel<T>, ark_kind_channel, T> {
    static constexpr const char *brand = "Channel";
};

} // namespace detail
} // namespace ark

#endif
