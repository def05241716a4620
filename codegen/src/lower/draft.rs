//! Types while they are being worked out. `freeze` turns them into the types of the IR.

use conformkit_schemas::{NodeId, Types};

use super::expression::Expression;
use crate::identifiers::singular;
use crate::ir::{Body, ModuleId, Role, TypeId};

/// A type that may still lack its name and its body, and may turn out to be unused.
pub(super) struct Draft {
    /// The inputs and outputs of a suite are in one more module, after those of the schemas.
    pub module: ModuleId,
    /// Empty until all types are known, except for a root, an input or an output.
    pub name: String,
    pub role: Role,
    /// The subschema that the type stands for, if there is exactly one.
    pub node: Option<NodeId>,
    /// What the type was made from. It is empty for the newtype of a root or a definition, and
    /// for the struct of a variant.
    pub expression: Expression,
    /// For a union or a newtype that stands for only one JSON type of `expression`, that type.
    pub json_type: Option<Types>,
    pub hint: NameHint,
    pub body: Body,
}

/// Where a type is used. A type whose schema gives it no name is named from this.
#[derive(Clone, Debug)]
pub(super) struct NameHint {
    pub module: ModuleId,
    /// The type that holds this one.
    pub parent: Option<TypeId>,
    /// A word for the type's place in its parent, such as the name of a field. It may be empty.
    pub word: String,
    /// What is appended to the word, and would say nothing by itself, such as `Item`.
    pub suffix: String,
}

impl NameHint {
    /// The hint for a type that `parent` holds in a field or a variant called `word`.
    pub(super) fn word(module: ModuleId, parent: TypeId, word: &str) -> Self {
        Self { module, parent: Some(parent), word: word.to_owned(), suffix: String::new() }
    }

    /// The hint for a type that is named like `parent`, followed by `suffix`.
    pub(super) fn suffix(module: ModuleId, parent: TypeId, suffix: &str) -> Self {
        Self { module, parent: Some(parent), word: String::new(), suffix: suffix.to_owned() }
    }

    /// This hint with a longer suffix.
    pub(super) fn followed_by(&self, suffix: &str) -> Self {
        Self { suffix: format!("{}{suffix}", self.suffix), ..self.clone() }
    }

    /// The hint for an item of the list, or a value of the map, that has this hint. A plural word
    /// becomes singular, and any other gains the `suffix`.
    pub(super) fn for_element(&self, suffix: &str) -> Self {
        if self.suffix.is_empty() && !self.word.is_empty() {
            return Self { word: singular(&self.word, suffix), ..self.clone() };
        }
        self.followed_by(suffix)
    }
}
