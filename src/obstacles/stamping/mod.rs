mod entities;
mod grids;
mod obstacle;

pub(super) use entities::{Stamps, stamp_obstacles};
pub(super) use grids::{GridSite, GridSource, stamp_grids};
pub(super) use obstacle::{Obstacle, Site, TileObstacle};
