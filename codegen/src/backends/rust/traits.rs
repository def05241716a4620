//! Writes the two traits of which an implementation under test has one, each with a method for
//! every kind, and the code that calls those methods.

use conformkit_suite::{Problems, Result};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::replacements::parse_type_path;
use super::{Origin, doc, ident};
use crate::identifiers::{Scope, snake};
use crate::ir::Ir;
use crate::settings::Settings;

/// The methods that the traits have besides those of the kinds.
const FIXED_METHODS: &[&str] = &["hello", "take_diagnostics"];

/// `Implementation` and `TypedImplementation`, for one suite.
pub(crate) struct Traits {
    methods: Vec<Method>,
}

/// The method that answers the cases of one kind.
struct Method {
    kind: String,
    name: Ident,
    generated_input: Ident,
    /// The user's own type for the input, if the settings give one.
    custom_input: Option<syn::TypePath>,
    output: Ident,
}

impl Method {
    /// The type of the input. `module` is the path to the generated types.
    fn input(&self, module: &TokenStream) -> TokenStream {
        let generated = &self.generated_input;
        match &self.custom_input {
            Some(custom) => quote!(#custom),
            None => quote!(#module #generated),
        }
    }

    /// The type whose `read` gives the input. A type that has another `exact` than the tests, or
    /// none, is read by its `Deserialize`.
    fn reader(&self, origin: Origin) -> TokenStream {
        let input = self.input(&quote!());
        match origin == Origin::OtherCrate || self.custom_input.is_some() {
            true => quote!(<exact::Foreign as exact::Read<#input>>),
            false => quote!(<#input as exact::Read>),
        }
    }
}

impl Traits {
    /// Fails if `[input]` in the settings names no kind, or no type.
    pub(crate) fn of(ir: &Ir, settings: &Settings) -> Result<Self> {
        let kinds: Vec<&str> = ir.kinds.iter().map(|kind| kind.name.as_str()).collect();
        let mut problems = Problems::default();
        for key in settings.keys.input.keys().filter(|key| !kinds.contains(&key.as_str())) {
            let known = ir.kinds.iter().map(|kind| kind.name.clone());
            problems.push(settings.unknown_key(key, "kind", known));
        }

        let names = Scope::reserving(FIXED_METHODS).take_all(&kinds, snake);
        let mut methods = Vec::new();
        for (kind, name) in ir.kinds.iter().zip(names) {
            let custom_input = settings.keys.input.get(&kind.name);
            let custom_input = custom_input
                .and_then(|text| problems.absorb(parse_type_path(settings, &kind.name, text)));
            methods.push(Method {
                kind: kind.name.clone(),
                name: ident(&name),
                generated_input: ident(&ir.types[kind.input].name),
                custom_input,
                output: ident(&ir.types[kind.output].name),
            });
        }
        problems.fail_or(Self { methods })
    }

    /// An implementation, for a type `Subject`, that declines every case.
    pub(crate) fn stub(&self) -> TokenStream {
        let methods = self.methods.iter().map(|method| {
            let Method { name, output, .. } = method;
            let input = method.input(&quote!(fixtures::));
            quote! {
                fn #name(&mut self, _input: #input) -> Result<fixtures::#output, Refusal> {
                    Err(Refusal::unsupported("not written yet"))
                }
            }
        });
        quote!(impl fixtures::TypedImplementation for Subject { #(#methods)* })
    }

    /// Both traits, and the functions `driver` and `serve`, which put requests to them. They need
    /// the types in scope.
    pub(crate) fn definitions(&self, origin: Origin) -> TokenStream {
        let value = match origin {
            Origin::SameCrate => quote!(exact::Value),
            Origin::OtherCrate => quote!(__Value),
        };
        let methods = || self.methods.iter();
        let kinds: Vec<&String> = methods().map(|method| &method.kind).collect();
        let names: Vec<&Ident> = methods().map(|method| &method.name).collect();
        let inputs: Vec<TokenStream> = methods().map(|method| method.input(&quote!())).collect();
        let outputs = methods().map(|method| &method.output);
        let readers = methods().map(|method| method.reader(origin));
        let docs: Vec<TokenStream> = kinds
            .iter()
            .map(|kind| doc(&format!("Answers a case of the kind \"{kind}\".")))
            .collect();

        quote! {
            /// The implementation under test: one method for each kind of fixture.
            pub trait Implementation {
                #(#docs fn #names(&mut self, input: #inputs) -> conformkit::Reply;)*
                /// What the implementation says about itself.
                fn hello(&self) -> conformkit::Hello { conformkit::Hello::default() }
            }
            /// Like [`Implementation`], with an output of the type that each kind's checks want.
            pub trait TypedImplementation {
                #(#docs fn #names(&mut self, input: #inputs) -> ::std::result::Result<#outputs, conformkit::Refusal>;)*
                /// The diagnostics that go with the answer that was just given.
                fn take_diagnostics(&mut self) -> Vec<#value> { Vec::new() }
                /// What the implementation says about itself.
                fn hello(&self) -> conformkit::Hello { conformkit::Hello::default() }
            }
            impl<_T: TypedImplementation> Implementation for _T {
                #(fn #names(&mut self, input: #inputs) -> conformkit::Reply {
                    conformkit::Reply::from(TypedImplementation::#names(self, input))
                        .with_diagnostics(TypedImplementation::take_diagnostics(self))
                })*
                fn hello(&self) -> conformkit::Hello { TypedImplementation::hello(self) }
            }
            struct _Typed<_T>(_T);
            impl<_T: Implementation> conformkit::Driver for _Typed<_T> {
                fn hello(&self) -> conformkit::Hello { Implementation::hello(&self.0) }
                fn answer(&mut self, kind: &str, input: exact::Json<'_>) -> exact::Result<conformkit::Reply> {
                    match kind {
                        #(#kinds => Ok(Implementation::#names(&mut self.0, #readers::read(input)?)),)*
                        _ => Ok(conformkit::Reply::unsupported(format!("the kind {kind:?} is not in the generated trait"))),
                    }
                }
            }
            /// Lets conformkit put requests to `implementation`.
            pub fn driver(implementation: impl Implementation) -> impl conformkit::Driver { _Typed(implementation) }
            /// Serves `implementation` on stdin and stdout, as an adapter for `conformkit run`.
            pub fn serve(implementation: impl Implementation) -> ::std::io::Result<()> {
                conformkit::serve(driver(implementation))
            }
        }
    }
}
