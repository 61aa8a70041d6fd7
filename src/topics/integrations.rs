//! Physics colliders, replication and rollback, with the crates that games use for them.
#![doc = include_str!("links.md")]
#![doc = include_str!("../../docs/integrations.md")]

#[cfg(feature = "avian2d")]
pub use crate::glue::avian2d::Avian2dSightPlugin;
#[cfg(feature = "avian3d")]
pub use crate::glue::avian3d::Avian3dSightPlugin;
#[cfg(feature = "ggrs")]
pub use crate::glue::ggrs::GgrsSightPlugin;
#[cfg(feature = "replicon")]
pub use crate::glue::replicon::RepliconSightPlugin;
