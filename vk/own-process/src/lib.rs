//! A `#[test]` attribute that moves the test into a process of its own. The renderer's tests say why
//! they need it, in `vk/tests/render/own_process.rs`.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Declares a test that ends at once if `crate::own_process::passed_in_child()` returns true.
#[proc_macro_attribute]
pub fn test(_: TokenStream, function: TokenStream) -> TokenStream {
    let code = |text: &str| text.parse::<TokenStream>().expect("the text is Rust");
    let mut signature = Vec::from_iter(function);
    let Some(TokenTree::Group(body)) = signature.pop() else { panic!("a test must be a function") };

    let mut statements = code("if crate::own_process::passed_in_child() { return; }");
    statements.extend(body.stream());
    let mut longer_body = Group::new(Delimiter::Brace, statements);
    longer_body.set_span(body.span());

    let mut test = code("#[::core::prelude::v1::test]");
    test.extend(signature.into_iter().chain([longer_body.into()]));
    test
}
