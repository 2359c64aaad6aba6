"""Templates of expressions by the type that they should give, of statements, and of arguments.

In a template, `<int>` is an expression of that type, `<$int>` a variable that may be assigned, and
a name from `WORDS` is one of its choices, such as an operator. `<int:a>` may also use the
variable `a`, which is an int unless `LOOP_TYPES` says otherwise. `<block>` and `<loop>` are suites.
"""


def _lines(text: str) -> list[str]:
    """Templates are parted by ` ; ` or a new line."""
    return [part.strip() for line in text.strip().splitlines() for part in line.split(" ; ")]


_EDGES = [f"{sign}(2**{bits}{step})" for bits in (31, 49, 53, 63, 64, 127) for sign in "+-"
          for step in ("", " - 1", " + 1")]  # fmt: skip
_SMALL = ["0", "1", "1", "2", "2", "3", "5", "7", "(-1)", "(-2)", "10", "255"]
_FLOATS = ["0.5", "1.0", "2.5", "(-1.5)", "0.1", "3.0", "100.25"]
_ODD_FLOATS = ["0.0", "(-0.0)", "nan", "inf", "(-inf)", "1e308", "5e-324", "2.0**53", "2.0**63"]
_TEXTS = ["'a'", "'ab'", "'a b c'", "'12'", "'Hello, World'", "' x '", "'b,a'"]
_ODD_TEXTS = ["''", "'é'", "'ß日本'", "'\\U0001f600!'", "'\\ud800'", "'a\\0b'", "'-0.5'", "'\\n'"]

PARAMETERS = {"i": "int", "j": "int", "x": "float", "s": "str", "p": "node", "h": "shelf"}
PARAMETERS |= {"v": "any"}
#: Each with its type, and the first values that it may have.
LOCALS = {
    "k": ("int", ["0", "i", "j + 1"]),
    "n": ("int", ["1", "p.n"]),
    "y": ("float", ["0.0", "x"]),
    "t": ("str", ["''", "s"]),
    "ok": ("bool", ["False", "i < j"]),
    "q": ("node", ["p", "Node(i)", "Heavy(2)", "Fancy(1)"]),
    "xs": ("list", ["[]", "[i, j, 3]", "[4, 1, 3, 1]"]),
    "ys": ("list", ["[j, 2]", "[0] * 4"]),
    "tp": ("tuple", ["(i, j)", "(1, 2)"]),
    "d": ("dict", ["{}", "{0: i, 1: j, 2: 5}", "defaultdict(int)", "Counter()"]),
    "st": ("set", ["set()", "{i, 2}"]),
    "dq": ("deque", ["deque([i, 1, 2])", "deque(maxlen=2)"]),
    "heap": ("heap", ["[Fancy(1), Fancy(3), Fancy(2), Fancy(3)]", "[Fancy(j)]"]),
    "u": ("any", ["None", "v"]),
}
LOOP_TYPES = {"a": "int", "b": "int", "c": "str", "o": "node", "f": "float", "z": "any"}

WORDS = {
    "arith": ["+", "+", "-", "-", "//", "%", "&", "|", "^"],
    "real": ["+", "-", "*", "/", "+", "-", "*", "//", "%"],
    "order": ["<", "<=", ">", ">=", "==", "!="],
    "equal": ["==", "!="],
    "in": ["in", "not in"],
    "is": ["is", "is not"],
    "logic": ["and", "or"],
    "extreme": ["min", "max"],
    "small": _SMALL,
    "edge": [f"({edge})" for edge in _EDGES],
    "at": ["0", "0", "1", "-1", "-1", "2", "-2"],
    "mark": [str(mark) for mark in range(100)],
    "error": _lines("""
        Exception ; Exception ; ValueError ; OddError ; (TypeError, ArithmeticError) ; LookupError
    """),
}

ATOMS = {
    "int": [*_SMALL, "<edge>", "<edge>", "LIMIT", "p.n", "p.n"],
    "float": [*_FLOATS, *(f"({each})" for each in _ODD_FLOATS), "RATE", "p.w", "p.w", "math.pi"],
    "str": [*_TEXTS, *_ODD_TEXTS, "p.name"],
    "bool": ["True", "False", "p.flag"],
    "node": ["h.nodes[0]", "h.nodes[-1]"],
    "enum": ["Colour.RED", "Colour.GREEN", "p.colour", "p.colour"],
    "list": ["[1, 2, 3]"],
    "tuple": ["(2, 1)", "Pair(i, 2)"],
    "dict": ["{1: 2, 0: 4}"],
    "set": ["{1, 2}"],
    "deque": ["deque([1, 2])"],
    "array": ["h.array"],
    "map": ["h.table"],
    "members": ["h.members"],
    "typed": ["h.typed"],
    "any": ["None", "p.extra", "Level.HIGH", "b'x'", "True"],
}

