// The start of the shaders for fog, light and masks. Each of those adds a function `sightline_shade`.
// They have no preprocessor directives, so that they do not depend on Bevy's shader tooling.
// A game's shader is joined to them as plain text, so names that it may not use have a prefix.

// What becomes of the colour under a pixel: `under * keep + add`, in linear colour.
struct Shade {
    keep: vec3<f32>,
    add: vec3<f32>,
    saturation: f32,
}

struct SightlinePixel {
    world: vec2<f32>,
    // In the lattice of the map, where the centres of cells are whole numbers.
    point: vec2<f32>,
    cell: vec2<i32>,
    // In world units.
    size: f32,
    is_hex: bool,
}

// The start of Bevy's own struct.
struct SightlineView {
    clip_from_world: mat4x4<f32>,
    unjittered_clip_from_world: mat4x4<f32>,
    world_from_clip: mat4x4<f32>,
    unused: array<mat4x4<f32>, 4>,
    position: vec4<f32>,
    viewport: vec4<f32>,
}

struct SightlineArea {
    world_from_grid: vec4<f32>,
    grid_from_world: vec4<f32>,
    cells: vec4<i32>,
    origin: vec2<f32>,
    first_tile: vec2<i32>,
    z: f32,
    is_hex: u32,
    padding: vec2<f32>,
}

@group(0) @binding(0) var<uniform> sightline_view: SightlineView;
@group(2) @binding(8) var<uniform> sightline_area: SightlineArea;
@group(2) @binding(9) var<uniform> sightline_colors: array<vec4<f32>, 3>;

const SIGHTLINE_HEX_ROW: f32 = 0.8660254;

fn sightline_times(matrix: vec4<f32>, vector: vec2<f32>) -> vec2<f32> {
    return matrix.xy * vector.x + matrix.zw * vector.y;
}

// On the ground, the centres of neighbours are 1 apart.
fn sightline_to_ground(offset: vec2<f32>, is_hex: bool) -> vec2<f32> {
    return select(offset, vec2(offset.x + offset.y / 2.0, offset.y * SIGHTLINE_HEX_ROW), is_hex);
}

fn sightline_from_ground(offset: vec2<f32>, is_hex: bool) -> vec2<f32> {
    return select(offset, vec2(offset.x - offset.y / SIGHTLINE_HEX_ROW / 2.0, offset.y / SIGHTLINE_HEX_ROW), is_hex);
}

fn sightline_cell_at(point: vec2<f32>, is_hex: bool) -> vec2<i32> {
    let nearest = floor(point + 0.5);
    let rest = point - nearest;
    let lean = rest + rest.yx / 2.0;
    if !is_hex || all(abs(lean) <= vec2(0.5)) {
        return vec2<i32>(nearest);
    }
    let axis = select(vec2(0.0, 1.0), vec2(1.0, 0.0), abs(lean.x) >= abs(lean.y));
    return vec2<i32>(nearest + axis * sign(lean));
}

// Where the ray through a point of the screen meets the plane z = 0.
fn sightline_world_at(screen: vec2<f32>) -> vec2<f32> {
    let near_point = sightline_view.world_from_clip * vec4(screen, 1.0, 1.0);
    let far_point = sightline_view.world_from_clip * vec4(screen, 0.5, 1.0);
    let near = near_point.xyz / near_point.w;
    let far = far_point.xyz / far_point.w;
    return near.xy + (far.xy - near.xy) * (near.z / (near.z - far.z));
}

fn sightline_point_at(world: vec2<f32>) -> vec2<f32> {
    return sightline_times(sightline_area.grid_from_world, world - sightline_area.origin);
}

