"""The codes that the source can give, found by following values backwards from every place that takes a code.

Such a place is a parameter, a field or a key named `code`, the first word of a warning (`warn("some_code: ...")`), or
the keys of a table that is indexed by a `code`. A word in a comment, a doc string, a comparison or a list that no such
place draws on does not count. Functions and constants of other files are matched by name.
"""

import ast
import re
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FUNCTIONS = (ast.FunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp)
#: The steps into a value, besides the index of a tuple: what a loop over it gives, and what a look-up in it gives.
EACH, ITEM = "each", "item"
#: These calls give what they were given, as far as a code is concerned.
TRANSPARENT = {"str", "list", "tuple", "sorted", "reversed", "set", "frozenset", "iter"}
LEADING_CODE = re.compile(r"[a-z]+(_[a-z]+)+(?=: )")


def _name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _parameters(definition):
    """The names that positional arguments go to, in a call of a function or a class."""
    if isinstance(definition, ast.ClassDef):
        init = [each for each in definition.body if getattr(each, "name", "") == "__init__"]
        fields = [each.target.id for each in definition.body if isinstance(each, ast.AnnAssign)]
        return _parameters(init[0]) if init else fields
    names = [each.arg for each in (*definition.args.posonlyargs, *definition.args.args)]
    return [name for name in names if name not in ("self", "cls")]


def _fits(call, definition):
    """Whether a call gives a function enough arguments, which tells methods of one name apart."""
    if isinstance(definition, ast.ClassDef) or any(isinstance(each, ast.Starred) for each in call.args):
        return True
    return len(call.args) + len(call.keywords) >= len(_parameters(definition)) - len(definition.args.defaults)


