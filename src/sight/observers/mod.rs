//! What sees, and the cells that it sees.
//!
//! [`components`] and [`flare`] have what a game puts on an entity. Each update then takes these steps:
//!
//! 1. [`read`] copies the components that changed into each observer's [`state`], which notes how much
//!    of its view is stale.
//! 2. [`storeys`] keeps a copy of each observer for every other storey of its place.
//! 3. [`refresh`] adds the observers near a changed obstacle or light, which it finds through [`index`].
//! 4. On each thread a [`viewer`] works out new views for the stale observers.
//! 5. [`views`] stores them, for fog and detection to read.

mod components;
mod flare;
mod index;
mod read;
mod refresh;
mod state;
mod storeys;
mod viewer;
mod views;

pub use components::{ExactSight, Observer};
pub use flare::Flare;

pub(crate) use flare::FlarePhase;
pub(super) use flare::count_down_flares;
pub(crate) use index::ObserverIndex;
pub(super) use read::read_observers;
pub(super) use refresh::refresh_observers;
pub(super) use state::Listing;
pub(crate) use state::ObserverState;
pub(super) use storeys::copy_to_storeys;
pub(crate) use viewer::Viewer;
pub(crate) use views::{
    Group, Interest, Profile, Stretch, Turn, View, ViewBlock, ViewId, Views, Watch, Watcher, touch,
};
