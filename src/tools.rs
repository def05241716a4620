//! What a maintainer does with a suite, besides running it.

#[cfg(feature = "cli")]
pub mod append;
#[cfg(feature = "cli")]
pub mod archive;
#[cfg(feature = "cli")]
pub mod catalogue;
#[cfg(feature = "cli")]
pub mod changelog;
#[cfg(feature = "cli")]
pub mod check;
pub mod coverage;
#[cfg(feature = "cli")]
pub mod explore;
#[cfg(feature = "cli")]
pub mod gallery;
#[cfg(feature = "cli")]
pub mod infer;
#[cfg(feature = "cli")]
pub mod init;
pub mod model;
#[cfg(feature = "cli")]
pub mod verify;
#[cfg(feature = "cli")]
pub mod workspace;
