//! Small tools that every part uses, and that know nothing about sight.
//!
//! They do not depend on each other. `cache.rs` and `threads.rs` make large scenes fast, and `warnings.rs` and
//! `public_resources.rs` deal with a game's mistakes.

pub(crate) mod cache;
pub(crate) mod public_resources;
pub(crate) mod threads;
pub(crate) mod warnings;