class Source:
    """Parsed files, by their names."""

    def __init__(self, texts):
        self.definitions, self.calls = defaultdict(list), defaultdict(list)
        self.bindings, self.results = defaultdict(list), defaultdict(list)
        self.scopes, self.files, self.callees = {}, {}, {}
        self.stored, self.tables, self.warnings = [], [], []
        for file, text in texts.items():
            module = ast.parse(text)
            self.files[module] = file
            self._index(module, (module,))

    def _index(self, node, scopes):
        self.scopes[node] = scopes
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            self.definitions[node.name].append(node)
            for base, call in product(getattr(node, "bases", ()), ast.walk(node)):
                if isinstance(call, ast.Call) and _name(call.func) == "__init__":
                    self.callees[call] = _name(base)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Attribute) and node.slice.attr == "code":
            self.tables.append(node.value)
        elif isinstance(node, ast.Call):
            self.calls[self.callees.setdefault(node, _name(node.func))].append(node)
            if _name(node.func) == "warn" and node.args:
                self.warnings.append(
                    node.args[0].values[0] if isinstance(node.args[0], ast.JoinedStr) else node.args[0]
                )
            self.stored += [each.value for each in node.keywords if each.arg == "code"]
            if _name(node.func) == "append" and isinstance(node.func, ast.Attribute) and node.args:
                self._bind(node.func.value, ast.List(elts=node.args), (), scopes)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            self.stored += [value for key, value in pairs if getattr(key, "value", None) == "code"]
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                self._bind(target, node.value, (), scopes)
        elif isinstance(node, (ast.AnnAssign, ast.AugAssign, ast.NamedExpr)) and node.value:
            self._bind(node.target, node.value, (), scopes)
        elif isinstance(node, (ast.For, ast.comprehension)):
            self._bind(node.target, node.iter, (EACH,), scopes)
        elif isinstance(node, (ast.Return, ast.YieldFrom)) and node.value:
            self.results[scopes[-1]].append(node.value)
        elif isinstance(node, ast.Yield) and node.value:
            self.results[scopes[-1]].append(ast.List(elts=[node.value]))
        inner = (*scopes, node) if isinstance(node, FUNCTIONS) else scopes
        for child in ast.iter_child_nodes(node):
            self._index(child, inner)

    def _bind(self, target, value, steps, scopes):
        if isinstance(target, ast.Tuple):
            for index, each in enumerate(target.elts):
                self._bind(each, value, (*steps, index), scopes)
        elif isinstance(target, ast.Name):
            self.bindings[scopes[-1], target.id].append((value, steps))
            if len(scopes) == 1:
                self.bindings[None, target.id].append((value, steps))
        elif isinstance(target, ast.Subscript) and getattr(target.slice, "value", None) == "code" and not steps:
            self.stored.append(value)

    def _signature(self, definition):
        """A class without fields of its own takes those of its bases."""
        own = _parameters(definition)
        bases = [each for base in getattr(definition, "bases", ()) for each in self.definitions[_name(base)]]
        has_init = any(getattr(each, "name", "") == "__init__" for each in getattr(definition, "body", ()))
        inherited = [
            name for base in bases if base is not definition and not has_init for name in self._signature(base)
        ]
        return inherited + own

    def _meant(self, call):
        """The definitions that a call may mean: those of the module that it names, else of its own, else any."""
        if any((scope, _name(call.func)) in self.bindings for scope in self.scopes[call]):
            return []
        named = [each for each in self.definitions.get(self.callees[call], ()) if _fits(call, each)]
        owner = _name(getattr(call.func, "value", None))
        there = [each for each in named if Path(self.files[self.scopes[each][0]]).stem == owner]
        return there or [each for each in named if self.scopes[each][0] is self.scopes[call][0]] or named

    def _arguments(self, definition, parameter, steps=()):
        names = self._signature(definition)
        for call in self.calls[definition.name]:
            if definition in self._meant(call):
                yield from ((each.value, steps) for each in call.keywords if each.arg == parameter)
                for index, value in enumerate(call.args[: names.index(parameter) + 1]):
                    if isinstance(value, ast.Starred):
                        yield value.value, (names.index(parameter) - index, *steps)
                    elif names[index] == parameter:
                        yield value, steps

    def _sources(self, node, steps):
        """The expressions that a value comes from, each with the steps that lead from it to the code."""
        step, rest = (steps[0], steps[1:]) if steps else (None, ())
        if isinstance(node, ast.IfExp):
            return [(node.body, steps), (node.orelse, steps)]
        if isinstance(node, ast.BoolOp):
            return [(each, steps) for each in node.values]
        if isinstance(node, (ast.Tuple, ast.List, ast.Set)) and steps:
            chosen = node.elts[step : step + 1] if isinstance(step, int) else node.elts
            return [(each.value, steps) if isinstance(each, ast.Starred) else (each, rest) for each in chosen]
        if isinstance(node, ast.Dict) and steps:
            return [(each, rest) for each in (node.keys if step == EACH else node.values) if each]
        if isinstance(node, ast.DictComp) and steps:
            return [(node.key if step == EACH else node.value, rest)]
        if isinstance(node, COMPREHENSIONS) and steps:
            return [(node.elt, rest)]
        if isinstance(node, ast.Subscript):
            index = getattr(node.slice, "value", None)
            return [] if isinstance(index, str) else [(node.value, (index if isinstance(index, int) else ITEM, *steps))]
        if isinstance(node, ast.Call):
            return self._returned(node, steps)
        if isinstance(node, ast.Name):
            return self._named(node, steps)
        if isinstance(node, ast.Attribute) and node.attr != "code":
            return [(value, (*before, *steps)) for value, before in self.bindings.get((None, node.attr), ())]
        return []

    def _returned(self, call, steps):
        name, owner = _name(call.func), getattr(call.func, "value", None)
        if any(getattr(each, "value", None) == "code" for each in call.args):
            return [(each, steps) for each in call.args[1:] if name == "get"]  # it reads a code that was given before
        if name in TRANSPARENT and call.args:
            return [(call.args[0], steps)]
        if name == "next":
            return [(call.args[0], (EACH, *steps)), *((each, steps) for each in call.args[1:])]
        if name == "get" and owner and call.args:
            looked_up = [] if isinstance(call.args[0], ast.Constant) else [(owner, (ITEM, *steps))]
            return [*looked_up, *((each, steps) for each in call.args[1:])]
        if name == "items" and owner and steps[:2] in ((EACH, 0), (EACH, 1)):
            return [(owner, (ITEM if steps[1] else EACH, *steps[2:]))]
        if name == "values" and owner and steps[:1] == (EACH,):
            return [(owner, (ITEM, *steps[1:]))]
        return [(value, steps) for each in self._meant(call) for value in self.results.get(each, ())]

    def _named(self, node, steps):
        for scope in (*reversed(self.scopes[node]), None):
            found = [(value, (*before, *steps)) for value, before in self.bindings.get((scope, node.id), ())]
            if isinstance(scope, ast.FunctionDef) and node.id in _parameters(scope):
                return [*found, *self._arguments(scope, node.id, steps)]
            if found:
                return found
        return []

    def _texts(self, places, joins=False):
        """Each text that the places may hold, with the expression that spells it. `joins` fills in f-strings."""
        seen, pending = set(), list(places)
        while pending:
            node, steps = each = pending.pop()
            if each in seen or len(steps) > 6:
                continue
            seen.add(each)
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and not steps:
                yield node.value, node
            elif isinstance(node, ast.JoinedStr) and joins and not steps:
                parts = (each.value if isinstance(each, ast.FormattedValue) else each for each in node.values)
                spellings = ({text for text, _node in self._texts([(part, ())])} for part in parts)
                yield from (("".join(words), node) for words in product(*spellings))
            pending += self._sources(node, steps)

    def codes(self):
        """For each code, the files in which it is spelled."""
        takers = [
            each for named in list(self.definitions.values()) for each in named if "code" in self._signature(each)
        ]
        places = [
            *((each, ()) for each in self.stored),
            *((each, (EACH,)) for each in self.tables),
            *(place for each in takers for place in self._arguments(each, "code")),
        ]
        leading = (
            (LEADING_CODE.match(str(each.value)), each) for each in self.warnings if isinstance(each, ast.Constant)
        )
        found = defaultdict(set)
        for code, node in (*self._texts(places, joins=True), *((match[0], node) for match, node in leading if match)):
            if code.isidentifier():
                found[code].add(self.files[self.scopes[node][0]])
        return dict(found)

    def written_keys(self):
        """The keys that are put into a mapping or a record. One that is only read or documented is none."""
        names, places = set(), []
        for node in self.scopes:
            if isinstance(node, ast.Dict):
                places += filter(None, node.keys)
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
                places.append(node.slice)
            elif isinstance(node, ast.keyword):
                names.add(node.arg)
            elif isinstance(node, ast.ClassDef):
                names |= {each.target.id for each in node.body if isinstance(each, ast.AnnAssign)}
        return names - {None} | {text for text, _node in self._texts((each, ()) for each in places)}


def source_texts():
    return {str(path.relative_to(ROOT)): path.read_text() for path in sorted(ROOT.glob("plugins/**/*.py"))}


@cache
def collection():
    return Source(source_texts())


@cache
def given():
    return collection().codes()
