mod cargo;
mod casts;
mod course;
mod flat_lines;
mod line_ends;
mod positions;
mod scenery;
mod silhouettes;
mod solids;
mod walking;

pub(crate) use cargo::{Cargo, Load};
pub(crate) use casts::{Cast, Caster};
pub(crate) use line_ends::{Aim, Blocker, BlockerKind, Viewpoint, WallTest};
pub(crate) use positions::{Optics, OpticsInputs, Positions};
pub(crate) use scenery::Scenery;
pub(crate) use silhouettes::{Border, Face};
#[cfg(feature = "render")]
pub(crate) use silhouettes::{Fan, FanArc, FanOf};
pub(crate) use walking::{Foothold, Walker};

pub(super) use positions::{WallContacts, reread_near_changed_walls};
pub(super) use walking::KERB;
