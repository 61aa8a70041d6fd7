//! Small helpers that every part uses, and that know nothing about sight.

pub(crate) mod cache;
pub(crate) mod public_resources;
pub(crate) mod threads;
pub(crate) mod warnings;
