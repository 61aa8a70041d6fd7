//! What really gets drawn. It needs a GPU or a software driver: `cargo test pixels -- --ignored`.

mod cameras;
mod light;
mod mask;
mod overlay;
mod storeys;
mod studio;
mod tiles;
