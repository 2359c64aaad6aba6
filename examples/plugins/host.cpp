// A C++ host whose worker threads have Python plug-ins price its Sendable orders.
//
//     c++ -std=c++17 host.cpp -o host -pthread $(napi-py config --cflags --libs --embed)
//     PYTHONPATH=. ./host pricing:discount pricing:check
#include <ark/python.hpp>

#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace shop {

// The one schema. Every thread gets this class, and Python finds it as "shop.Order".
struct Order : ark::Class<Order> {
    ARK_FIELD(quantity, int);
    ARK_FIELD(price, double);

    double total() const { return quantity * price; }
    ARK_METHOD(total);
};

} // namespace shop

namespace {

constexpr size_t WORKERS = 3, ORDERS = 9;

// The thread holds the GIL only inside the two kinds of call.
std::string price(const ark::Python &python, const std::vector<const char *> &plugins,
                  shop::Order &order) {
    try {
        for (const char *plugin : plugins) python.call(plugin, order);
        return python.call_method<std::string>(order, "summary");
    } catch (const ark::Error &error) {
        return error.stack().empty() ? error.what() : error.stack();
    }
}

} // namespace

int main(int argc, char **argv) try {
    const std::vector<const char *> plugins(argv + 1, argv + argc);
    std::vector<ark::Ref<shop::Order>> orders(ORDERS);
    for (size_t i = 0; i < ORDERS; i++) orders[i] = ark::make<shop::Order>(5 * i, 2.5);

    ark::Python python = ark::Python::start();
    std::vector<std::string> reports(ORDERS);
    std::vector<std::thread> workers;
    for (size_t first = 0; first < WORKERS; first++)
        workers.emplace_back([&, first] {
            for (size_t i = first; i < ORDERS; i += WORKERS)
                reports[i] = price(python, plugins, *orders[i]);
        });
    for (std::thread &worker : workers) worker.join();
    python.stop();

    // The orders outlive Python, with the prices that it set.
    double revenue = 0;
    for (size_t i = 0; i < ORDERS; i++) {
        std::printf("Order %zu: %s\n", i, reports[i].c_str());
        revenue += orders[i]->total();
    }
    std::printf("Revenue: %.2f\n", revenue);
} catch (const ark::Error &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
