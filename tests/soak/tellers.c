/* The soak's C threads, which do the jobs that bank.py describes. */
#include <napi_py.h>

#include <ark/atomic.h>
#include <ark/continuation.h>

#include "waiting.h"

enum { TELLERS = 2, CLERK_BODIES = 3, STAFF = TELLERS + 2 };
enum { AMOUNT, PAYEE, RECEIPT, PAYMENT_PARTS };

static worker staff[STAFF];
static _Atomic unsigned next_seed;

static int64_t short_timeout(unsigned *dice) {
    static const int64_t choices[] = {0, MILLISECOND / 100, MILLISECOND};
    return choices[rand_r(dice) % 3];
}

static napi_value element(napi_env env, napi_value array, uint32_t index) {
    napi_value result;
    OK(napi_get_element(env, array, index, &result));
    return result;
}

static void add_atomically(napi_env env, napi_value object, const char *name, int64_t amount) {
    OK(ark_atomic_add(env, object, new_string(env, name), new_int(env, amount), NULL));
}

static void add_to_balance(napi_env env, napi_value account, int64_t amount) {
    int64_t balance = int_of(env, get_named(env, account, "balance"));
    OK(napi_set_named_property(env, account, "balance", new_int(env, balance + amount)));
}

static void move_under_locks(napi_env env, napi_value payer, napi_value payee, int64_t amount,
                             unsigned *dice) {
    napi_value first = get_named(env, payer, "lock"), second = get_named(env, payee, "lock");
    OK(ark_lock_acquire(env, first, ark_lock_exclusive, ark_forever));
    if (ark_lock_acquire(env, second, ark_lock_exclusive, short_timeout(dice)) == napi_ok) {
        add_to_balance(env, payer, -amount);
        add_to_balance(env, payee, amount);
        OK(ark_lock_release(env, second, ark_lock_exclusive));
    }
    OK(ark_lock_release(env, first, ark_lock_exclusive));
}

/* False once the channel is closed. */
static bool move_through_clerk(napi_env env, napi_value bank, napi_value payer, napi_value payee,
                               int64_t amount, unsigned *dice) {
    napi_value payment = made_by(env, napi_create_sendable_array),
               parts[PAYMENT_PARTS] = {new_int(env, amount), payee, new_channel(env, 0)};
    for (uint32_t i = 0; i < PAYMENT_PARTS; i++) OK(napi_set_element(env, payment, i, parts[i]));
    add_atomically(env, payer, "purse", -amount);
    napi_status status = ark_channel_send(env, get_named(env, bank, "payments"), payment,
                                          (ark_priority)(rand_r(dice) % 4), short_timeout(dice));
    if (status == napi_ok) {
        CHECK(recv_int(env, parts[RECEIPT]) == amount);
    } else {
        CHECK(status == napi_cancelled || status == napi_closing);
        add_atomically(env, payer, "purse", amount);
    }
    return status != napi_closing;
}

static void teller(napi_env env, napi_value bank) {
    napi_value books = get_named(env, bank, "books"), accounts = get_named(env, bank, "accounts");
    uint32_t count;
    OK(napi_get_array_length(env, accounts, &count));
    unsigned dice = next_seed++;
    for (bool open = true; open;) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        napi_value payer = element(env, accounts, (uint32_t)rand_r(&dice) % count),
                   payee = element(env, accounts, (uint32_t)rand_r(&dice) % count);
        int64_t amount = 1 + rand_r(&dice) % 99;
        OK(ark_lock_acquire(env, books, ark_lock_shared, ark_forever));
        if (!are_same(env, payer, payee)) move_under_locks(env, payer, payee, amount, &dice);
        add_atomically(env, payer, "purse", -amount);
        add_atomically(env, payee, "purse", amount);
        open = move_through_clerk(env, bank, payer, payee, amount, &dice);
        OK(ark_lock_release(env, books, ark_lock_shared));
        add_atomically(env, get_named(env, bank, "moves"), "by_c_tellers", 3);
        OK(napi_close_handle_scope(env, scope));
    }
}

/* With `awaits` it is in the body of an async function. False once the channel is closed. */
static bool serve_one(napi_env env, napi_value bank, bool awaits) {
    napi_value payments = get_named(env, bank, "payments"), payment;
    if ((awaits ? ark_await(env, payments, &payment)
                : ark_channel_recv(env, payments, ark_forever, &payment)) != napi_ok) {
        CHECK_THROWN(awaits ? "Error: The channel is closed" : "");
        return false;
    }
    napi_value payee = element(env, payment, PAYEE), lock = get_named(env, payee, "lock");
    int64_t amount = int_of(env, element(env, payment, AMOUNT));
    OK(awaits ? ark_await(env, lock, NULL)
              : ark_lock_acquire(env, lock, ark_lock_exclusive, ark_forever));
    add_to_balance(env, payee, amount);
    OK(napi_set_named_property(env, payee, "last_payment", payment));
    OK(ark_lock_release(env, lock, ark_lock_exclusive));
    send_int(env, element(env, payment, RECEIPT), amount);
    add_atomically(env, get_named(env, bank, "moves"), "by_c_clerks", 1);
    return true;
}

static void serve(napi_env env, napi_value bank, bool awaits) {
    for (bool open = true; open;) {
        napi_handle_scope scope;
        OK(napi_open_handle_scope(env, &scope));
        open = serve_one(env, bank, awaits);
        OK(napi_close_handle_scope(env, scope));
    }
}

static void blocking_clerk(napi_env env, napi_value bank) { serve(env, bank, false); }

static napi_value clerk_body(napi_env env, napi_callback_info info) {
    serve(env, first_argument(env, info, NULL), true);
    return NULL;
}

static void awaiting_clerks(napi_env env, napi_value bank) {
    napi_value clerk, promises[CLERK_BODIES];
    OK(ark_create_async_function(env, "clerk", NAPI_AUTO_LENGTH, clerk_body, NULL, &clerk));
    for (int i = 0; i < CLERK_BODIES; i++)
        OK(napi_call_function(env, bank, clerk, 1, &bank, &promises[i]));
    run_all(env);
    for (int i = 0; i < CLERK_BODIES; i++) outcome(env, promises[i], ark_promise_fulfilled);
}

/* With the GIL. */
NAPI_EXTERN void start_staff(PyObject *bank_proxy, unsigned seed) {
    napi_env env = napi_py_env();
    napi_value bank = napi_py_to_value(env, bank_proxy);
    next_seed = seed;
    for (int i = 0; i < TELLERS; i++) start(env, &staff[i], teller, bank);
    start(env, &staff[TELLERS], blocking_clerk, bank);
    start(env, &staff[TELLERS + 1], awaiting_clerks, bank);
    OK(ark_delete_local(env, bank));
}

NAPI_EXTERN void join_staff(void) {
    for (int i = 0; i < STAFF; i++) join(&staff[i]);
}
