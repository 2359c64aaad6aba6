"""Random programs, run on each sequence and on a list that stands for it."""

import operator

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from napi_py import BitVector, Int16Array, SendableArray

indices = st.integers(-150, 150) | st.integers(-4, 4) | st.sampled_from([-(2**62), 2**62])
bounds = st.none() | indices
slices = st.builds(slice, bounds, bounds, st.sampled_from([None, None, 1, -1, 2, -3, 2**70]))


def outcome(action, target):
    try:
        result = action(target)
    except (IndexError, ValueError):
        return "refused"
    return list(result) if isinstance(result, SendableArray | BitVector | Int16Array) else result


def fixed_length_machine(make, items):
    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.model = [i % 2 for i in range(70)]
            self.real = make(self.model)

        def both(self, action):
            assert outcome(action, self.real) == outcome(action, self.model)

        @rule(key=indices | slices)
        def read(self, key):
            self.both(lambda target: target[key])

        @rule(index=indices, item=items)
        def write(self, index, item):
            self.both(lambda target: operator.setitem(target, index, item))

        @rule(key=slices, data=st.data())
        def overwrite(self, key, data):
            size = len(self.model[key])
            pattern = data.draw(st.lists(items, min_size=1, max_size=5))
            self.both(lambda target: operator.setitem(target, key, (pattern * size)[:size]))

        @rule(item=items, start=indices, stop=indices)
        def search(self, item, start, stop):
            self.both(lambda target: (item in target, target.count(item)))
            self.both(lambda target: target.index(item, start, stop))

        @rule()
        def reverse(self):
            self.both(lambda target: target.reverse())

        @invariant()
        def agree(self):
            assert repr(list(self.real)) == repr(self.model)
            assert list(reversed(self.real)) == self.model[::-1]
            assert self.real == self.model

    return Machine


def growable_machine(make, items):
    runs = st.builds(operator.mul, st.lists(items, max_size=3), st.sampled_from([1, 1, 30]))

    class Machine(fixed_length_machine(make, items)):
        @rule(index=indices, item=items)
        def add(self, index, item):
            self.both(lambda target: (target.insert(index, item), target.append(item)))

        @rule(run=runs)
        def extend(self, run):
            self.both(lambda target: target.extend(iter(run)))

        @rule(key=slices, run=runs | st.none())
        def assign(self, key, run):
            if len(self.model) < 500:
                self.both(
                    lambda target: operator.setitem(target, key, target if run is None else run)
                )

        @rule(key=indices | slices)
        def delete(self, key):
            self.both(lambda target: operator.delitem(target, key))

        @rule(index=indices, item=items)
        def take(self, index, item):
            self.both(lambda target: target.pop(index))
            self.both(lambda target: target.remove(item))

    return Machine


values = st.sampled_from([0, 1, 1.0, True, None, "a", "é", 2**52, 2**70, (1, "x"), -0.0])


class ArrayMachine(growable_machine(SendableArray, values)):
    @rule(reverse=st.booleans())
    def sort(self, reverse):
        self.both(lambda target: target.sort(key=lambda item: len(str(item)), reverse=reverse))

    @rule(times=st.integers(-1, 2))
    def repeat(self, times):
        self.both(lambda target: target * times + target)
        if len(self.model) < 200:
            self.both(lambda target: operator.imul(target, times))

    @rule(start=st.integers(0, 80), count=st.integers(0, 70), added=st.lists(values, max_size=9))
    def splice(self, start, count, added):
        assert self.real.splice(start, count, *added) == self.model[start : start + count]
        self.model[start : start + count] = added

    @rule(added=st.lists(values, max_size=9))
    def unshift(self, added):
        self.model[:0] = added
        assert self.real.unshift(*added) == len(self.model)


class BitMachine(growable_machine(BitVector, st.integers(0, 1))):
    @rule(key=slices, bit=st.booleans())
    def change_range(self, key, bit):
        start, stop, _ = slice(key.start, key.stop).indices(len(self.model))
        if start >= stop:
            return
        part = self.model[start:stop]
        last = max((i for i in range(start, stop) if self.model[i] == bit), default=-1)
        assert self.real.getLastIndexOf(bit, start, stop) == last
        assert self.real.getBitCountByRange(bit, start, stop) == part.count(bit)
        if bit:
            self.real.flipBitsByRange(start, stop)
        else:
            self.real.setBitsByRange(bit, start, stop)
        self.model[start:stop] = [1 - old if bit else 0 for old in part]

    @rule(length=st.integers(0, 200))
    def resize(self, length):
        self.real.resize(length)
        self.model = (self.model + [0] * length)[:length]
        assert BitVector.from_bytes(self.real.to_bytes(), length) == self.real


class TypedMachine(fixed_length_machine(Int16Array, st.integers(-3, 3))):
    @rule(key=st.sampled_from([None, abs]), reverse=st.booleans())
    def sort(self, key, reverse):
        self.both(lambda target: target.sort(key=key, reverse=reverse))


@pytest.mark.parametrize("machine", [ArrayMachine, BitMachine, TypedMachine])
def test_a_sequence_behaves_as_a_list(machine, scale):
    quick = settings(max_examples=scale(40, 2))
    run_state_machine_as_test(machine, settings=quick)
