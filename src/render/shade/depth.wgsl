// Lays a shade on all that a 3D camera has drawn, by its depth buffer. `with_msaa.wgsl` or `without_msaa.wgsl`
// says which sample of a pixel that reads.

// How far in front of a surface its fog is looked up, in tiles. So the face of a wall has the fog of the floor
// before it, and a ceiling has that of the storey below.
const SIGHTLINE_CLEARANCE: f32 = 0.08;

struct SightlineFragment {
    @builtin(position) position: vec4<f32>,
    @location(0) @interpolate(flat, either) instance: u32,
}

// The quad covers the box that the area and its heights make, or the whole screen if a corner is behind the camera.
@vertex
fn sightline_vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> SightlineFragment {
    var low = vec2(1.0);
    var high = vec2(-1.0);
    var is_bounded = sightline_area.heights.x > -1e5 && sightline_area.heights.y < 1e5;
    for (var corner = 0; corner < 8; corner++) {
        let cell = select(vec2<f32>(sightline_area.cells.xy) - 1.0, vec2<f32>(sightline_area.cells.zw) + 1.0, vec2(corner % 2, corner / 2 % 2) == vec2(1));
        let world = sightline_area.origin + sightline_times(sightline_area.world_from_grid, cell);
        let height = select(sightline_area.heights.x - 0.5, sightline_area.heights.y + 0.5, corner >= 4);
        let clip = sightline_view.clip_from_world * vec4(world.x, sightline_area.floor + height * sightline_area.tile_height, world.y, 1.0);
        is_bounded = is_bounded && clip.w > 1e-3;
        low = min(low, clip.xy / clip.w);
        high = max(high, clip.xy / clip.w);
    }
    low = select(vec2(-1.0), clamp(low, vec2(-1.0), vec2(1.0)), is_bounded);
    high = select(vec2(1.0), clamp(high, vec2(-1.0), vec2(1.0)), is_bounded);
    return SightlineFragment(vec4(mix(low, high, vec2(f32(index % 2u), f32(index / 2u))), 0.0, 1.0), instance);
}

fn sightline_depth_at(position: vec2<f32>, index: i32) -> f32 {
    let viewport = sightline_view.viewport;
    let is_inside = all(position >= viewport.xy) && all(position < viewport.xy + viewport.zw);
    return select(0.0, sightline_read_depth(vec2<i32>(position), index), is_inside);
}

fn sightline_world_at(position: vec2<f32>, depth: f32) -> vec3<f32> {
    let world = sightline_view.world_from_clip * vec4(sightline_on_screen(position), depth, 1.0);
    return world.xyz / world.w;
}

// Returns the step in the world to the next pixel on the same surface. At the edge of a mesh, it uses the side
// on which the depth changes most evenly.
fn sightline_along_surface(position: vec2<f32>, index: i32, depth: f32, here: vec3<f32>, step: vec2<f32>) -> vec3<f32> {
    let near = vec2(sightline_depth_at(position - step, index), sightline_depth_at(position + step, index));
    let far = vec2(sightline_depth_at(position - 2.0 * step, index), sightline_depth_at(position + 2.0 * step, index));
    let bends = abs(2.0 * near - far - depth);
    let side = select(1.0, -1.0, bends.x < bends.y);
    let next = select(near.y, near.x, bends.x < bends.y);
    return side * (sightline_world_at(position + side * step, select(next, depth, next == 0.0)) - here);
}

// Finds the place and the normal of one depth sample, and returns the shade there.
fn sightline_shade_of_sample(position: vec2<f32>, index: i32) -> Shade {
    let depth = sightline_depth_at(position, index);
    let here = sightline_world_at(position, max(depth, 1e-20));
    let point = sightline_point_at(here.xz);
    let cells = vec4<f32>(sightline_area.cells);
    // A depth of 0 is the sky.
    if depth == 0.0 || any(point < cells.xy - 1.0) || any(point > cells.zw + 1.0) {
        discard;
    }
    let right = sightline_along_surface(position, index, depth, here, vec2(1.0, 0.0));
    let down = sightline_along_surface(position, index, depth, here, vec2(0.0, 1.0));
    let across = cross(down, right);
    let normal = across / max(length(across), 1e-30);
    let place = here + normal * SIGHTLINE_CLEARANCE * sightline_area.tile_height;

    // The third height is the floor of the first storey that the camera leaves out.
    let heights = sightline_area.heights;
    let height = min((place.y - sightline_area.floor) / sightline_area.tile_height, heights.z - 0.05);
    if height < heights.x || height >= heights.y {
        discard;
    }
    let size = distance(sightline_world_at(position + vec2(1.0, 0.0), depth), here);
    return sightline_shade_on(place.xz, size, height, normal.y);
}
