"""The parts of one f-string in the grammar of Python 3.12, or of one t-string, as `ast` nodes."""

import ast
from collections.abc import Callable, Iterator, Sequence

import libcst as cst

_code = cst.Module([]).code_for_node

ReadExpression = Callable[[str, int], ast.expr]
"""Given a field's expression and the offset of its opening brace."""


def parts_of(literal: str, offset: int, read: ReadExpression) -> list[ast.expr]:
    # A t-string is rendered to text before it can be a prompt, so it is read as the f-string that it looks like.
    literal = literal[0] + "f" + literal[2:] if literal[0] in "rR" else "f" + literal[1:]
    try:
        string = cst.parse_expression(literal)
    except (cst.ParserSyntaxError, cst.CSTValidationError) as error:
        raise SyntaxError(str(error)) from None
    if not isinstance(string, cst.FormattedString):
        raise SyntaxError("not one f-string")
    return list(_nodes(string.parts, string, offset + len(string.start), read))


def _nodes(
    parts: Sequence[cst.BaseFormattedStringContent], string: cst.FormattedString, offset: int, read: ReadExpression
) -> Iterator[ast.expr]:
    for part in parts:
        code = _code(part)
        if isinstance(part, cst.FormattedStringExpression):
            around = part.whitespace_before_expression, part.expression, part.whitespace_after_expression
            source = "".join(map(_code, around))
            conversion, spec = part.conversion, None
            if part.format_spec is not None:
                spec_offset = offset + len(code) - 1 - sum(len(_code(inner)) for inner in part.format_spec)
                spec = ast.JoinedStr(list(_nodes(part.format_spec, string, spec_offset, read)))
            if part.equal:
                yield ast.Constant(source + _code(part.equal))
                conversion = conversion or (None if spec else "r")
            yield ast.FormattedValue(read(source, offset), ord(conversion) if conversion else -1, spec)
        else:
            yield ast.Constant(_unescaped(code, string))
        offset += len(code)


def _unescaped(text: str, string: cst.FormattedString) -> str:
    # The space keeps a final quote or backslash from running into the closing quote.
    tree = ast.parse(f"{string.start}{text} {string.end}", mode="eval")
    return "".join(str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))[:-1]
