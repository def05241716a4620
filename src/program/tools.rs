//! What a maintainer does with a suite, besides running it.

pub mod append;
pub mod archive;
pub mod catalogue;
pub mod changelog;
pub mod check;
pub mod explore;
pub mod gallery;
pub mod infer;
pub mod init;
pub mod verify;
pub mod workspace;