#: Types that stand for a choice among others.
UNIONS = {
    "number": ["int", "int", "float", "float", "bool"],
    "sequence": ["list", "list", "tuple", "array", "array", "typed", "deque"],
    "stack": ["list", "array"],
    "mapping": ["dict", "map"],
    "bag": ["set", "members"],
    "sized": ["sequence", "sequence", "mapping", "bag", "str"],
    "scalar": ["int", "int", "float", "str", "bool", "enum"],
    "value": ["scalar", "scalar", "any", "node", "tuple", "list", "dict"],
}

EXPRESSIONS = {
    "int": _lines("""
        <int> <arith> <int> ; <int> <arith> <int> ; <int> <arith> <small> ; <int> + <int>
        <int> * <small> ; <int> * j ; <int> * <edge> ; <int> - <edge> ; -<int> ; ~<int> ; +<bool>
        <int> << <int> % 70 ; <int> >> <int> % 140 ; <int> << <small> ; i ** (<int> % 4) ; j ** 2
        <bool> + <bool> ; <int> & <bool> ; <int> <logic> <int> ; <int> if <bool> else <int>
        (<$int> := <int>) ; abs(<int>) ; int(<number>) ; int(<str>) ; round(<float>) ; len(<sized>)
        round(<int>, <at>) ; <extreme>(<int>, <int>) ; <extreme>(<int>, <int>, <int>)
        divmod(<int>, <int>)[<at>] ; pow(<int>, 3, <int>) ; ord(<str>[0]) ; <int>.bit_length()
        <int>.bit_count() ; math.floor(<float>) ; math.ceil(<number>) ; math.trunc(<float>)
        math.gcd(<int>, <int>) ; math.isqrt(<int>) ; <str>.find(<str>) ; <str>.count(<str>)
        <sequence>[<at>] ; <sequence>[<at>] ; <sequence>[<int> % 3] ; <sequence>[<int>]
        <mapping>[<small>] ; <mapping>.get(<int>, <int>) ; <mapping>.pop(<int>, 0)
        <mapping>.setdefault(<int>, <int>) ; <stack>.pop() ; <stack>.pop(<at>) ; <deque>.popleft()
        <stack>.count(<int>) ; <stack>.index(<int>) ; heapq.heappop(<list>) ; <tuple>.first
        heapq.heappushpop(<list>, <int>) ; bisect.bisect_left(<stack>, <int>) ; sum(<sequence>)
        sum(<int:a> for a in <ints>) ; sum((<int:a> for a in <ints> if <bool:a>), <small>)
        sum(<int:a,b> for a, b in <pairs>) ; sum(<int:o> for o in h.nodes) ; <extreme>(<ints>)
        <extreme>((<int:a> for a in <ints>), default=<small>)
        <extreme>(<ints>, key=lambda a: <number:a>) ; <extreme>(<sequence>, key=twice)
        <node>.n ; <node>.n ; <node>.double ; <node>.score(<int>) ; <node>.score(k=<int>)
        <node>.link.n ; <node>.clamp(<int>) ; Node.clamp(<int>) ; Node.score(<node>, <int>)
        Node.made ; <node>.made ; total ; Fancy(<small>) + <int> ; <int> + Fancy(1) ; len(Fancy(j))
        Fancy(<int>)(<int>) ; Fancy(<int>)[<at>] ; Level.HIGH + <int> ; <enum>.value
        twice(<int>) ; mix(<int>) ; mix(<int>, <small>) ; mix(<int>, c=<int>, b=<small>)
        mix(*<tuple>) ; even(<int>) ; depth(<int> % 9) ; grow(<stack>, <int>)
        see(<mark>, <int>) ; see(<mark>, <int>) ; spy(<int>) ; (lambda a: <int:a>)(<int>)
        atomic.add(<node>, 'n', <int>) ; atomic.add(h.typed, <at>, <small>)
        operator.add(<int>, <int>) ; next(iter(<sequence>), 0) ; abs(-Fancy(1).n)
        next((<int:a> for a in <ints> if <bool:a>), j) ; next(<int:a> for a in <ints> if <bool:a>)
        <extreme>(d, key=d.get) ; <extreme>(<ints>, key=d.get, default=j) ; len(<node>)
        <extreme>(<int>, <int>, <small>, <number>) ; sum(map(len, [<sized>, <sized>]))
    """),
    "float": _lines("""
        <float> <real> <float> ; <float> <real> <number> ; <int> <real> <float> ; <int> / <int>
        <float> * <float> + <float> ; -<float> ; abs(<float>) ; <float> ** 2 ; <float> ** <float>
        <float> ** <small> ; <small> ** -1 ; float(<number>) ; float(<str>) ; round(<float>, <at>)
        <extreme>(<float>, <number>) ; <float> if <bool> else <number> ; <float> <logic> <float>
        math.sqrt(<number>) ; math.sin(<float>) ; math.exp(<float>) ; math.log(<number>)
        math.hypot(<float>, <number>) ; math.atan2(<float>, <float>) ; math.fabs(<number>)
        math.copysign(<float>, <float>) ; math.fmod(<float>, <float>) ; math.pow(<float>, <number>)
        divmod(<float>, <number>)[<at>] ; <node>.w ; (<$float> := <float>) ; see(<mark>, <float>)
        sum(<float:a> for a in <ints>) ; sum(<number:f> for f in (1e16, <float>, -1e16))
        sum([<float>, 0.1, <number>]) ; math.fsum([<float>, <float>]) ; twice(<float>)
        <extreme>(<float:a> for a in <ints>)
    """),
    "bool": _lines("""
        <int> <order> <int> ; <int> <order> <int> ; <number> <order> <number>
        <int> <order> <float>
        <int> <order> <int> <order> <number> ; <str> <order> <str> ; <tuple> <order> <tuple>
        <list> <order> <list> ; <value> <equal> <value> ; <node> <equal> <node> ; <node> <is> <node>
        <enum> <is> <enum> ; <enum> <equal> <enum> ; <list> <is> <list> ; <any> <is> None
        <node>.link <is> None ; <any> <is> True ; not <value> ; not <sized> ; bool(<value>)
        <bool> <logic> <bool> ; <bool> & <bool> ; <bool> ^ <bool> ; <int> <in> <sequence>
        <scalar> <in> <mapping> ; <scalar> <in> <bag> ; <str> <in> <str> ; <scalar> <in> (1, 'a')
        <scalar> <in> {1, 2, 'ab'} ; <int> <in> [0, 3] ; <int> <in> range(<small>, 9)
        <int> <in> Fancy(1) ; Fancy(<int>) < <node> ; <node> > Fancy(1) ; <bag> <order> <bag>
        isinstance(<value>, int) ; isinstance(<value>, (float, str)) ; isinstance(<node>, Heavy)
        isinstance(<value>, Node | tuple) ; type(<value>) is int ; math.isnan(<float>)
        any(<bool:a> for a in <ints>) ; all(<value:a> for a in <ints>) ; any(<sequence>)
        <str>.startswith(<str>) ; <str>.isdigit() ; <str>.isalnum() ; <str>.islower()
        <number> <in> range(<int> % 9) ; not <node> ; <float>.is_integer() ; see(<mark>, <bool>)
        atomic.compare_exchange(<node>, 'n', <int>, <int>) ; hasattr(<value>, 'load')
    """),
    "str": _lines("""
        <str> + <str> ; <str> * <at> ; <str>[<at>] ; <str>[<int>:] ; <str>[<at>:<int>] ; <str>[::-1]
        <str>.upper() ; <str>.lower() ; <str>.strip() ; <str>.replace('a', <str>) ; <str>.title()
        <str>.split()[<at>] ; <str>.partition(<str>)[<at>] ; <str>.zfill(5) ; str(<scalar>)
        repr(<scalar>) ; chr(<int> % 70000) ; hex(<int>) ; '-'.join(<str:c> for c in <str>)
        ','.join(map(str, <sequence>)) ; ''.join([<str>, <str>]) ; '%s/%d' % (<scalar>, <int>)
        '{}:{}'.format(<scalar>, <int>) ; f"{i}{s!r}" ; f"{x:.2f} {j:>4}" ; f"{v}"
        f"{x}{s:{j % 9}}"
        f"{k:x}{y!s:>9}{t!a}{ok}" ; f"{xs}{tp}" ; format(<number>, '8.3g') ; <node>.name
        <enum>.name
        <extreme>(<str>, <str>) ; <str> <logic> <str> ; twice(<str>) ; see(<mark>, <str>)
    """),
    "node": _lines("""
        Node(<int>) ; Node(<int>, <number>, <str>) ; Node(w=<float>, n=<int>, link=<node>)
        Heavy(<int>, load=<small>) ; Fancy(<int>) ; -Fancy(<int>) ; Node(extra=<value>)
        <node>.of(<int>) ; Heavy.of(<int>) ; <node>.bump() ; <node>.bump(<int>, times=<small>)
        <node>.link or <node> ; <node> if <bool> else <node> ; h.nodes[<int> % 3]
        <extreme>(h.nodes, key=lambda o: <number:o>) ; see(<mark>, <node>) ; type(<node>)(<int>)
        <extreme>(h.nodes, key=operator.attrgetter('double'))
        <extreme>([Fancy(<int>), <node>, Fancy(2)])
        heapq.heappop(heap)
    """),
    "enum": _lines("<node>.colour ; Colour(<small>) ; <enum> if <bool> else Colour.BLUE"),
    "list": _lines("""
        [<int>, <int>] ; [<int>, <number>, <int>] ; [<int>] * <at> ; <list> + <list> ; list(<ints>)
        <list>[<at>:] ; <list>[:<int>] ; <list>[::<at>] ; <list>.copy() ; [*<ints>, <int>]
        [<int:a> for a in <ints>] ; [<int:a> for a in <ints> if <value:a>] ; sorted(<ints>)
        [<int:a,b> for a in <ints> for b in range(a % 3)] ; [<int:a,b> for a, b in <pairs>]
        [<int:k> for k in <ints>] ; [len([<int:a,b> for b in <ints>]) for a in <ints>]
        sorted(<ints>, key=lambda a: <scalar:a>, reverse=ok) ; sorted(<sequence>, reverse=True)
        list(<int:a> for a in <ints>) ; [g() for g in [lambda: <int:a> for a in <ints>]]
        keep(<list>) ; spy(<list>) ; <list> <logic> <list>
    """),
    "tuple": _lines("""
        (<int>, <int>) ; (<int>, <int>) ; (<int>, <scalar>) ; (<int>, <int>, <int>) ; tuple(<ints>)
        <tuple> + (<int>,) ; <tuple>[::-1] ; divmod(<int>, <int>) ; Pair(<int>, <int>)
        tuple(<int:a> for a in <ints>) ; <extreme>(<pairs>) ; <mapping>.popitem()
        (<int>, *<ints>, *<sequence>) ; <extreme>(<pairs>, key=operator.itemgetter(1))
    """),
    "dict": _lines("""
        {<int>: <int>, <scalar>: <int>} ; {<int:a>: <int:a> for a in <ints>} ; dict(<pairs>)
        {<tuple>: <int>} ; <dict>.copy() ; {**<dict>, 1: <int>} ; <dict> | <dict> ; keep(<dict>)
        Counter(<ints>) ; dict(<map>) ; Counter(<scalar:a> for a in <ints>)
        dict((<scalar:a>, <int:a>) for a in <ints>)
    """),
    "set": _lines("""
        {<int>, <int>} ; {<int:a> for a in <ints>} ; set(<ints>) ; set(<int:a> for a in <ints>)
        <set> | <set> ; <set> & <set> ; <set> - <set> ; {8, 1, 16} ; keep(<set>)
    """),
    "deque": _lines("deque(<ints>) ; deque(<list>, maxlen=3) ; keep(<deque>)"),
    "array": _lines("""
        h.array ; h.array ; h.array[<at>:] ; SendableArray(<list>)
        SendableArray(<int:a> for a in <ints>)
    """),
    "map": _lines("h.table ; h.table ; SendableMap(<dict>)"),
    "members": _lines("h.members ; h.members ; SendableSet(<list>)"),
    "typed": _lines("h.typed ; h.typed ; h.typed ; Uint8Array(3) ; Float64Array(<list>)"),
    "any": _lines("""
        <node>.extra ; <node>.link ; <mapping>.get(<scalar>) ; <value> <logic> <value>
        <scalar> if <value> else <value> ; v + <scalar> ; v[<at>] ; v.n ; v.score(<int>) ; -v
        Plain(<int>) ; sys.exception() ; twice ; <node>.score ; <str>.split(',')
    """),
    "ints": _lines("""
        <sequence> ; <sequence> ; <sequence> ; range(<int> % 5) ; range(<int> % 5) ; range(3)
        range(<at>, <int> % 6) ; range(4, <at>, -1) ; range(<at>, 4, <small>) ; range(i, i + 3)
        range(<edge>, <edge>, 2**126) ; reversed(range(<int> % 4)) ; reversed(<stack>) ; <mapping>
        <mapping>.keys() ; <mapping>.values() ; <bag> ; upto(3) ; range(Plain()) ; range(<bool>)
        map(abs, <ints>) ; map(int, <sequence>)
    """),
    "pairs": _lines("""
        enumerate(<ints>) ; enumerate(<ints>, <int>) ; enumerate(<sequence>, start=<small>)
        zip(<ints>, <ints>) ; zip(<ints>, <ints>, strict=True) ; <mapping>.items()
        [<tuple>, <tuple>] ; sorted(<mapping>.items()) ; itertools.pairwise(<ints>)
        itertools.product(<ints>, <ints>) ; itertools.combinations(<ints>, 2)
    """),
}

