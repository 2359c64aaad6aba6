import time

from napi_py import Sendable, SendableArray, TaskPool


class Account(Sendable):
    balance: float = 100.0


def pay_interest(accounts: SendableArray[Account]) -> None:
    for _day in range(365):
        for account in accounts:
            account.balance += account.balance * 0.05 / 365


if __name__ == "__main__":
    branches = [SendableArray(Account() for _ in range(1000)) for _ in range(4)]
    with TaskPool() as pool:
        for year in range(1, 51):
            start = time.perf_counter()
            list(pool.map(pay_interest, branches))  # the workers get these very objects
            if year in (1, 50):  # in between, pay_interest becomes native code
                print(f"Year {year} took {1000 * (time.perf_counter() - start):.0f} ms.")
    print(f"Each account has {branches[0][0].balance:.2f}.")
