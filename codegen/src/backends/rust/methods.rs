//! The traits that an implementation has one of, with a method for each kind, and the glue that calls them.

use conformkit_suite::{Problems, Result};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{doc, ident};
use crate::identifiers::{Scope, snake};
use crate::ir::Ir;
use crate::settings::Settings;

/// The method of each kind.
pub(crate) struct Methods(Vec<Method>);

struct Method {
    kind: String,
    name: Ident,
    input: Ident,
    /// The type that the settings give it instead of `input`.
    own_input: Option<syn::TypePath>,
    output: Ident,
}

impl Method {
    /// The type of its input. `module` is the path to the generated ones.
    fn input(&self, module: &TokenStream) -> TokenStream {
        let generated = &self.input;
        self.own_input.as_ref().map_or(quote!(#module #generated), |own| quote!(#own))
    }
}

impl Methods {
    pub(crate) fn of(ir: &Ir, settings: &Settings) -> Result<Self> {
        let kinds = Vec::from_iter(ir.kinds.iter().map(|kind| kind.name.as_str()));
        let mut problems = Problems::default();
        for unknown in settings.keys.input.keys().filter(|kind| !kinds.contains(&kind.as_str())) {
            problems.push(settings.unknown_key(
                unknown,
                "kind",
                kinds.iter().map(|it| (*it).to_owned()),
            ));
        }
        let names = Scope::reserving(&["hello", "take_diagnostics"]).take_all(&kinds, snake);
        let mut methods = Vec::new();
        for (kind, name) in ir.kinds.iter().zip(names) {
            let own_input = settings.keys.input.get(&kind.name).and_then(|text| {
                let mistake = format!("is given {text:?}, which is not the path of a Rust type");
                problems
                    .absorb(syn::parse_str(text).map_err(|_| settings.problem(&kind.name, mistake)))
            });
            let [input, output] = [kind.input, kind.output].map(|id| ident(&ir.types[id].name));
            methods.push(Method {
                kind: kind.name.clone(),
                name: ident(&name),
                input,
                own_input,
                output,
            });
        }
        problems.or(Self(methods))
    }

    /// An implementation, for a type `Subject`, that declines every case.
    pub(crate) fn stub(&self) -> TokenStream {
        let methods = self.0.iter().map(|method| {
            let (name, input, output) =
                (&method.name, method.input(&quote!(fixtures::)), &method.output);
            quote! {
                fn #name(&mut self, _input: #input) -> Result<fixtures::#output, Refusal> {
                    Err(Refusal::unsupported("not written yet"))
                }
            }
        });
        quote!(impl fixtures::TypedImplementation for Subject { #(#methods)* })
    }

    pub(crate) fn interface(&self) -> TokenStream {
        let kinds = Vec::from_iter(self.0.iter().map(|method| &method.kind));
        let names = Vec::from_iter(self.0.iter().map(|method| &method.name));
        let inputs = Vec::from_iter(self.0.iter().map(|method| method.input(&quote!())));
        let outputs = self.0.iter().map(|method| &method.output);
        let readers = self.0.iter().map(|Method { input, own_input, .. }| match own_input {
            Some(own) => quote!(<exact::Foreign as exact::Read<#own>>),
            None => quote!(<#input as exact::Read>),
        });
        let docs = Vec::from_iter(
            kinds.iter().map(|kind| doc(&format!("Answers a case of the kind \"{kind}\"."))),
        );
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
                fn take_diagnostics(&mut self) -> Vec<exact::Value> { Vec::new() }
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
