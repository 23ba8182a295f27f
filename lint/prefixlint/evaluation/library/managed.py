"""Prompts that a framework keeps outside Python: at a service, or in a file that it loads by convention."""

from __future__ import annotations

import posixpath

from prefixlint.evaluation.frame import Machine
from prefixlint.evaluation.library.documents import parsed_document
from prefixlint.evaluation.library.files import read_file
from prefixlint.evaluation.library.formats import Filler, braces
from prefixlint.knowledge.hooks import frameworks
from prefixlint.source.module import Class, last_name
from prefixlint.values.kinds import Arguments, Const, Unknown, Value
from prefixlint.values.mappings import from_mapping_call
from prefixlint.values.truth import string


def is_managed(value: Value) -> bool:
    return isinstance(value, Unknown) and value.callee.rpartition(".")[2] in frameworks().template_fetchers


def filled_template(machine: Machine, template: Unknown, name: str, arguments: Arguments) -> Value | None:
    """Return the text of a managed template, which is taken to print all that it is given."""
    if name not in frameworks().template_fillers or not is_managed(template):
        return None
    text = Unknown("fixed", template.at, template.text, callee=template.callee, hint="str", is_foreign=True)
    return Filler(machine, braces, from_mapping_call(arguments), arguments.at).fill(text)


def configured(machine: Machine, cls: Class, name: str, declared: Value) -> Value | None:
    """Return the document that a framework puts in the place of a class's attribute."""
    file = frameworks().config_files[name]
    if not any(last_name(decorator) == file.decorator for decorator in cls.node.decorator_list):
        return None
    text = read_file(machine, posixpath.join(posixpath.dirname(cls.module.path), string(declared) or file.default))
    return parsed_document(machine, "yaml", text) if isinstance(text, Const) else text
