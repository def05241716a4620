//! Writes a method of a union for each field that all its variants have.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::ident;
use super::rust_type::RustType;
use super::writer::{Writer, annotations};
use crate::identifiers::Scope;
use crate::ir::{Body, Field, Notes};

/// The methods that a union has, or that a well-known trait would give it. A method for a field of
/// such a name would clash with that or hide it, so it gains a `_`.
const RESERVED_METHODS: &[&str] = &[
    "as_ref",
    "borrow",
    "clone",
    "deref",
    "deserialize",
    "eq",
    "fmt",
    "from",
    "from_json",
    "from_value",
    "hash",
    "into",
    "ne",
    "read",
    "serialize",
    "to_owned",
    "try_from",
    "try_into",
    "validate",
];

/// A field of the struct that one variant holds.
struct VariantField<'a> {
    variant: &'a Ident,
    field: &'a Field,
    rust_type: &'a RustType,
}

/// How a method lends the value of a field.
#[derive(PartialEq)]
enum Loan<'a> {
    /// As `&str`, from a `String` or an enum of strings.
    Text,
    /// As a slice of these items.
    Slice(&'a RustType),
    /// As a reference to this type, which the field holds with or without a box.
    Reference(&'a RustType),
}

impl<'a> Loan<'a> {
    fn of(rust_type: &'a RustType) -> Self {
        match rust_type {
            RustType::String => Self::Text,
            RustType::Vec(item) => Self::Slice(item),
            other => Self::Reference(other.unboxed()),
        }
    }
}

impl Writer<'_> {
    /// The methods of a union whose `variants` have these names. There are none unless every
    /// variant holds a struct.
    pub(super) fn shared_field_methods(&self, variants: &[Ident]) -> TokenStream {
        let structs = variants.iter().zip(self.parts).map(|(name, part)| self.fields(name, part));
        let Some(structs) = structs.collect::<Option<Vec<_>>>() else { return quote!() };
        let Some(first) = structs.first() else { return quote!() };

        let mut names = Scope::default();
        let mut methods = TokenStream::new();
        for VariantField { field, .. } in first {
            let in_each = structs
                .iter()
                .map(|fields| fields.iter().find(|other| other.field.member == field.member));
            if let Some(shared) = in_each.collect::<Option<Vec<_>>>()
                && let Some(loan) = self.common_loan(&shared)
            {
                let suffix = if RESERVED_METHODS.contains(&field.name.as_str()) { "_" } else { "" };
                let name = names.take_numbered(&format!("{}{suffix}", field.name));
                methods.extend(self.shared_field_method(&ident(&name), &shared, &loan));
            }
        }
        methods
    }

    /// The fields of the struct that `variant` holds as `part`; `None` if that is no struct.
    fn fields<'a>(&'a self, variant: &'a Ident, part: &RustType) -> Option<Vec<VariantField<'a>>> {
        let RustType::Named(id) = part.unboxed() else { return None };
        let Body::Struct { fields, .. } = &self.ir.types[*id].body else { return None };
        let typed = fields.iter().zip(&self.layout[*id]);
        Some(typed.map(|(field, rust_type)| VariantField { variant, field, rust_type }).collect())
    }

    /// One way to lend all of the `shared` fields; `None` if their types have nothing in common.
    fn common_loan<'a>(&self, shared: &[&VariantField<'a>]) -> Option<Loan<'a>> {
        let first = Loan::of(shared.first()?.rust_type);
        if shared.iter().all(|other| Loan::of(other.rust_type) == first) {
            return Some(first);
        }

        // A tag has an enum of its own in each variant.
        let is_text = |other: &&VariantField<'_>| {
            *other.rust_type == RustType::String || self.is_enum_of_strings(other.rust_type)
        };
        shared.iter().all(is_text).then_some(Loan::Text)
    }

    fn is_enum_of_strings(&self, rust_type: &RustType) -> bool {
        matches!(rust_type, RustType::Named(id) if matches!(self.ir.types[*id].body, Body::Strings(_)))
    }

    fn shared_field_method(
        &self,
        name: &Ident,
        shared: &[&VariantField<'_>],
        loan: &Loan<'_>,
    ) -> TokenStream {
        let lent = match loan {
            Loan::Text => quote!(str),
            Loan::Slice(item) => {
                let item = self.spell(item);
                quote!([#item])
            }
            Loan::Reference(rust_type) => self.spell(rust_type),
        };
        let is_always_there = shared.iter().all(|other| other.field.is_required);
        let result = if is_always_there { quote!(&#lent) } else { quote!(Option<&#lent>) };

        let arms = shared.iter().map(|other| {
            let variant = other.variant;
            let mut value = self.lend(other, loan);
            if other.field.is_required && !is_always_there {
                value = quote!(Some(#value));
            }
            quote!(Self::#variant(variant) => #value)
        });
        let annotations = annotations(&Notes {
            description: Some(format!("`{}`, which every variant has.", shared[0].field.name)),
            is_deprecated: shared.iter().all(|other| other.field.notes.is_deprecated),
            source: None,
        });
        quote!(#annotations #[inline] pub fn #name(&self) -> #result { match self { #(#arms),* } })
    }

    /// The expression that lends a field of `variant`. It is an `Option` if the field is optional.
    fn lend(&self, shared: &VariantField<'_>, loan: &Loan<'_>) -> TokenStream {
        let name = ident(&shared.field.name);
        let is_required = shared.field.is_required;

        if *loan == Loan::Text && self.is_enum_of_strings(shared.rust_type) {
            let strings = self.spell(shared.rust_type);
            return match is_required {
                true => quote!(variant.#name.as_str()),
                false => quote!(variant.#name.map(#strings::as_str)),
            };
        }
        match shared.rust_type {
            _ if is_required => quote!(&variant.#name),
            RustType::String | RustType::Vec(_) | RustType::Box(_) => {
                quote!(variant.#name.as_deref())
            }
            _ => quote!(variant.#name.as_ref()),
        }
    }
}

#[cfg(test)]
mod tests {
    use conformkit_schemas::SchemaLoader;
    use serde_json::{Value, json};

    use crate::backends::rust::{Home, Items, formatted};
    use crate::lower;
    use crate::settings::Settings;

    /// The signatures of the methods that take `&self` in the union of these objects, but `validate`.
    fn methods(objects: Value) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let files = [folder.path().join("a.json")];
        std::fs::write(&files[0], json!({"type": "object", "oneOf": objects}).to_string()).unwrap();
        let settings = Settings::default();
        let loader = SchemaLoader::new(&files, &[]);
        let ir = lower::schemas(folder.path(), &files, &loader, &settings).unwrap().ir;

        let items = Items::of(&ir, &settings, Home::BuildScript).unwrap();
        let source = formatted(items.module(Some(0))).unwrap();
        let (_, from_impl) = source.split_once("impl Root {").unwrap();
        let lines = from_impl.lines().take_while(|line| !line.contains("fn validate(&self)"));
        let signatures = lines.filter_map(|line| line.trim().strip_prefix("pub fn "));
        signatures.map(|signature| signature.trim_end_matches(" {").to_owned()).collect()
    }

    fn variant(tag: &str, mut properties: Value, required: &[&str]) -> Value {
        properties["tag"] = json!({"const": tag});
        json!({"properties": properties, "required": ([required, &["tag"]].concat())})
    }

    #[test]
    fn a_field_is_optional_unless_every_variant_requires_it() {
        let properties = json!({"id": {"type": "boolean"}, "notes": {"type": "array"}});
        let found = methods(json!([
            variant("a", properties.clone(), &["id", "notes"]),
            variant("b", properties, &["id"]),
        ]));
        let expected =
            ["id(&self) -> &bool", "notes(&self) -> Option<&[exact::Value]>", "tag(&self) -> &str"];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_field_that_a_variant_lacks_or_types_otherwise_has_no_method() {
        let found = methods(json!([
            variant("a", json!({"own": {}, "size": {"type": "string"}}), &[]),
            variant("b", json!({"size": {"type": "boolean"}}), &[]),
        ]));
        assert_eq!(found, ["tag(&self) -> &str"]);
    }

    #[test]
    fn a_field_does_not_hide_a_method() {
        let properties = json!({"clone": {"type": "string"}, "validate": {"type": "string"}});
        let found =
            methods(json!([variant("a", properties.clone(), &[]), variant("b", properties, &[])]));
        assert_eq!(found[0], "clone_(&self) -> Option<&str>");
        assert_eq!(found[2], "validate_(&self) -> Option<&str>");
    }
}
