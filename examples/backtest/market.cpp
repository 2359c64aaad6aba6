// A backtester. C++ owns the market and the account, and a strategy in Python trades.
// docs/cpp_tutorial.rst builds it step by step.
// [classes]
#include <ark/python.hpp>

#include <cinttypes>
#include <fstream>
#include <future>

namespace market {

struct Tick : ark::Class<Tick> {
    ARK_FIELD(time_ns, int64_t);
    ARK_FIELD(symbol, std::string);
    ARK_FIELD(price, double);
};

struct Fill : ark::Class<Fill> {
    ARK_FIELD(tick, ark::Ref<Tick>);
    ARK_FIELD(quantity, int32_t);
};
// [end]

// [limits]
struct Limits : ark::Class<Limits> {
    ARK_PYTHON_CLASS("strategy:Limits");
    ARK_FIELD(max_position, int64_t);
};
// [end]

// [account]
using Positions = ark::Map<std::string, int64_t>;
using Fills = ark::Array<ark::Ref<Fill>>;

struct Account : ark::Class<Account> {
    ARK_FIELD(limits, ark::Ref<Limits>);
    ARK_FIELD(positions, Positions);
    ARK_FIELD(fills, Fills);
    ARK_FIELD(lock, ark::Lock);
    ARK_FIELD_DEFAULT(cash, 10000.0, double);

    int64_t position(const std::string &symbol) const {
        return positions->find(symbol).value_or(0);
    }
    ARK_METHOD(position, "symbol");

    ark::Ref<Fill> trade(Tick &tick, int32_t quantity) {
        ark::Guard guard = lock->acquire();
        int64_t after = position(tick.symbol) + quantity;
        if (std::abs(after) > limits->max_position)
            throw std::invalid_argument("the position would be " + std::to_string(after));
        ark::Ref<Fill> fill = ark::make<Fill>(tick, quantity);
        positions->set(tick.symbol, after);
        fills->push_back(fill);
        cash -= quantity * tick.price;
        return fill;
    }
    ARK_METHOD(trade, "tick", "quantity", ark::doc("Buys, or sells if the quantity is negative."));
};

} // namespace market

ARK_PYTHON_MODULE(market, m) { m.add<market::Tick>().add<market::Fill>().add<market::Account>(); }
// [end]

using namespace market;

// [feed]
void feed(const std::string &path, ark::Sender<ark::Ref<Tick>> ticks) {
    std::ifstream file(path);
    std::string line;
    if (!std::getline(file, line)) throw std::runtime_error("cannot read " + path);
    while (std::getline(file, line)) {
        if (line.empty() || line == "\r") continue;
        int64_t time_ns;
        char symbol[16];
        double price;
        if (std::sscanf(line.c_str(), "%" SCNd64 ",%15[^,],%lf", &time_ns, symbol, &price) != 3)
            throw std::runtime_error(path + " has a bad line: " + line);
        ticks.send(ark::make<Tick>(time_ns, symbol, price));
    }
}
// [end]

// [report]
void report(const Account &account) {
    for (const auto &fill : account.fills.get()) {
        ark::Ref<Tick> tick = fill->tick;
        std::printf("%" PRId64 " %+d %s at %.2f\n", tick->time_ns.get(), fill->quantity.get(),
                    tick->symbol.get().c_str(), tick->price.get());
    }
    for (const auto &[symbol, shares] : account.positions.get())
        std::printf("%s: %" PRId64 " shares\n", symbol.c_str(), shares);
    std::printf("cash: %.2f\n", account.cash.get());
}
// [end]

// [main]
int main(int argc, char **argv) try {
    ark::Python python = ark::Python::start();
    python.bind<Limits>();
    auto account = ark::make<Account>(python.call<ark::Ref<Limits>>("strategy:Limits"),
                                      Positions::make(), Fills::make(), ark::Lock::make());

    auto ticks = ark::Channel<ark::Ref<Tick>>::make();
    auto reader =
        std::async(std::launch::async, feed, argc > 1 ? argv[1] : "ticks.csv", ticks.sender());
    for (const auto &tick : ticks) {
        ark::Result<void> outcome = python.call(std::nothrow, "strategy:on_tick", account, tick);
        if (!outcome) std::printf("refused: %s\n", outcome.error().what());
    }
    reader.get();
    report(*account);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
// [end]
