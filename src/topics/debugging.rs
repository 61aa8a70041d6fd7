//! Finding out why: warnings, explanations and a live debugger.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/debugging.md")]

#[cfg(feature = "debugger")]
pub use crate::debug::SightDebugPlugin;
#[cfg(feature = "render")]
pub use crate::debug::SightGizmos;
pub use crate::schedule::diagnostics::SightDiagnosticsPlugin;
