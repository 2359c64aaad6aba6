"""The functions that the tests of the compiler's promises put in each tier."""

import heapq
import math
import time

from napi_py import Sendable, SendableArray

RATE = 2
table = None


class Cell(Sendable):
    count: int = 0
    stop: bool = False
    is_running: bool = False

    def weight(self):
        return 1

    @property
    def ratio(self):
        return 10 // self.count


class Link(Sendable):
    number: int
    rest: "Link | None" = None


def divide(a, b):
    return a // b


def divide_each(numbers):
    total = 0
    for number in numbers:
        total += divide(100, number)
    return total


def in_comprehension(numbers):
    return [divide(100, number) for number in numbers]


def in_generator(numbers):
    return sum(divide(100, number) for number in numbers)


def in_key(numbers):
    return sorted(numbers, key=lambda number: divide(100, number))


def in_property(numbers):
    return [Cell(number).ratio for number in numbers]


def chained(numbers):
    try:
        return divide_each(numbers)
    except ZeroDivisionError as error:
        raise ValueError("no share") from error


def in_handler(numbers):
    try:
        return divide_each(numbers)
    except ZeroDivisionError:
        return numbers[99]


def raised_again(numbers):
    cell = Cell()
    try:
        return divide_each(numbers)
    except ZeroDivisionError:
        cell.count = 1
        raise
    finally:
        cell.stop = True


def asserted(numbers):
    assert numbers[-1], f"the last of {len(numbers)}"


def mistyped(numbers):
    Cell().count = numbers[-1] or "none"


def unbound(numbers):
    if numbers[-1]:
        found = 1
    return found


def power(base: int, exponent: int) -> int:
    result = 1
    for _ in range(exponent):
        result *= base
    return result


def floats(a: float, b: float):
    total = sum(x for x in (a, 1e16, b, -1e16))
    return a * b + a, total, a**2, abs(a) ** b, round(a), round(a, 2), min(a, b), a // b, a % b


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


def spin(cell):
    turns = 0
    while not cell.stop:
        cell.is_running = True
        turns += 1
    return turns


def priced(cell, n):
    total = 0
    for _ in range(n):
        total += RATE * cell.weight() + divide(4, 2) + abs(-1) + math.floor(0.5)
    return total


def until_changed(cell):
    while RATE == 2 and cell.weight() == 1 and not cell.stop:
        cell.is_running = True
    return cell.stop


def scaled(n, factor=2, *, offset=1):
    """Its documentation."""
    return n * factor + offset


def count_up(cell, array, n):
    for _ in range(n):
        cell.count += 1
        array[0] += 1


def tally(cell, counts, index):
    cell.is_running = True
    while True:
        counts[index] = (counts[index] + 1) % 1_000_000_007
        if cell.stop:
            return


def churn(cell, length):
    head, words = None, {}
    for number in range(length):
        head, words[f"n{number}"] = Link(number, head), [number]
    cell.is_running = True
    while not cell.stop:
        Link(0, head)
    total = 0
    while head is not None:
        total += head.number + words[f"n{head.number}"][0]
        head = head.rest
    return total


def call_each(function, n):
    results = []
    for number in range(n):
        link = Link(number)
        results.append(function(number) + link.number)
    return results


def heap_calls(heap, which):
    if which == 0:
        return heapq.heappush(heap, 2)
    if which == 1:
        return heapq.heappop(heap)
    if which == 2:
        return heapq.heapreplace(heap, 2)
    return heapq.heappushpop(heap, 2) if which == 3 else heapq.heapify(heap)


def on_heap(is_shared, which):
    return heap_calls(SendableArray([1, 3]) if is_shared else [1, 3], which)


def table_total():
    total = 0
    for link in table:
        total += link.number
    return total


def timed(n):
    total = 0
    for number in range(n):
        total += number * number
    return total, time.get_clock_info("monotonic").monotonic


def numbers_below(n):
    yield from range(n)


def sum_until_detached(numbers, last):
    total = 0.0
    for at in range(4):
        total += numbers[at]
        if at == last:
            numbers.buffer.detach()
    return total


def sum_by_remainder(count):
    counts = {}
    for number in range(2 * count):
        counts.setdefault(number % count, 0)
        counts[number % count] += number
    return sum(counts.values()), counts[count - 1]


def scaled_twice(n):
    return scaled(scaled(n))


def asserted_over_lines(numbers):
    assert (
        numbers[-1]
        or numbers[0] < 0
    )  # fmt: skip
