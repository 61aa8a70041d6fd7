//! What sees: its components, and the state that is kept for each.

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
pub(crate) use index::ObserverIndex;
pub(crate) use state::ObserverState;
pub(crate) use viewer::Viewer;
pub(crate) use views::{
    Group, Interest, Profile, Stretch, Turn, View, ViewBlock, ViewId, Views, Watch, Watcher, touch,
};
pub(super) use {
    flare::count_down_flares, read::read_observers, refresh::refresh_observers, state::Listing,
    storeys::copy_to_storeys,
};
