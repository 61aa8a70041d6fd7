//! What a careful user would write with a physics library: find neighbours by grid, and cast one
//! ray for each pair through parry2d's BVH. It makes the same lists, team masks and tags as we do.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_sightline::Team;
use parry2d::{
    math::{Pose, Vector},
    partitioning::{Bvh, BvhBuildStrategy, BvhWorkspace},
    query::Ray,
    shape::SharedShape,
};

use crate::harness::{RANGE, SMALL_SIDE};

#[derive(Clone, Copy, Debug, Resource)]
pub enum Traversal {
    /// Stops at the first shape that blocks, in any order.
    AnyHit,
    /// parry2d's own ray cast, which takes the nearer branch first.
    NearestHit,
}

impl Traversal {
    pub const ALL: [Self; 2] = [Self::AnyHit, Self::NearestHit];
}

#[derive(Component)]
pub struct Collider {
    shape: SharedShape,
    /// Its index in the BVH, once it is there.
    leaf: Option<u32>,
}

impl Collider {
    pub fn segment(end: Vec2) -> Self {
        Self { shape: SharedShape::segment(Vector::ZERO, vector(end)), leaf: None }
    }

    pub fn rectangle(size: Vec2) -> Self {
        Self { shape: SharedShape::cuboid(size.x / 2.0, size.y / 2.0), leaf: None }
    }

    pub fn circle(radius: f32) -> Self {
        Self { shape: SharedShape::ball(radius), leaf: None }
    }
}

#[derive(Component)]
pub struct Eyes {
    /// The cosine of half its cone, if it has one.
    cone: Option<f32>,
    team: Team,
    /// The targets that it sees, sorted.
    pub targets: Vec<Entity>,
}

impl Eyes {
    pub fn new(fov: f32, team: Team) -> Self {
        Self { cone: (fov < TAU).then(|| (fov / 2.0).cos()), team, targets: Vec::new() }
    }
}

/// A bit for each team that sees a target.
#[derive(Component, Default, PartialEq)]
pub struct Seen(u8);

#[derive(Component)]
struct InSight;

#[derive(Resource, Default)]
struct Colliders {
    bvh: Bvh,
    workspace: BvhWorkspace,
    by_leaf: Vec<(Pose, SharedShape)>,
}

pub fn plugin(traversal: Traversal) -> impl Plugin {
    move |app: &mut App| {
        app.init_resource::<Colliders>()
            .insert_resource(traversal)
            .add_systems(PostUpdate, (refit, look).chain());
    }
}

fn vector(point: Vec2) -> Vector {
    Vector::new(point.x, point.y)
}

/// Builds the BVH in the first update. After that it updates only the shapes that moved.
fn refit(
    mut colliders: ResMut<Colliders>,
    mut moved: Query<(&mut Collider, &Transform), Changed<Transform>>,
) {
    let Colliders { bvh, workspace, by_leaf } = &mut *colliders;
    for (mut collider, transform) in &mut moved {
        let pose = Pose::new(vector(transform.translation.xy()), transform.right().xy().to_angle());
        if let Some(leaf) = collider.leaf {
            by_leaf[leaf as usize].0 = pose;
            bvh.insert_or_update_partially(collider.shape.compute_aabb(&pose), leaf, 0.0);
        } else {
            collider.leaf = Some(by_leaf.len() as u32);
            by_leaf.push((pose, collider.shape.clone()));
        }
    }
    if bvh.is_empty() {
        let boxes = by_leaf.iter().map(|(pose, shape)| shape.compute_aabb(pose));
        *bvh = Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate());
    }
    bvh.refit(workspace);
}

impl Colliders {
    fn blocks(&self, from: Vec2, to: Vec2, traversal: Traversal) -> bool {
        let ray = Ray::new(vector(from), vector(to - from));
        // As with us, a shape hides nothing that stands in it.
        let hit = |leaf: u32| {
            let (pose, shape) = &self.by_leaf[leaf as usize];
            let time = shape.cast_ray(pose, &ray, 1.0, true)?;
            (time > 0.0 && !shape.contains_point(pose, vector(to))).then_some(time)
        };
        match traversal {
            Traversal::AnyHit => self
                .bvh
                .leaves(|node| node.cast_ray(&ray, 1.0) <= 1.0)
                .any(|leaf| hit(leaf).is_some()),
            Traversal::NearestHit => self.bvh.cast_ray(&ray, 1.0, |leaf, _| hit(leaf)).is_some(),
        }
    }
}

/// How many buckets, each a range wide, the grid has along each axis. It has a spare one all round.
const BUCKETS: usize = (SMALL_SIDE as f32 / RANGE) as usize + 4;

fn bucket_at(point: Vec2) -> usize {
    let at = (point / RANGE + 1.5).as_usizevec2();
    at.y * BUCKETS + at.x
}

/// A target in a bucket of the grid.
struct FiledTarget {
    position: Vec2,
    entity: Entity,
    /// Where its mask of teams is.
    index: usize,
}

fn look(
    colliders: Res<Colliders>,
    traversal: Res<Traversal>,
    mut observers: Query<(&mut Eyes, &Transform)>,
    mut targets: Query<(Entity, &Transform, &mut Seen, Has<InSight>)>,
    mut grid: Local<Vec<Vec<FiledTarget>>>,
    mut masks: Local<Vec<u8>>,
    mut list: Local<Vec<Entity>>,
    mut commands: Commands,
) {
    // File each target in its bucket.
    grid.resize_with(BUCKETS * BUCKETS, Vec::new);
    grid.iter_mut().for_each(Vec::clear);
    masks.clear();
    for (entity, transform, ..) in &targets {
        let position = transform.translation.xy();
        grid[bucket_at(position)].push(FiledTarget { position, entity, index: masks.len() });
        masks.push(0);
    }

    // Each observer tests the targets in the 3 × 3 buckets around it.
    for (mut eyes, transform) in &mut observers {
        let from = transform.translation.xy();
        let facing = transform.right().xy();
        list.clear();
        for middle in [bucket_at(from) - BUCKETS, bucket_at(from), bucket_at(from) + BUCKETS] {
            for &FiledTarget { position: to, entity, index } in
                grid[middle - 1..=middle + 1].iter().flatten()
            {
                if from.distance_squared(to) <= RANGE * RANGE
                    && eyes
                        .cone
                        .is_none_or(|least| facing.dot(to - from) >= least * from.distance(to))
                    && !colliders.blocks(from, to, *traversal)
                {
                    list.push(entity);
                    masks[index] |= 1 << eyes.team.0;
                }
            }
        }
        list.sort_unstable();
        if eyes.targets != *list {
            eyes.targets.clone_from(&list);
        }
    }

    // Write the results to the targets. Team 0 is the one on the screen.
    for ((entity, _, mut seen, is_tagged), &mask) in targets.iter_mut().zip(&*masks) {
        seen.set_if_neq(Seen(mask));
        let is_in_sight = mask & 1 != 0;
        if is_in_sight && !is_tagged {
            commands.entity(entity).insert(InSight);
        } else if !is_in_sight && is_tagged {
            commands.entity(entity).remove::<InSight>();
        }
    }
}
