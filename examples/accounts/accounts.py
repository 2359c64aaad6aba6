from napi_py import Sendable, TaskPool


class Account(Sendable):
    owner: str
    balance: int = 0


def pay(account: Account) -> None:
    account.balance += 1


if __name__ == "__main__":
    account = Account("ada")
    with TaskPool() as pool:
        list(pool.map(pay, [account] * 1000))
    print(account)  # Account(owner='ada', balance=1000): no copy was made
