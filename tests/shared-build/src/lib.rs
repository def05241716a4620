//! Cargo compiles a crate again for each set of features, and so all that depends on it. Depending
//! on this empty crate makes the sets alike, which saves minutes in a cold `cargo test`.
