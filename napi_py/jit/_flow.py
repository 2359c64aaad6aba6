"""What flows where in a lowered function. A set of registers is a mask, with a bit for each."""

from __future__ import annotations

from ._ir import UNBOUND, Body, Constant, Instruction, Op, Register

_PLACE = ("height", "handler", "frames", "is_exceptional")


def _bit(body: Body, register: Register | None) -> int:
    return 0 if register is None else 1 << body.index(register)


def _unbinds(instruction: Instruction) -> bool:
    if instruction.op != Op.MOVE:
        return False
    source = instruction.operands[0]
    return isinstance(source, Constant) and source.value is UNBOUND


def drop_needless_checks(body: Body, parameter_count: int) -> Body:
    """Removes what is never reached, and the check of each variable that is sure to be bound."""
    bound = {0: (1 << parameter_count) - 1}
    pending = [0]
    while pending:
        position = pending.pop()
        instruction, before = body.instructions[position], bound[position]
        after = before | _bit(body, instruction.target)
        if instruction.op == Op.BOUND and isinstance(instruction.operands[0], Register):
            after |= _bit(body, instruction.operands[0])
        elif _unbinds(instruction):
            after &= ~_bit(body, instruction.target)
        edges = [(following, after) for following in body.successors(position)]
        if instruction.handler is not None:
            edges.append((instruction.handler.position, before))
        for following, mask in edges:
            if (joined := bound.get(following, mask) & mask) != bound.get(following):
                bound[following] = joined
                pending.append(following)

    kept: list[Instruction] = []
    moved = []
    for position, instruction in enumerate(body.instructions):
        moved.append(len(kept))
        checked = instruction.operands[0] if instruction.op == Op.BOUND else None
        if position in bound and not (
            isinstance(checked, Register) and bound[position] & _bit(body, checked)
        ):
            kept.append(instruction)
    return _rearranged(body, kept, moved)


def _rearranged(body: Body, kept: list[Instruction], moved: list[int]) -> Body:
    for label in {label for each in kept for label in (*each.labels, each.handler) if label}:
        label.position = moved[label.position]
    return Body(kept, body.variables)


def clear_stale_temporaries(body: Body) -> Body:
    """The collector traces all below an instruction's height, even what one path has skipped."""
    stale: dict[int, set[int]] = {}
    for position, each in enumerate(body.instructions):
        written = each.target.number if each.target and each.target.is_temporary else None
        for following in body.successors(position):
            if numbers := set(range(each.height, body.instructions[following].height)) - {written}:
                stale.setdefault(following, set()).update(numbers)
    if not stale:
        return body
    live = live_registers(body)
    kept: list[Instruction] = []
    moved = []
    for position, each in enumerate(body.instructions):
        moved.append(len(kept))
        place = {name: getattr(each, name) for name in _PLACE}
        for number in sorted(stale.get(position, ())):
            target = Register(number, is_temporary=True)
            if not live[position] & _bit(body, target):
                kept.append(Instruction(Op.MOVE, Constant(None), target=target, **place))
        kept.append(each)
    return _rearranged(body, kept, moved)


def live_registers(body: Body) -> list[int]:
    """For each instruction, the registers that it or what follows may read before writing them."""
    instructions = body.instructions
    reads = [
        sum({_bit(body, operand) for operand in each.operands if isinstance(operand, Register)})
        for each in instructions
    ]
    successors = [body.successors(position) for position in range(len(instructions))]
    live, changed = list(reads), True
    while changed:
        changed = False
        for position in reversed(range(len(instructions))):
            instruction, after = instructions[position], 0
            for following in successors[position]:
                after |= live[following]
            mask = reads[position] | after & ~_bit(body, instruction.target)
            if instruction.handler is not None:
                mask |= live[instruction.handler.position]
            changed |= mask != live[position]
            live[position] = mask
    return live
