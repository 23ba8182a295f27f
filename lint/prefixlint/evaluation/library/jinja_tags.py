"""The tags that Haystack adds to Jinja, parsed into calls that the renderer knows."""

from jinja2 import nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

# No template can spell these names.
NOW, MESSAGE = "% now", "% message"


class HaystackTags(Extension):
    tags = {"now", "message"}  # noqa: RUF012  # as the base class declares it

    def parse(self, parser: Parser) -> nodes.Node:
        tag = next(parser.stream)
        call = nodes.Call(nodes.Name(NOW if tag.value == "now" else MESSAGE, "load"), [], [], None, None)
        if tag.value == "now":
            if parser.stream.current.type != "block_end":
                parser.parse_expression()  # the time zone
            call.args = [parser.parse_expression()] if parser.stream.skip_if("comma") else []
            return nodes.Output([call]).set_lineno(tag.lineno)
        while parser.stream.current.type != "block_end":
            key = parser.stream.expect("name").value
            parser.stream.expect("assign")
            call.kwargs.append(nodes.Keyword(key, parser.parse_expression()))
        body = parser.parse_statements(("name:endmessage",), drop_needle=True)
        return nodes.CallBlock(call, [], [], body).set_lineno(tag.lineno)
