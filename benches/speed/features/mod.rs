//! What single features cost. Most parts time one scene with the feature and without it.

pub mod drawing;
pub mod hearing;
pub mod obstacles;
pub mod planning;
pub mod storeys;
pub mod tints;
pub mod worlds;
