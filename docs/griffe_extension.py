"""Adjustments to what Griffe, the source reader of mkdocstrings, puts into the API reference."""

import griffe

PYDANTIC_BASE_CLASS = "tickwise.sim.parameters.Parameters"
LAZY_EXPORT_MODULE = "tickwise.models"
COMPUTED_DEFAULT = "..."


class ApiReferenceExtension(griffe.Extension):
    """The hooks that Griffe calls for each object, after it has loaded the package."""

    def on_module(self, *, mod: griffe.Module, **_: object) -> None:
        _reveal_exported_constants(mod)
        if mod.path == LAZY_EXPORT_MODULE:
            _append_export_links(mod)

    def on_class(self, *, cls: griffe.Class, **_: object) -> None:
        if "__init__" not in cls.members and PYDANTIC_BASE_CLASS in [base.path for base in cls.mro()]:
            _add_pydantic_constructor(cls)
        _copy_signature_to_docstring(cls)

    def on_function(self, *, func: griffe.Function, **_: object) -> None:
        _copy_signature_to_docstring(func)


def _reveal_exported_constants(module: griffe.Module) -> None:
    """Add an empty docstring where there is none, because mkdocstrings omits undocumented objects."""
    for name, attribute in module.attributes.items():
        if name in (module.exports or ()) and attribute.docstring is None:
            attribute.docstring = griffe.Docstring("", parent=attribute)


def _append_export_links(module: griffe.Module) -> None:
    """List the module's exports as links to the pages of the packages that define them."""
    links = [f"- [`{name}`][{module[name].target_path}]" for name in module.exports]
    module.docstring.value += "\n\n" + "\n".join(links)


def _copy_signature_to_docstring(owner: griffe.Class | griffe.Function) -> None:
    """Give each name in an entry such as "seed, until" its own type and default, not those of the first."""
    sections = owner.docstring.parsed if owner.docstring else []
    for section in sections:
        if section.kind is not griffe.DocstringSectionKind.parameters:
            continue
        for entry in section.value:
            if entry.name in owner.parameters:
                parameter = owner.parameters[entry.name]
                entry.annotation = parameter.annotation or entry.annotation
                entry.default = parameter.default


def _add_pydantic_constructor(cls: griffe.Class) -> None:
    """Add an `__init__` with one keyword parameter per field. The inherited one has only `**params`."""
    fields = {}
    for owner in [*reversed(cls.mro()), cls]:
        fields |= {name: member for name, member in owner.members.items() if _is_field(member)}
    parameters = griffe.Parameters(griffe.Parameter("self"), *map(_build_parameter, fields.values()))
    cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))


def _is_field(member: griffe.Object | griffe.Alias) -> bool:
    if member.is_alias or not member.is_attribute or member.is_private or member.annotation is None:
        return False
    return "instance-attribute" in member.labels and not str(member.annotation).startswith("ClassVar")


def _build_parameter(field: griffe.Attribute) -> griffe.Parameter:
    return griffe.Parameter(
        field.name,
        annotation=field.annotation,
        kind=griffe.ParameterKind.keyword_only,
        default=_get_default(field.value),
    )


def _get_default(value: griffe.Expr | str | None) -> griffe.Expr | str | None:
    """Return the default that a field's right-hand side specifies, or None if the field is required."""
    if not isinstance(value, griffe.ExprCall):
        return value
    if value.canonical_name.startswith("_"):  # A private function that builds the field.
        return COMPUTED_DEFAULT
    if value.canonical_path != "pydantic.Field":
        return value
    for argument in value.arguments:
        if not isinstance(argument, griffe.ExprKeyword):
            return argument
        if argument.name == "default":
            return argument.value
        if argument.name == "default_factory":
            return COMPUTED_DEFAULT
    return None
