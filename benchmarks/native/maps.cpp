// Prints "case<TAB>our ns<TAB>std::unordered_map's ns" for maps used from C.
// The arguments are the size of the large map, and a seed.
#include <napi/native_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

constexpr size_t kBatch = 10000;
constexpr size_t kRounds = 40;

void Must(napi_status status) {
    if (status != napi_ok) std::abort();
}

// Each round takes the next batch of keys, so it finds the cache as cold as the map is big.
template <typename Work> double BestNs(const std::vector<std::string> &keys, Work work) {
    double best = 1e18;
    for (size_t round = 0; round < kRounds; round++) {
        auto start = std::chrono::steady_clock::now();
        for (size_t i = 0, at = round * kBatch % keys.size(); i < kBatch; i++) work(keys[at + i]);
        std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
        best = std::min(best, spent.count() / kBatch);
    }
    return best;
}

void Compare(napi_env env, size_t size, size_t seed) {
    std::unordered_map<std::string, long> peer;
    std::vector<std::string> keys;
    napi_value map, number;
    Must(napi_create_sendable_map(env, &map));
    Must(napi_create_int32(env, 7, &number));
    for (size_t i = 0; i < std::max(size, kBatch); i++) {
        keys.push_back("user:" + std::to_string(i % size * 7919));
        peer[keys.back()] = 7;
        Must(napi_map_set_named_property(env, map, keys.back().c_str(), number));
    }
    std::shuffle(keys.begin(), keys.end(), std::mt19937(seed));
    volatile long sink = 0;
    napi_value found;
    double ours = BestNs(keys, [&](const std::string &key) {
        Must(napi_map_get_named_property(env, map, key.c_str(), &found));
    });
    std::printf("get %zu\t%f\t%f\n", size, ours,
                BestNs(keys, [&](const std::string &key) { sink = peer.at(key); }));
    ours = BestNs(keys, [&](const std::string &key) {
        Must(napi_map_set_named_property(env, map, key.c_str(), number));
    });
    std::printf("set %zu\t%f\t%f\n", size, ours,
                BestNs(keys, [&](const std::string &key) { peer[key] = sink; }));
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    napi_env env;
    Must(napi_create_ark_runtime(&env));
    for (size_t size : {10UL, std::stoul(argv[1])}) Compare(env, size, std::stoul(argv[2]));
    Must(napi_destroy_ark_runtime(&env));
}
