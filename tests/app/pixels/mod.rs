//! What really gets drawn. It needs a GPU or a software driver: `cargo test pixels -- --ignored`.

mod cameras;
mod cones;
mod failing_closed;
#[cfg(feature = "3d")]
mod in_3d;
mod light;
mod mask;
mod overlay;
mod storeys;
mod studio;
mod tiles;
