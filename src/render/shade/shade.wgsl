// What the shaders for fog, light, masks and cones share. Each of those adds a function `sightline_shade`,
// and `flat.wgsl` or `depth.wgsl` finds the place that a pixel shows.
// They have no preprocessor directives, so that they do not depend on Bevy's shader tooling.
// A game's shader is joined to them as plain text, so every name that is not meant for the game has a prefix.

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
    // The width of the pixel, in world units.
    size: f32,
    is_hex: bool,
    // In 3D, how many tiles the place is above the floor height of its space, and the y of its normal. In 2D, 0 and 1.
    height: f32,
    upwards: f32,
}

// The first fields of Bevy's view uniform. A test in `programs.rs` checks that they match.
struct SightlineView {
    clip_from_world: mat4x4<f32>,
    unjittered_clip_from_world: mat4x4<f32>,
    world_from_clip: mat4x4<f32>,
    unused: array<mat4x4<f32>, 4>,
    position: vec4<f32>,
    viewport: vec4<f32>,
}

// `Area` in `material.rs` describes these fields.
struct SightlineArea {
    world_from_grid: vec4<f32>,
    grid_from_world: vec4<f32>,
    cells: vec4<i32>,
    origin: vec2<f32>,
    first_tile: vec2<i32>,
    z: f32,
    is_hex: u32,
    floor: f32,
    tile_height: f32,
    heights: vec4<f32>,
}

@group(0) @binding(0) var<uniform> sightline_view: SightlineView;
@group(2) @binding(8) var<uniform> sightline_area: SightlineArea;
@group(2) @binding(9) var<uniform> sightline_colors: array<vec4<f32>, 5>;

// The distance between two rows of hexes, which is half the root of 3.
const SIGHTLINE_HEX_ROW: f32 = 0.8660254;

// Multiplies a vector by a 2 by 2 matrix, whose columns are xy and zw.
fn sightline_times(matrix: vec4<f32>, vector: vec2<f32>) -> vec2<f32> {
    return matrix.xy * vector.x + matrix.zw * vector.y;
}

// Takes an offset from the lattice to the ground, where the centres of neighbours are 1 apart.
fn sightline_to_ground(offset: vec2<f32>, is_hex: bool) -> vec2<f32> {
    return select(offset, vec2(offset.x + offset.y / 2.0, offset.y * SIGHTLINE_HEX_ROW), is_hex);
}

fn sightline_from_ground(offset: vec2<f32>, is_hex: bool) -> vec2<f32> {
    return select(offset, vec2(offset.x - offset.y / SIGHTLINE_HEX_ROW / 2.0, offset.y / SIGHTLINE_HEX_ROW), is_hex);
}

// Returns the cell whose centre is nearest to a point of the lattice.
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

// Takes a world position to the lattice.
fn sightline_point_at(world: vec2<f32>) -> vec2<f32> {
    return sightline_times(sightline_area.grid_from_world, world - sightline_area.origin);
}

// Takes a position in pixels to one from -1 to 1 across the viewport.
fn sightline_on_screen(position: vec2<f32>) -> vec2<f32> {
    return ((position - sightline_view.viewport.xy) / sightline_view.viewport.zw - 0.5) * vec2(2.0, -2.0);
}

// Areas that adjoin work out the same cell for a pixel, so exactly one draws it, also with MSAA.
fn sightline_shade_on(world: vec2<f32>, size: f32, height: f32, upwards: f32) -> Shade {
    let point = sightline_point_at(world);
    let is_hex = sightline_area.is_hex != 0u;
    let cell = sightline_cell_at(point, is_hex);
    if any(cell < sightline_area.cells.xy) || any(cell > sightline_area.cells.zw) {
        discard;
    }
    return sightline_shade(SightlinePixel(world, point, cell, size, is_hex, height, upwards));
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

// Returns the alpha of a shade. On a camera whose picture lies over another's, what a shade hides must be opaque.
fn sightline_cover(shade: Shade) -> f32 {
    return saturate(1.0 - max(shade.keep.r, max(shade.keep.g, shade.keep.b)));
}

const SIGHTLINE_LINEAR: i32 = 0;
const SIGHTLINE_SRGB: i32 = 1;
const SIGHTLINE_OKLAB: i32 = 2;

fn sightline_in_space(color: vec3<f32>, space: i32) -> vec3<f32> {
    if space == SIGHTLINE_SRGB {
        return sightline_to_srgb(color);
    }
    if space == SIGHTLINE_OKLAB {
        return sightline_to_oklab(color);
    }
    return color;
}

// Each function below is one pass. `programs.rs` makes an entry point of it for each compositing space.

// In sRGB and Oklab the result is exact over black and over white, and close in between.
fn sightline_multiply(shade: Shade, space: i32) -> vec4<f32> {
    let factor = sightline_in_space(shade.keep + shade.add, space) - sightline_in_space(shade.add, space);
    // Blending cannot multiply in Oklab. So the lightness scales what is drawn, and the hue is added.
    return select(vec4(factor, 1.0), vec4(0.0, factor.yz, factor.x), space == SIGHTLINE_OKLAB);
}

fn sightline_add(shade: Shade, space: i32) -> vec4<f32> {
    return vec4(sightline_in_space(shade.add, space), sightline_cover(shade));
}

// The saturation waits in the alpha channel for `desaturate.wgsl`, where 0 means empty.
fn sightline_add_and_desaturate(shade: Shade, space: i32) -> vec4<f32> {
    return vec4(sightline_in_space(shade.add, space), clamp(shade.saturation, 1.0 / 255.0, 1.0));
}

fn sightline_paint(shade: Shade, space: i32) -> vec4<f32> {
    let alpha = sightline_cover(shade);
    return vec4(sightline_in_space(shade.add / max(alpha, 1e-6), space), alpha);
}
