"""Turns a printed syntax tree back into `ast`, so that CPython can run what the bytecode reader has read."""

import ast
import re

from plait import _core

OPERATORS = {
    "BoolOp": {"and": ast.And, "or": ast.Or},
    "UnaryOp": {"~": ast.Invert, "not": ast.Not, "+": ast.UAdd, "-": ast.USub},
    "Comparison": {
        text: type(ast.parse(f"a {text} b").body[0].value.ops[0])
        for text in ["==", "!=", "<", "<=", ">", ">=", "is", "is not", "in", "not in"]
    },
    "BinOp": {
        text: type(ast.parse(f"a {text} b").body[0].value.op)
        for text in ["+", "-", "*", "@", "/", "%", "**", "<<", ">>", "|", "^", "&", "//"]
    },
}
OPERATORS["AugAssign"] = OPERATORS["BinOp"]
LISTS = {"args", "body", "decorator_list", "elts", "ifs", "keywords", "orelse", "type_params", "values"}
BARE_NODES = {"Dict", "JoinedStr", "List", "Set", "Slice", "Tuple", "Yield"}
WORDS = {"None": None, "True": True, "False": False, "...": ...}


class Unprintable(Exception):
    """The tree has a constant whose value it does not keep, or a name that prints as an empty node does."""


class Parser:
    def __init__(self, text):
        self.text, self.at = text, 0

    def take(self, pattern):
        if found := re.compile(pattern, re.DOTALL).match(self.text, self.at):
            self.at = found.end()
        return found

    def block(self, indent):
        statements = []
        while self.take(rf" {{{indent}}}(?=[A-Z])"):
            kind = self.take(r"\w+")[0]
            fields = self.fields(kind) if self.take(r"\(") else {}
            line = int(self.take(r" @(\d+):\d+\n")[1])
            while label := self.take(rf" {{{indent + 2}}}(\w+):\n"):
                fields[label[1]] = self.block(indent + 4)
            statements.append(make(kind, fields))
            statements[-1].lineno = statements[-1].end_lineno = line
        return statements

    def fields(self, kind):
        fields = {}
        while label := self.take(r"(?:, )?(\w+)="):
            if label[1] == "op":
                fields["op"] = OPERATORS[kind][self.take(r"[^,]+")[0]]()
            elif label[1] in ("name", "attr", "arg", "kind", "conversion", "simple"):
                fields[label[1]] = self.take(r"[^,)]+")[0]
            elif label[1] == "names":
                fields["names"] = self.take(r"\[(.*?)\]")[1].split(", ")
            else:
                fields[label[1]] = self.value()
        self.take(r"\)")
        return fields

    def value(self):
        if self.take(r"\["):
            items = [self.value()]
            while self.take(", "):
                items.append(self.value())
            self.take(r"\]")
            return items
        if found := self.take(r'"((?:[^"\\]|\\.)*)"'):
            return ast.Constant(re.sub(r"\\(.)", r"\1", found[1], flags=re.DOTALL))
        if found := self.take(r"(?:uint64|bigint)\((\S+) ~ .*?\)"):
            return ast.Constant(int(found[1]))
        if found := self.take(r"complex\((.*?), (.*?)\)"):
            return ast.Constant(complex(float(found[1]), float(found[2])))
        if self.take("<"):
            raise Unprintable
        word = self.take(r"[^,()\]\s]+")[0]
        if self.take(r"\("):
            return make(word, self.fields(word))
        if word in WORDS:
            return ast.Constant(WORDS[word])
        if word[0] in "-0123456789" or word == "inf.0":
            return ast.Constant(int(word) if word.lstrip("-").isdigit() else float(word.replace("f.0", "f")))
        if word in BARE_NODES:
            return make(word, {})
        return ast.Name(word, ast.Load())


def make(kind, fields):
    if kind in ("Parameter", "DictItem", "Comparison"):
        return fields
    if kind in ("FunctionDef", "Lambda"):
        fields["args"] = arguments(fields.pop("parameters", []))
    if kind == "Dict":
        items = fields.pop("items", [])
        fields = {"keys": [item.get("key") for item in items], "values": [item["value"] for item in items]}
    if kind == "Compare":
        links = fields.pop("comparisons")
        fields |= {"ops": [link["op"] for link in links], "comparators": [link["right"] for link in links]}
    if kind == "FormattedValue":
        fields["conversion"] = int(fields["conversion"])
    for target in [*fields.get("targets", []), *([fields["target"]] if "target" in fields else [])]:
        set_context(target, ast.Del() if kind == "Delete" else ast.Store())
    cls = getattr(
        ast, {"ExprStmt": "Expr", "Keyword": "keyword", "Comprehension": "comprehension"}.get(kind, kind)
    )
    defaults = {"ctx": ast.Load(), "is_async": 0} | {name: [] for name in LISTS}
    fields |= {"simple": 1} if kind == "AnnAssign" else {}
    return cls(**{name: fields.get(name, defaults.get(name)) for name in cls._fields})


def set_context(target, context):
    target.ctx = context
    for part in [target.value] if isinstance(target, ast.Starred) else getattr(target, "elts", []):
        set_context(part, context)


def arguments(parameters):
    def of(*kinds):
        return [parameter for parameter in parameters if parameter["kind"] in kinds]

    def args(kind):
        return [ast.arg(parameter["name"], parameter.get("annotation")) for parameter in of(kind)]

    return ast.arguments(
        posonlyargs=args("positional-only"),
        args=args("plain"),
        vararg=next(iter(args("*")), None),
        kwonlyargs=args("keyword-only"),
        kw_defaults=[parameter.get("default_value") for parameter in of("keyword-only")],
        kwarg=next(iter(args("**")), None),
        defaults=[p["default_value"] for p in of("positional-only", "plain") if "default_value" in p],
    )


def recover(code):
    """What the bytecode reader makes of `code`, as an `ast.FunctionDef`. `ValueError` if it declines."""
    (funcdef,) = Parser(_core.print_recovered(code)).block(0)
    if BARE_NODES & set(code.co_names):
        raise Unprintable
    for statement in ast.walk(funcdef):
        if isinstance(statement, ast.stmt):
            ast.fix_missing_locations(statement)
    return funcdef
