"""Turns a trace into one flat Python function, which runs without autograd or modules."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from rlexp.agents.deep.trace import Call, Trace, Value, aten

TensorFunction = Callable[..., dict[str, Tensor]]

# With AVX-512, oneDNN multiplies matrices at twice the rate of torch's default on AMD cores,
# but each call has more overhead. On Intel's cores the default is the faster one.
_HAS_ONEDNN = (
    torch.backends.cpu.get_cpu_capability() == "AVX512"
    and torch.backends.mkldnn.is_available()
    and "Intel" not in torch.cpu.get_capabilities()["cpu_name"]
)
_MIN_ONEDNN_MULTIPLIES = 1_500_000

_FILLS = {"ones_like", "zeros_like", "full_like", "new_ones", "new_zeros", "new_full"}
_ARITHMETIC = {"add", "sub", "mul", "div"}
_HAS_IN_PLACE_FORM = _ARITHMETIC | {"relu", "tanh", "sigmoid", "exp", "log", "neg"}
_TAKES_A_NUMBER = _ARITHMETIC | {"rsub", "ge", "gt", "le", "lt", "eq"}
# Torch's public functions of these names take the operator's arguments, and have less overhead.
_HAS_BINDING = (_HAS_IN_PLACE_FORM | _TAKES_A_NUMBER) | {
    *("mm", "addmm", "t", "view", "expand", "squeeze", "unsqueeze", "select", "cat", "stack"),
    *("sum", "mean", "pow", "clamp", "where", "minimum", "maximum", "gather", "logical_and"),
    *("abs", "amax", "amin", "argmax", "cumsum", "unbind", "split_with_sizes", "permute"),
}


def simplify(trace: Trace) -> list[Call]:
    """The calls that a replay must make. All other values stay as they were recorded."""
    calls = _without_unused(_without_constants(trace), trace)
    return _narrow_products(calls, trace)


def independent_halves(calls: list[Call], trace: Trace) -> list[list[Call]]:
    """Two lists that share no value but the inputs, such as an actor's and a critic's, or one."""
    made = {result.storage for call in calls for result in call.results if result}
    made -= {value.storage for value in trace.inputs}
    if any(c.is_random or any(w.storage not in made for w in c.writes) for c in calls):
        return [calls]
    results = {result for call in calls for result in call.results if result}
    groups: list[tuple[set[Any], set[Call]]] = []
    for call in calls:
        touched = [value for value in (*call.reads, *call.results) if value in results]
        keys: set[Any] = {v.storage if v.storage in made else v for v in touched if v}
        members = {call}
        for group in [group for group in groups if not keys.isdisjoint(group[0])]:
            groups.remove(group)
            keys, members = keys | group[0], members | group[1]
        groups.append((keys, members))
    largest = max((members for _, members in groups), key=len, default=set())
    halves = [[c for c in calls if c in largest], [c for c in calls if c not in largest]]
    return halves if all(halves) else [calls]


def assemble(calls: list[Call], trace: Trace, outputs: dict[str, Value]) -> TensorFunction:
    """A function from the trace's inputs to `outputs`."""
    names = {value: f"input{k}" for k, value in enumerate(trace.inputs)}
    scope: dict[str, Any] = {}
    last_reader = {value: call for call in calls for value in call.reads}
    last_reader_of_storage = {value.storage: call for call in calls for value in call.reads}
    kept = {value.storage for value in (*trace.inputs, *outputs.values())}
    made = new_storages(calls) - kept

    def text(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(text, item))}]"
        if isinstance(item, Value) and item in names:
            return names[item]
        scope[f"constant{len(scope)}"] = trace.tensors[item] if type(item) is Value else item
        return f"constant{len(scope) - 1}"

    lines = [f"def program({', '.join(names.values())}):"]
    for call in calls:
        last_used = {
            v.storage for v in call.reads if last_reader_of_storage[v.storage] is call
        } & made
        function, args = _fastest_form(call, trace, last_used)
        arguments = [*map(text, args), *(f"{k}={text(v)}" for k, v in call.kwargs.items())]
        targets = [names.setdefault(r, f"value{len(names)}") if r else "_" for r in call.results]
        assigned = targets[0] if call.is_single else f"[{', '.join(targets)}]"
        lines.append(f"{assigned} = {text(function)}({', '.join(arguments)})")
        # Memory that is freed at once is used again while it is still in the cache.
        lines += [
            f"del {names[value]}"
            for value in dict.fromkeys(call.reads)
            if last_reader[value] is call and value in names and value.storage in made
        ]
    lines.append(f"return {{{', '.join(f'{k!r}: {text(v)}' for k, v in outputs.items())}}}")
    exec("\n    ".join(lines), scope)
    return scope["program"]


