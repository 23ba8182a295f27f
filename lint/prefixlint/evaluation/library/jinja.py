"""Jinja's environments, loaders and templates."""

from __future__ import annotations

import posixpath

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.library.files import joined_path, package_folder, read_file
from prefixlint.evaluation.library.formats import Filler
from prefixlint.evaluation.library.sources import fixed
from prefixlint.knowledge.hooks import frameworks
from prefixlint.span import Span
from prefixlint.values.access import field, part
from prefixlint.values.combine import each
from prefixlint.values.kinds import ABSENT, Arguments, Const, External, Lazy, PathName, Record, Seq, Value
from prefixlint.values.lists import members
from prefixlint.values.mappings import as_record, from_arguments, from_mapping_call, updated
from prefixlint.values.trail import Certainty, Step
from prefixlint.values.truth import alternatives, is_past_limit, string

_ENVIRONMENT, _TEMPLATE = "jinja environment", "jinja template"


def jinja_call(machine: Machine, name: str, arguments: Arguments) -> Value | None:
    if not name.startswith("jinja2."):
        return None
    if name.endswith("Environment"):
        made = from_arguments(arguments, _ENVIRONMENT)
        return made.changed(fields={**made.fields, "globals": Lazy(Record({}, arguments.at))})
    if name.endswith("Template"):
        return _template(arguments.get(0, "source") or fixed(arguments), Record({}, arguments.at))
    if name.endswith("PackageLoader"):
        inner = arguments.get(1, "package_path") or Const("templates")
        return joined_path([package_folder(machine, arguments), inner], PathName)
    if name.endswith(("FileSystemLoader", "DictLoader", "ChoiceLoader")):
        return next(iter(arguments.values()), None)
    return None


def _template(source: Value, environment: Record) -> Record:
    return Record({"source": Lazy(source), "environment": Lazy(environment)}, environment.at, _TEMPLATE)


def jinja_method(machine: Machine, receiver: Record, name: str, arguments: Arguments) -> Value | None:
    if (
        receiver.type == _ENVIRONMENT
        and name in ("from_string", "get_template")
        and (given := arguments.get(0, "name"))
    ):
        if name == "get_template":
            given = each(given, lambda arm: _load(machine, receiver, string(arm), None) or fixed(arguments))
        return _template(given, receiver)
    for dialect in frameworks().dialects:
        if receiver.type in dialect.calls and name in dialect.methods:
            source = receiver.fields.get(0) or receiver.fields.get(dialect.source[-1])
            text = source.get() if source else fixed(arguments)
            return render_dialect(machine, dialect.api, text, from_mapping_call(arguments), arguments.at)
    if receiver.type == _TEMPLATE and name in ("render", "render_async"):
        environment = as_record(field(receiver, "environment"), receiver.at)
        return render_source(
            machine, field(receiver, "source"), from_mapping_call(arguments), environment, arguments.at
        )
    return None


def _load(machine: Machine, environment: Record, name: str | None, beside: Span | None) -> Value | None:
    if name is None:
        return None
    loader = field(environment, "loader")
    places = [
        inner for arm in alternatives(loader) for inner in (members(arm.items) if isinstance(arm, Seq) else [arm])
    ]
    for place in (*places, *([Const(posixpath.dirname(beside.path))] if beside else ())):
        found = part(place, Const(name)) if isinstance(place, Record) else None
        if (folder := string(place)) is not None:
            found = read_file(machine, posixpath.join(folder, name))
        if (isinstance(found, Const) and found is not ABSENT) or is_past_limit(found):
            return found
    return None


def render_dialect(machine: Machine, api: str, source: Value, values: Record, span: Span) -> Value:
    """Render a template with the functions that a framework adds to Jinja."""
    functions = next((dialect.functions for dialect in frameworks().dialects if dialect.api == api), {})
    known = Record({name: Lazy(External(target)) for name, target in functions.items()}, span)
    rendered = render_source(machine, source, values, Record({"globals": Lazy(known)}, span), span)
    return rendered.via(Step(span, "rendered here"))


def render_source(machine: Machine, source: Value, values: Record, environment: Record, span: Span) -> Value:
    from prefixlint.evaluation.library.jinja_renderer import Renderer

    variables = updated(as_record(field(environment, "globals"), span), values)

    def render(arm: Value) -> Value:
        text = string(arm)
        if text is not None:
            renderer = Renderer(
                machine, variables, lambda name, beside: _load(machine, environment, name, beside), span
            )
            if (found := renderer.render(arm if isinstance(arm, Const) else Const(text, span))) is not None:
                return found
        unread = Filler(machine, lambda _: iter(()), values, span)
        unread.has_unknown = True
        return unread.fill(arm, Certainty.DOUBTFUL)

    return each(source, render)
