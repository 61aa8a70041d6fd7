//! The plugins for other crates, each against the real crate. They run with `cargo test --all-features`.

#[cfg(feature = "avian2d")]
mod avian2d;
#[cfg(feature = "avian3d")]
mod avian3d;
#[cfg(feature = "ggrs")]
mod ggrs;
#[cfg(feature = "replicon")]
mod replicon;
