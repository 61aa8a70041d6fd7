//! Replication with bevy_replicon: each client gets only what its team sees.
//!
//! Entities go through replicon's own visibility, which `entities.rs` sets. The fog and the team's memories go in a
//! message of this crate, the *news* of `news.rs`, which `server.rs` writes and `client.rs` reads. Replicon delivers the
//! news after the entities of the same tick.

mod client;
mod entities;
mod news;
mod server;

use bevy::prelude::*;
use bevy_replicon::prelude::*;

/// Sends each client of bevy_replicon only the entities that its team sees, and that team's fog.
///
/// Add it to the server and to the clients, after `RepliconPlugins` and [`SightlinePlugin`](crate::SightlinePlugin). On the
/// server, put a [`Team`](crate::Team) on each client's entity. A client with none sees no unit.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_replicon::prelude::*;
/// use bevy_sightline::prelude::*;
///
/// fn plugin(app: &mut App) {
///     app.add_plugins((RepliconPlugins, SightlinePlugin::default(), RepliconSightPlugin))
///         .add_systems(Update, seat_players);
/// }
///
/// fn seat_players(newcomers: Query<Entity, Added<AuthorizedClient>>, mut seated: Local<u8>, mut commands: Commands) {
///     for client in &newcomers {
///         commands.entity(client).insert(Team(*seated % 2));
///         *seated += 1;
///     }
/// }
/// ```
#[doc(alias = "interest management", alias = "multiplayer", alias = "network")]
#[derive(Clone, Copy, Debug, Default)]
pub struct RepliconSightPlugin;

impl Plugin for RepliconSightPlugin {
    fn build(&self, app: &mut App) {
        super::check_has_sight::<Self>(app);
        assert!(
            app.is_plugin_added::<RepliconSharedPlugin>(),
            "RepliconSightPlugin needs `RepliconPlugins`. Add those first."
        );
        app.add_server_message::<news::SightNews>(Channel::Ordered);
        if app.is_plugin_added::<ServerPlugin>() {
            server::plugin(app);
        }
        if app.is_plugin_added::<ClientPlugin>() {
            client::plugin(app);
        }
    }
}
