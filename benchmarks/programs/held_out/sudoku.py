"""Sudoku by backtracking: bit masks in typed arrays, and recursion that undoes its moves."""

import random

from napi_py import Int32Array, TaskPool

SIZE = 280
BLANKS = 54


def toggle(used: Int32Array, cell: int, bit: int) -> None:
    row, column = divmod(cell, 9)
    used[row] ^= bit
    used[9 + column] ^= bit
    used[18 + row // 3 * 3 + column // 3] ^= bit


def count_bits(mask: int) -> int:
    count = 0
    while mask:
        mask &= mask - 1
        count += 1
    return count


def solve(grid: Int32Array, used: Int32Array) -> bool:
    best, options, fewest = -1, 0, 10
    for cell in range(81):
        if grid[cell] == 0:
            row, column = cell // 9, cell % 9
            free = ~(used[row] | used[9 + column] | used[18 + row // 3 * 3 + column // 3]) & 0x3FE
            count = count_bits(free)
            if count < fewest:
                best, options, fewest = cell, free, count
                if count <= 1:
                    break
    if best < 0:
        return True
    for digit in range(1, 10):
        if options >> digit & 1:
            grid[best] = digit
            toggle(used, best, 1 << digit)
            if solve(grid, used):
                return True
            toggle(used, best, 1 << digit)
    grid[best] = 0
    return False


def top_left(grid: Int32Array, used: Int32Array) -> int:
    for cell, digit in enumerate(grid):
        if digit:
            toggle(used, cell, 1 << digit)
    return 100 * grid[0] + 10 * grid[1] + grid[2] if solve(grid, used) else 0


def prepare(size: int, seed: int) -> tuple[list[Int32Array], list[Int32Array]]:
    chance = random.Random(seed)
    grids = []
    for _ in range(size):
        digits = chance.sample(range(1, 10), 9)
        cells = [digits[(3 * (at // 9) + at // 27 + at) % 9] for at in range(81)]
        for blank in chance.sample(range(81), BLANKS):
            cells[blank] = 0
        grids.append(Int32Array(cells))
    return grids, [Int32Array([0] * 27) for _ in grids]


def run(state: tuple[list[Int32Array], list[Int32Array]], pool: TaskPool) -> int:
    return sum(pool.map(top_left, *state))