def _name(call: Call) -> str:
    return call.op.__name__.partition(".")[0]


def is_view(call: Call) -> bool:
    sources = {value.storage for value in call.reads}
    return not call.writes and all(result and result.storage in sources for result in call.results)


def new_storages(calls: list[Call]) -> set[int]:
    makers = [call for call in calls if not call.writes and not is_view(call)]
    return {result.storage for call in makers for result in call.results if result}


def _without_constants(trace: Trace) -> list[Call]:
    """Constant folding: drops views of parameters, repeated views and constant arithmetic."""
    written = {value.storage for call in trace.calls for value in call.writes}
    varying, fixed, calls = set(trace.inputs), set(), []
    for call in trace.calls:
        results = {result for result in call.results if result}
        storages = {result.storage for result in results}
        if is_view(call):
            if varying.isdisjoint(call.reads) or results <= varying:
                continue
        elif not (call.writes or call.is_random or storages & written) and (
            _name(call) in _FILLS or all(value.storage in fixed for value in call.reads)
        ):
            fixed |= storages
            continue
        varying |= results
        calls.append(call)
    return calls


def _without_unused(calls: list[Call], trace: Trace) -> list[Call]:
    needed, kept = set(trace.outputs.values()), []
    for call in reversed(calls):
        has_effect = call.writes or call.is_random or "batch_norm" in _name(call)
        if has_effect or not needed.isdisjoint(call.results):
            needed.update(call.reads)
            kept.append(call)
    return kept[::-1]


def _narrow_products(calls: list[Call], trace: Trace) -> list[Call]:
    """Computes only the columns that are used: an actor needs a critic's gradient by action."""
    readers: dict[Value | None, list[Call]] = defaultdict(list)
    merged = set()
    for call in calls:
        for value in call.reads:
            readers[value].append(call)
    varying = {*trace.inputs, *(result for call in calls for result in call.results)}
    for call in calls:
        if call.op is not aten.mm.default or call.args[1] in varying:
            continue
        match readers[call.results[0]]:
            case [only] if only.op is aten.slice.Tensor and only.args[1] == 1:
                if call.results[0] not in trace.outputs.values():
                    weight = only.op(trace.tensors[call.args[1]], *only.args[1:])
                    call.args[1], call.results = trace.hold(weight), only.results
                    merged.add(only)
    return [call for call in calls if call not in merged]


def _fastest_form(call: Call, trace: Trace, last_used: set[int]) -> tuple[Any, list[Any]]:
    """The function and arguments that do `call`. It may overwrite `last_used` storages."""
    name, args = _name(call), list(call.args)
    if name in ("mm", "addmm") and _suits_onednn(call, trace):
        return _onednn_product, [*args[-2:], *args[:-2]]
    if name not in _HAS_BINDING or getattr(call.op, "namespace", "") != "aten":
        return getattr(call.op, "_op", call.op), args
    first, result = args[0], call.results[0]
    takes_number = name in _TAKES_A_NUMBER and isinstance(args[1], int | float)
    if takes_number and first.dtype == torch.float32:  # or each call would convert it
        args[1] = torch.tensor(args[1], dtype=torch.float32, device="cpu")
    if name in _HAS_IN_PLACE_FORM and result and isinstance(first, Value):
        is_alike = Value(first.storage, 0, result.shape, result.strides, result.dtype) == first
        overlaps = any(v.storage == first.storage and v != first for v in call.reads)
        if first.storage in last_used and is_alike and not overlaps:
            return getattr(Tensor, f"{name}_"), args
    return getattr(torch, name, None) or getattr(Tensor, name), args


def _suits_onednn(call: Call, trace: Trace) -> bool:
    *bias, left, right = call.args
    is_plain = not call.kwargs and all(part.shape == right.shape[1:] for part in bias)
    is_large = left.shape[0] * math.prod(right.shape) > _MIN_ONEDNN_MULTIPLIES
    on_cpu = trace.tensors[left].is_cpu and left.dtype == torch.float32
    return _HAS_ONEDNN and is_plain and is_large and on_cpu


def _onednn_product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(left, right.t(), bias, "none", [], "")
