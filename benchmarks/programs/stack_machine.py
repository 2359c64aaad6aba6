"""An interpreter that counts Collatz steps: `match` on classes and strings, and a local stack."""

from napi_py import Sendable, SendableArray, SendableMap, TaskPool, field

SIZE = 300


class Instruction(Sendable):
    pass


class Push(Instruction):
    number: int


class Load(Instruction):
    name: str


class Store(Instruction):
    name: str


class Apply(Instruction):
    symbol: str


class Jump(Instruction):
    target: int
    only_if_zero: bool = False


def calculate(symbol: str, left: int, right: int) -> int:
    match symbol:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "/" | "//":
            return left // right
        case "%":
            return left % right
        case _:
            raise ValueError(f"unknown operator {symbol!r}")


class Machine(Sendable):
    code: SendableArray[Instruction]
    variables: SendableMap[str, int] = field(default_factory=SendableMap)

    def execute(self, n: int) -> int:
        self.variables["n"] = n
        stack = [0]
        counter = 0
        while counter < len(self.code):
            instruction = self.code[counter]
            counter += 1
            match instruction:
                case Push(number):
                    stack.append(number)
                case Apply(symbol):
                    right = stack.pop()
                    stack[-1] = calculate(symbol, stack[-1], right)
                case Load(name):
                    stack.append(self.variables[name])
                case Store(name):
                    self.variables[name] = stack.pop()
                case Jump(target, only_if_zero=False):
                    counter = target
                case Jump(target) if stack.pop() == 0:
                    counter = target
        return stack.pop()


def prepare(size: int, seed: int) -> tuple[Machine, range]:
    code: list[Instruction] = [Load("n"), Push(1), Apply("-"), Jump(22, True)]
    code += [Push(1), Apply("+"), Load("n"), Push(2), Apply("%"), Jump(17, True)]
    code += [Load("n"), Push(3), Apply("*"), Push(1), Apply("+"), Store("n"), Jump(0)]
    code += [Load("n"), Push(2), Apply("/"), Store("n"), Jump(0)]
    return Machine(SendableArray(code)), range(100_000 + seed, 100_000 + seed + size)


def run(state: tuple[Machine, range], pool: TaskPool) -> int:
    machine, starts = state
    return sum(machine.execute(n) for n in starts)
