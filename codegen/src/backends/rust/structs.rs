//! Writes a struct: its fields, how it is read, and the methods that build it.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::derives::is_constant;
use super::rust_type::RustType;
use super::writer::{Pieces, Writer, annotations, deprecation};
use super::{doc, ident};
use crate::identifiers::Scope;
use crate::ir::{Body, Field, Rest};

/// A field with its Rust name and type.
struct RustField<'a> {
    field: &'a Field,
    name: Ident,
    /// The type of the value. An optional field has this in an `Option`.
    rust_type: &'a RustType,
}

/// The field that holds the undeclared members.
struct RestField<'a> {
    name: Ident,
    map_type: &'a RustType,
    value_type: &'a RustType,
}

/// How a method takes the value of a field.
struct Parameter {
    /// The parameter's type.
    declared: TokenStream,
    /// What follows the parameter's name to give the field's type: `.into()`, or nothing.
    conversion: TokenStream,
}

impl Writer<'_> {
    pub(super) fn struct_pieces(&self, fields: &[Field], rest: Option<&Rest>) -> Pieces {
        let fields: Vec<RustField<'_>> = fields
            .iter()
            .zip(self.parts)
            .map(|(field, rust_type)| RustField { field, name: ident(&field.name), rust_type })
            .collect();
        let rest = match (rest, self.parts.last()) {
            (Some(rest), Some(map_type @ RustType::Map(value_type))) => {
                Some(RestField { name: ident(&rest.name), map_type, value_type })
            }
            _ => None,
        };
        let rest = rest.as_ref();

        let mut declarations: Vec<TokenStream> =
            fields.iter().map(|field| self.field_declaration(field)).collect();
        declarations.extend(rest.map(|rest| self.rest_declaration(rest)));

        let mut methods = self.constructor(&fields, rest);
        let mut method_names = Scope::default();
        for optional in fields.iter().filter(|typed| !typed.field.is_required) {
            methods.extend(self.setter(optional, &mut method_names));
            methods.extend(self.default_getter(optional, &mut method_names));
        }

        let name = &self.name;
        Pieces {
            item: quote!(pub struct #name { #(#declarations),* }),
            methods,
            impls: quote!(),
            read: self.read_struct(&fields, rest),
        }
    }

    fn field_declaration(
        &self,
        RustField { field, name, rust_type }: &RustField<'_>,
    ) -> TokenStream {
        let member = &field.member;
        let mut attributes = annotations(&field.notes);
        if *member != field.name {
            attributes.extend(quote!(#[serde(rename = #member)]));
        }

        let mut rust_type = (*rust_type).clone();
        if !field.is_required {
            attributes.extend(quote!(#[serde(skip_serializing_if = "Option::is_none")]));
            rust_type = RustType::Option(Box::new(rust_type));
        }
        attributes.extend(self.serialize_with(&rust_type));

        let rust_type = self.spell(&rust_type);
        quote!(#attributes pub #name: #rust_type)
    }

    fn rest_declaration(&self, RestField { name, map_type, .. }: &RestField<'_>) -> TokenStream {
        let docs = doc("The members that have no field of their own.");
        let serialize_with = self.serialize_with(map_type);
        let map_type = self.spell(map_type);
        quote!(#docs #[serde(flatten)] #serialize_with pub #name: #map_type)
    }

    /// The body of `read`, which collects the members in a tuple of options and then moves them
    /// into the struct.
    ///
    /// Its loop has one early return, however many fields there are. With one for each field, the
    /// code that drops what has been read so far would grow with the square of their number.
    fn read_struct(&self, fields: &[RustField<'_>], rest: Option<&RestField<'_>>) -> TokenStream {
        let declare_rest = rest.is_some().then(|| quote!(let mut others = exact::Map::default();));
        let move_rest = rest.map(|RestField { name, .. }| quote!(#name: others));
        let read_undeclared = match rest {
            Some(rest) => {
                let reader = self.reader(rest.value_type);
                quote!(member.keep::<#reader, _>(&mut others))
            }
            None => quote!(member.refuse()),
        };
        if fields.is_empty() {
            return quote! {
                #declare_rest
                for member in json.members()? { #read_undeclared?; }
                Ok(Self { #move_rest })
            };
        }

        let mut match_arms = Vec::new();
        let mut required = Vec::new();
        let mut values = Vec::new();
        for (index, RustField { field, name, rust_type }) in fields.iter().enumerate() {
            let member = &field.member;
            let index = Literal::usize_unsuffixed(index);
            let fill = self.fill_method(rust_type);
            match_arms.push(quote!(#member => member.#fill(&mut found.#index)));
            if field.is_required {
                required.push(quote!((#member, found.#index.is_some())));
                values.push(quote!(#name: exact::present(found.#index)));
            } else {
                values.push(quote!(#name: found.#index));
            }
        }

        let types = fields.iter().map(|typed| self.spell(typed.rust_type));
        let nones = fields.iter().map(|_| quote!(None));
        let require = (!required.is_empty()).then(|| quote!(exact::require(&[#(#required),*])?;));
        quote! {
            let mut found: (#(Option<#types>,)*) = (#(#nones,)*);
            #declare_rest
            for member in json.members()? {
                match member.name {
                    #(#match_arms,)*
                    _ => #read_undeclared,
                }?;
            }
            #require
            Ok(Self { #(#values,)* #move_rest })
        }
    }

    /// The method of a member that reads its value into an `Option` of `rust_type`.
    fn fill_method(&self, rust_type: &RustType) -> TokenStream {
        if rust_type.has_foreign() {
            let reader = self.reader(rust_type);
            quote!(fill_as::<#reader, _>)
        } else {
            quote!(fill)
        }
    }

    /// How a method takes a `rust_type`. An integer or a list is taken as it is, and not through
    /// `Into`, so that the type of a literal can be inferred.
    fn parameter(&self, rust_type: &RustType) -> Parameter {
        let spelled = self.spell(rust_type);
        let converts = match rust_type {
            RustType::Named(id) => !matches!(self.ir.types[*id].body, Body::Struct { .. }),
            RustType::String | RustType::Number | RustType::Value => true,
            RustType::Box(_) | RustType::Option(_) => true,
            _ => false,
        };
        if converts {
            let declared = quote!(impl ::std::convert::Into<#spelled>);
            Parameter { declared, conversion: quote!(.into()) }
        } else {
            Parameter { declared: spelled, conversion: quote!() }
        }
    }

    /// The method `new`, which takes the required fields. A struct with no required field has
    /// `Default` instead, and a struct that no value fits has neither.
    fn constructor(&self, fields: &[RustField<'_>], rest: Option<&RestField<'_>>) -> TokenStream {
        let has_required = fields.iter().any(|typed| typed.field.is_required);
        let is_impossible = fields.iter().any(|typed| *typed.rust_type == RustType::Never);
        if !has_required || is_impossible {
            return quote!();
        }

        let mut parameters = Vec::new();
        let mut values = Vec::new();
        for RustField { field, name, rust_type } in fields {
            values.push(if !field.is_required {
                quote!(#name: None)
            } else if is_constant(self.ir, rust_type) {
                let constant = self.spell(rust_type);
                quote!(#name: #constant::default())
            } else {
                let Parameter { declared, conversion } = self.parameter(rust_type);
                parameters.push((field.rank, quote!(#name: #declared)));
                if conversion.is_empty() { quote!(#name) } else { quote!(#name: #name #conversion) }
            });
        }
        values.extend(rest.map(|RestField { name, .. }| quote!(#name: exact::Map::default())));

        parameters.sort_by_key(|(rank, _)| *rank);
        let parameters = parameters.into_iter().map(|(_, parameter)| parameter);
        quote! {
            /// One that has only its required members.
            #[inline]
            pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
        }
    }

    /// The method `with_NAME` of an optional field. It sets a nullable field to a value, never to null.
    fn setter(
        &self,
        RustField { field, name, rust_type }: &RustField<'_>,
        method_names: &mut Scope,
    ) -> TokenStream {
        let method = method_names.take_numbered(&format!("with_{}", field.name.trim_matches('_')));
        let method = format_ident!("{method}");

        let value_type = match rust_type {
            RustType::Option(inner) => inner,
            _ => *rust_type,
        };
        let Parameter { declared, conversion } = self.parameter(value_type);
        let value = match rust_type {
            RustType::Option(_) => quote!(Some(value #conversion)),
            _ => quote!(value #conversion),
        };

        let docs = doc(&format!("Sets `{}`.", field.name));
        let deprecated = deprecation(&field.notes);
        quote! {
            #docs
            #deprecated
            #[inline]
            #[must_use]
            pub fn #method(mut self, value: #declared) -> Self { self.#name = Some(#value); self }
        }
    }

    /// The method `NAME_or_default` of an optional field; `None` if the schema gives no default
    /// that the field's type can hold.
    fn default_getter(
        &self,
        RustField { field, name, rust_type }: &RustField<'_>,
        method_names: &mut Scope,
    ) -> Option<TokenStream> {
        let default = field.default.as_ref()?;
        let (result, body) = match (rust_type, default.as_str()) {
            (RustType::Unit, _) => return None,
            (RustType::String, Some(text)) => {
                (quote!(&str), quote!(self.#name.as_deref().unwrap_or(#text)))
            }
            _ => {
                let literal = self.literal(rust_type, default)?;
                let is_copy = self.derives.is_copy(rust_type);
                let given = if is_copy { quote!(*given) } else { quote!(given.clone()) };
                let body = quote!(match &self.#name { Some(given) => #given, None => #literal });
                (self.spell(rust_type), body)
            }
        };

        let method = format!("{}_or_default", field.name.trim_end_matches('_'));
        let method = format_ident!("{}", method_names.take_numbered(&method));
        let docs = doc(&format!("`{}`, or else the schema's default.", field.name));
        let deprecated = deprecation(&field.notes);
        Some(quote!(#docs #deprecated #[inline] pub fn #method(&self) -> #result { #body }))
    }
}
