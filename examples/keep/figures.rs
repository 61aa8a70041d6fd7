//! The meshes of those who move, and of the crown. Each looks along -z, and has its feet at y = 0.

use bevy::prelude::*;

use crate::masonry::Shapes;

const SKIN: Srgba = Srgba::rgb(0.95, 0.76, 0.6);
const STEEL: Srgba = Srgba::rgb(0.78, 0.8, 0.85);
const GOLD: Srgba = Srgba::rgb(1.0, 0.8, 0.15);

fn person(coat: Srgba) -> Shapes {
    let mut shapes = Shapes::default();
    shapes.add(
        ConicalFrustum { radius_top: 0.17, radius_bottom: 0.3, height: 0.7 },
        Vec3::Y * 0.35,
        coat,
    );
    shapes.add(Sphere::new(0.19).mesh().uv(12, 8), vec3(0.0, 0.86, -0.03), SKIN);
    shapes
}

pub fn thief() -> Mesh {
    let cloak = Srgba::rgb(0.1, 0.7, 0.75);
    let mut shapes = person(cloak);
    shapes.add(Cone::new(0.25, 0.45), vec3(0.0, 1.1, 0.03), cloak);
    shapes.finish()
}

pub fn guard() -> Mesh {
    let mut shapes = person(Srgba::rgb(0.85, 0.15, 0.12));
    shapes.add(Cone::new(0.27, 0.2), Vec3::Y * 1.06, STEEL);
    shapes.add(Cylinder::new(0.025, 1.3), vec3(0.33, 0.65, -0.1), Srgba::rgb(0.4, 0.27, 0.15));
    shapes.add(Cone::new(0.07, 0.25), vec3(0.33, 1.4, -0.1), STEEL);
    shapes.finish()
}

pub fn crown() -> Mesh {
    let mut shapes = Shapes::default();
    shapes.add(Cylinder::new(0.3, 0.5), Vec3::Y * 0.25, Srgba::rgb(0.5, 0.1, 0.3));
    shapes.add(Cylinder::new(0.22, 0.14), Vec3::Y * 0.57, GOLD);
    for point in 0..6_u8 {
        let place = Vec2::from_angle(f32::from(point) * std::f32::consts::FRAC_PI_3) * 0.17;
        shapes.add(Cone::new(0.06, 0.2), vec3(place.x, 0.72, place.y), GOLD);
    }
    shapes.finish()
}
