"""Leading each mention in a parsed file to the rules that asked for it."""

from collections.abc import Iterable, Iterator
from functools import cache

from tree_sitter import Node

from xpuify.scan.facts import Fact, unedited
from xpuify.scan.python.imports import Binding
from xpuify.scan.python.mentions import Mentions, sought_names
from xpuify.scan.python.module import Module
from xpuify.scan.python.rules import packages, setup_script
from xpuify.scan.python.site import Site, on_attribute, on_definition, on_keyword, on_name, on_property, on_string
from xpuify.scan.python.syntax import descendants, field, literal, text


def aliases(module: Module) -> set[str]:
    """Local names that stand for something of interest, and that the word search does not know."""
    context = module.source.context
    names = {each.local for each in module.imports if _rule_key(each.target) and not _is_sought(each)}
    names |= {each.local for each in module.imports if packages.is_watched(each.module, each.member, context)}
    if b"cuda" in module.source.text or b"cudnn" in module.source.text:
        names |= {each.local for each in module.bind_aliases()}
    return names - {"*"}


def apply_rules(module: Module, mentions: Mentions, local_names: set[str]) -> Iterator[Fact]:
    source = module.source
    for binding in module.imports:
        if packages.is_known(binding.module, binding.member, source.context):
            site = Site(module, binding.statement, binding.imported)
            yield from packages.check_import(site, binding)
            if binding.module.startswith("triton.") and (key := _rule_key(site.name)).count(".") > 1:
                yield from on_name.apply(key, site)

    if mentions.names and b"get_device_properties" in source.text:
        local_names = local_names | set(on_property)
    names = [node for node in map(module.node_at, mentions.names) if node.type == "identifier"]
    for node in [*names, *(node for name in sorted(local_names) for node in module.occurrences(name))]:
        yield from _check_name(module, node)

    strings = ((_string_at(module, offset), word) for offset, word in mentions.in_strings)
    checks = [(string, check) for string, word in strings if string for check in on_string[word]]
    if source.path.name == "setup.py":
        checks += [(string, setup_script.check_string) for string in descendants(module.root, "string")]
    for string, check in dict.fromkeys(checks):
        if string not in module.claimed:
            yield from check(Site(module, string, literal(string) or ""))


def _is_sought(binding: Binding) -> bool:
    return binding.target.endswith(f".{binding.local}") and binding.local.encode() in sought_names()


@cache
def _rule_key(name: str) -> str:
    return name if name in on_name or not name else _rule_key(name.rpartition(".")[0])


def _check_name(module: Module, identifier: Node) -> Iterable[Fact]:
    word, outer = text(identifier), module.ancestors(identifier)[0]
    if outer.type == "keyword_argument" and field(outer, "name") == identifier:
        return on_keyword.apply(word, Site(module, outer, word))
    if outer.type == "function_definition":
        return on_definition.apply(word, Site(module, identifier, word))
    is_attribute = outer.type == "attribute" and field(outer, "attribute") == identifier
    if not (is_attribute or module.is_reference(identifier)):
        return ()

    whole = identifier
    for around in module.ancestors(identifier):
        if around.type != "attribute":
            break
        whole = around
    name = module.resolve(whole)
    if name and (facts := _check_imported(Site(module, whole, name))) is not None:
        return facts
    # What hangs off another library, such as `cv2.cuda`, is that library's own affair.
    top = name.partition(".")[0]
    if is_attribute and (not top or top in module.source.context.own_modules or top in module.source.context.stems):
        return (on_property if word in on_property else on_attribute).apply(word, Site(module, outer, word))
    return ()


def _check_imported(site: Site) -> Iterable[Fact] | None:
    module, first = site.module, site.node
    while first.type == "attribute":
        first = field(first, "object")
    bindings = module.bindings_of(first)
    if key := _rule_key(site.name):
        # A name that is imported from two places, or assigned as well, may be something else when it is used.
        is_assigned = bool(bindings and bindings[0].member and module.assignments(text(first)))
        facts = on_name.apply(key, site)
        return map(unedited, facts) if is_assigned or len({each.target for each in bindings}) > 1 else facts
    if bindings and packages.is_watched(bindings[0].module, bindings[0].member, module.source.context):
        return packages.check_use(site, bindings[0])
    return None


def _string_at(module: Module, offset: int) -> Node | None:
    """The string whose text holds `offset`, unless it is a docstring."""
    node = module.node_at(offset)
    if node.type != "string_content":
        return None
    string = module.ancestors(node)[0]
    outer = module.ancestors(string)[0]
    return None if outer.type in ("expression_statement", "module", "block") else string