// It covers the part of the area that is in view, and a little more.
@vertex
fn sightline_vertex(@location(0) corner: vec3<f32>) -> @builtin(position) vec4<f32> {
    let middle = sightline_point_at(sightline_world_at(vec2(0.0)));
    var reach = vec2(0.0);
    for (var index = 0; index < 4; index++) {
        let screen = vec2(f32(index % 2), f32(index / 2)) * 2.0 - 1.0;
        reach = max(reach, abs(sightline_point_at(sightline_world_at(screen)) - middle));
    }
    let first = clamp(vec2<f32>(sightline_area.cells.xy) - 1.0, middle - reach, middle + reach) - reach / 64.0;
    let last = clamp(vec2<f32>(sightline_area.cells.zw) + 1.0, middle - reach, middle + reach) + reach / 64.0;
    let world = sightline_area.origin + sightline_times(sightline_area.world_from_grid, mix(first, last, corner.xy));
    let clip = sightline_view.clip_from_world * vec4(world, 0.0, 1.0);

    // A camera that is zoomed by its scale has a shorter range in z, which must not cut a shade off.
    let raised = sightline_view.clip_from_world * vec4(world, sightline_area.z, 1.0);
    let depth = select(1.0, saturate(raised.z / raised.w), raised.w > 0.0);
    return vec4(clip.xy, depth * clip.w, clip.w);
}

// Areas that adjoin work out the same cell for a pixel, so exactly one draws it, also with MSAA.
fn sightline_shade_at(position: vec2<f32>) -> Shade {
    let screen = ((position - sightline_view.viewport.xy) / sightline_view.viewport.zw - 0.5) * vec2(2.0, -2.0);
    let world = sightline_world_at(screen);
    let point = sightline_point_at(world);
    let is_hex = sightline_area.is_hex != 0u;
    let cell = sightline_cell_at(point, is_hex);
    if any(cell < sightline_area.cells.xy) || any(cell > sightline_area.cells.zw) {
        discard;
    }
    let size = distance(sightline_world_at(vec2(-1.0, 0.0)), sightline_world_at(vec2(1.0, 0.0))) / sightline_view.viewport.z;
    return sightline_shade(SightlinePixel(world, point, cell, size, is_hex));
}

fn sightline_to_srgb(color: vec3<f32>) -> vec3<f32> {
    let bright = 1.055 * pow(max(color, vec3(0.0)), vec3(1.0 / 2.4)) - 0.055;
    return select(bright, 12.92 * color, color < vec3(0.0031308));
}

fn sightline_to_oklab(color: vec3<f32>) -> vec3<f32> {
    let cones = max(color, vec3(0.0)) * mat3x3(
        0.4122214708, 0.5363325363, 0.0514459929,
        0.2119034982, 0.6806995451, 0.1073969566,
        0.0883024619, 0.2817188376, 0.6299787005,
    );
    return pow(cones, vec3(1.0 / 3.0)) * mat3x3(
        0.2104542553, 0.7936177850, -0.0040720468,
        1.9779984951, -2.4285922050, 0.4505937099,
        0.0259040371, 0.7827717662, -0.8086757660,
    );
}

// The saturation waits in the alpha channel for `desaturate.wgsl`, where 0 means empty.
fn sightline_with_saturation(color: vec3<f32>, saturation: f32) -> vec4<f32> {
    return vec4(color, clamp(saturation, 1.0 / 255.0, 1.0));
}

@fragment
fn sightline_multiply_linear(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    return vec4(sightline_shade_at(at.xy).keep, 1.0);
}

@fragment
fn sightline_add_linear(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let it = sightline_shade_at(at.xy);
    return sightline_with_saturation(it.add, it.saturation);
}

// In the other two spaces the result is exact over black and over white, and close in between.
@fragment
fn sightline_multiply_srgb(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let it = sightline_shade_at(at.xy);
    return vec4(sightline_to_srgb(it.keep + it.add) - sightline_to_srgb(it.add), 1.0);
}

@fragment
fn sightline_add_srgb(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let it = sightline_shade_at(at.xy);
    return sightline_with_saturation(sightline_to_srgb(it.add), it.saturation);
}

// Blending cannot multiply in Oklab. So the lightness scales what is drawn, and the hue is added.
@fragment
fn sightline_multiply_oklab(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let it = sightline_shade_at(at.xy);
    let lab = sightline_to_oklab(it.keep + it.add) - sightline_to_oklab(it.add);
    return vec4(0.0, lab.yz, lab.x);
}

@fragment
fn sightline_add_oklab(@builtin(position) at: vec4<f32>) -> @location(0) vec4<f32> {
    let it = sightline_shade_at(at.xy);
    return sightline_with_saturation(sightline_to_oklab(it.add), it.saturation);
}