SIMPLE_STATEMENTS = _lines("""
    <$int> = <int> ; <$int> = <int> ; <$int> <arith>= <int> ; <$int> += <int> ; <$int> *= <small>
    <$float> = <float> ; <$float> <real>= <number> ; <$float> += <float> ; <$bool> = <bool>
    <$str> = <str>[:30] ; <$str> += s[:3] ; <$any> = <value> ; <$node> = <node>
    <$int>: int = <int>
    <$list> = <list>[:9] ; xs = ys ; <$list> += [<int>] ; <$tuple> = <tuple>[:4] ; <$dict> = <dict>
    <$set> = <set> ; <$set> |= <bag> ; <$set> -= <set> ; <$int> = <$int> = <int> ; del <$any>
    <$int>, <$int> = <int>, <int> ; <$int>, <$int> = <tuple> ; <$int>, *<$list> = <sequence>
    (<$int>, <$int>), <$float> = <tuple>, <float> ; k, xs[k] = <at>, <int> ; p.n, p = <int>, <node>
    <node>.n = <int> ; <node>.n <arith>= <int> ; p.n += <int> ; p.w <real>= <number> ; p.n /= 1
    <node>.w = <number> ; <node>.name = <str>[:30] ; <node>.flag = <bool> ; <node>.link = <node>
    <node>.link = None ; <node>.colour = <enum> ; <node>.extra = <value> ; <node>.double = <int>
    <node>.double += 1 ; <node>.missing = 1 ; Node.made += <small> ; total += <small>
    <sequence>[<at>] = <int> ; <stack>[<int>] = <number> ; <sequence>[<at>] <arith>= <int>
    <typed>[<at>] = <number> ; h.typed[<at>] += <number> ; <stack>[<at>:<at>] = [<int>]
    xs[0], xs[-1] = xs[-1], xs[0] ; del <stack>[<at>] ; del <list>[<at>:] ; del <mapping>[<small>]
    <mapping>[<scalar>] = <int> ; <mapping>[<int> % 3] += <int> ; <mapping>[<tuple>] = <int>
    Fancy(1)[0] += <int> ; <stack>.append(<int>) ; <stack>.append(<number>) ; <stack>.reverse()
    <stack>.extend(<int:a> for a in range(2)) ; <stack>.insert(<at>, <int>) ; <stack>.sort()
    <stack>.remove(<int>) ; <list>.sort(key=lambda a: <number:a>) ; <stack>.clear()
    <bag>.add(<int>) ; <bag>.discard(<int>) ; <bag>.remove(<small>) ; <deque>.append(<int>)
    <deque>.appendleft(<int>) ; <deque>.rotate(<at>) ; <mapping>.update(<dict>)
    heapq.heappush(<list>, <int>) ; heapq.heapify(<list>) ; bisect.insort(<list>, <int>)
    h.table.compute(<small>, lambda a: <int:a>, default=0) ; h.nodes.append(<node>) ; freeze(p)
    spy(<value>, <value>) ; keep(<value>) ; <value> ; assert <bool> or ok, <str> ; import math as u
    heapq.heappush(heap, Fancy(<int>)) ; heapq.heappush(heap, <node>) ; spy(heap)
    xs.sort(key=d.get) ; <$int>, <$int> = <list>
""")
ENDINGS = _lines("""
    return <value> ; return <int> ; return ; raise OddError(<int>) ; raise ValueError ; raise
    raise KeyError(<scalar>) from None ; raise OddError(<str>) from ValueError(<int>) ; raise <any>
    assert <value> ; depth(10**6)
""")
LOOP_ENDINGS = ["break", "continue"]

