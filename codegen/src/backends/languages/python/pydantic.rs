//! Lets pydantic read the types, without making them need it or any other library.
//!
//! A few names are replaced as a module is imported. Type checkers see none of that, as it is all
//! under `if not TYPE_CHECKING`. pydantic depends on `typing_extensions`, so where that package is
//! missing, nothing needs replacing.

use std::collections::BTreeSet;

use super::annotations::Annotator;
use super::renamed;

const TYPED_DICT: &str = "    # Before Python 3.12, pydantic takes only the backport of TypedDict.
    try:
        if _sys.version_info < (3, 12):
            from typing_extensions import {TypedDict}
    except ImportError:
        pass
";

const ALIAS_TYPE: &str =
    "    # pydantic can follow a recursive alias only if that knows its own name and module.
    try:
        from typing_extensions import TypeAliasType as _TypeAliasType
    except ImportError:
        def _TypeAliasType(name, value):
            return value
";

const NEVER: &str = r#"    # pydantic does not know Never, so this tells it to refuse every value.
    class _Refusal:
        def refuse(self, value):
            raise ValueError("no value is allowed here")

        def __get_pydantic_core_schema__(self, source, handler):
            from pydantic_core import core_schema
            return core_schema.no_info_plain_validator_function(self.refuse)

        def __get_pydantic_json_schema__(self, schema, handler):
            return {"not": {}}

    from typing import Annotated as _Annotated
    {Never} = _Annotated[{Never}, _Refusal()]
"#;

/// The statement that follows the alias `name`, if its value has a name in quotes.
pub(super) fn named_alias(annotator: &Annotator<'_>, name: &str) -> String {
    let is_checking = annotator.typing("TYPE_CHECKING");
    format!("if not {is_checking}:\n    {name} = _TypeAliasType(\"{name}\", {name})\n")
}

/// The replacements that a module needs, once `annotator` has written all of its types.
pub(super) fn replacements(annotator: &Annotator<'_>) -> String {
    let used: BTreeSet<&str> = annotator.typing.borrow().clone();

    let mut blocks = Vec::new();
    if used.contains("TypedDict") {
        blocks.push("    import sys as _sys\n".to_owned());
        let import = renamed("TypedDict", annotator.typing("TypedDict"));
        blocks.push(TYPED_DICT.replace("{TypedDict}", &import));
    }
    // So far, only `named_alias` can have used this name.
    if used.contains("TYPE_CHECKING") {
        blocks.push(ALIAS_TYPE.to_owned());
    }
    if used.contains("Never") {
        blocks.push(NEVER.replace("{Never}", &annotator.typing("Never")));
    }

    if blocks.is_empty() {
        return String::new();
    }
    format!("\nif not {}:\n{}", annotator.typing("TYPE_CHECKING"), blocks.join("\n"))
}
