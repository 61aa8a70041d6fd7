//! The edges of what obstacles hide, for drawing it and for finding a part of a disc in view.
//!
//! Between the directions of two neighbouring corners, a view ends at one straight line. So one ray
//! is enough for each such sector:
//!
//! 1. `corners.rs` lists the corners.
//! 2. `borders.rs` follows a ray to the wall or shape that ends the view. Among few walls,
//!    `wall_faces.rs` finds the same wall faster.
//! 3. `stretches.rs` finds the parts of a ray that heights and openings leave in view.
//! 4. `view_outline.rs` puts those together into the whole outline, for a shader.
//!
//! All points and directions here are on the ground.

mod borders;
mod corners;
mod stretches;
#[cfg(feature = "render")]
mod view_outline;
#[cfg(feature = "render")]
mod wall_faces;

pub(crate) use borders::{Border, Face};
#[cfg(feature = "render")]
pub(crate) use view_outline::{OutlineOf, ViewArc, ViewOutline};