COMPOUND_STATEMENTS = [
    *["if <bool>:<block>", "if <value>:<block>\nelse:<block>"] * 2,
    "if <bool>:<block>\nelif <bool>:<block>\nelse:<block>",
    *["for a in <ints>:<loop:a>"] * 3,
    "for <$int> in <ints>:<loop>\nelse:<block>",
    "for a, b in <pairs>:<loop:a,b>",
    "for z in <pairs>:<loop:z>",
    "for c in <str>:<loop:c>",
    "for o in h.nodes:<loop:o>",
    "for z in v:<loop:z>",
    "while <bool>:<loop>",
    "while <value>:<loop>\nelse:<block>",
    "while True:<loop>",
    "try:<block>\nexcept <error>:<block>",
    "try:<block>\nexcept <error> as error:\n    spy(error)<block>\nelse:<block>",
    "try:<block>\nexcept OddError:<block>\nexcept <error>:<block>\nfinally:<block>",
    "try:<block>\nexcept <error> as error:\n    raise OddError(<int>) from error",
    "try:<block>\nfinally:<block>",
    "with h.lock:<block>",
    "with h.lock.shared():<block>",
    "with Plain(<at>) as <$int>:<block>",
    "with Plain(<at>), Lock():<block>",
    "def inner(a):\n    return <int:a>\n<$int> = <int>\n<$int> = inner(<int>)",
    "match <value>:<cases>",
    "match <value>:<cases>",
]
PATTERNS = _lines("""
    0 | 1:<block> ; 'a' | 2.5:<block> ; None:<block> ; True:<block> ; Colour.RED:<block>
    int(a) if <bool:a>:<block:a> ; float() as f:<block:f> ; str(c):<block:c> ; (a, b):<block:a,b>
    [a, *_]:<block:a> ; [1, *z]:<block:z> ; [*_, 3 | 2 as a]:<block:a> ; []:<block>
    Heavy(a):<block:a> ; Node(a, f, link=None):<block:a,f> ; Node(link=Node() as o):<block:o>
    Node(n=0 | 1, double=a):<block:a> ; Plain(n=a):<block:a> ; Pair(a, second=2):<block:a>
    {1: a, **z}:<block:a,z> ; z if <bool>:<block:z>
""")

#: What a profile is taken from.
TAME_ARGUMENTS = {
    "int": ["1", "2", "3", "4", "7"],
    "float": _FLOATS,
    "str": _TEXTS,
    "node": ["Node(2, link=Node(5))", "Node(7, 1.5, 'seven', True, link=Node(1), extra=4)"],
    "shelf": ["shelf([3, 1, 2])", "shelf([5, 0, 2, 9])"],
    "any": ["3", "None", "'a'", "(1, 2)", "Node(1)"],
}
WILD_ARGUMENTS = {
    "int": [*_EDGES, *["0", "-1", "-7", "3037000500", "2**200"] * 3, "True", "Level.HIGH"],
    "float": [*_ODD_FLOATS, "-2.5", "3"],
    "str": _ODD_TEXTS,
    "node": _lines("""
        Heavy(4, link=Fancy(0)) ; Fancy(2, link=Heavy(1)) ; Fancy(0) ; frozen(Node(3, link=Node()))
        Node(2**49 - 1, nan) ; Node(2**63 - 1, -0.0, extra=2**70) ; Node(-(2**53), inf) ; Plain(2)
        Node(2**127 - 1, colour=Colour.GREEN, extra=(1, 'a'))
    """),
    "shelf": _lines("""
        shelf([]) ; frozen(shelf([1, 2, 3])) ; shelf([2**49 - 1, 2**63, -(2**53)], Uint8Array)
        shelf([0.5, -0.0, 2], Float64Array) ; shelf([True, 'a', None], Float32Array)
        shelf([4, 2], table=ConcurrentMap)
    """),
    "any": _lines("""
        2.5 ; -0.0 ; True ; 2**64 ; [1, 2, 3] ; {1: 2} ; {3} ; Pair(1, 2) ; Colour.RED ; Plain(1)
        Heavy(1) ; Fancy(3) ; b'ab' ; () ; SendableArray([1, 2]) ; range(3) ; 1j ; deque([1])
    """),
}
